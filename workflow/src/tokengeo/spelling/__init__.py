"""Spelling: token labels, letter probes and embedding edits."""
