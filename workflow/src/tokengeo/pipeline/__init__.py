"""What the Snakefile needs to turn a config into jobs."""
