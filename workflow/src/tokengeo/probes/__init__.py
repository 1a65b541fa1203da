"""Fitting and scoring linear probes."""
