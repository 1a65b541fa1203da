"""Parquet, Zarr and JSON files that carry a format version."""
