"""One thin entry point per rule: read, call, write."""
