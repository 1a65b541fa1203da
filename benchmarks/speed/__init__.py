"""Each piece of heavy work, timed beside what a researcher would otherwise write."""
