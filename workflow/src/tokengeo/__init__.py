"""Two studies of token-embedding geometry, run with controls."""
