"""Reduce stored results to the tables that figures and the report show."""
