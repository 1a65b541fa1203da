"""Figures of the tables that the stages of claims, probes and predictors store."""
