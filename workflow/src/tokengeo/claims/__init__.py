"""Statistics, nulls and verdicts. docs/claims.md states every rule."""
