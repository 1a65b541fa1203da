"""Answer curves: how the distribution of final answers moves along a completion, and its forks."""
