"""The drawing of an answer curve above its text, for the page and for notebooks."""
