"""Packing a dataset's samples into a few large files."""
