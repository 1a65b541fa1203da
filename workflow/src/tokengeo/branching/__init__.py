"""The swap search, written against a small backend protocol."""
