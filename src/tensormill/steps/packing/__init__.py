"""Packing class folders into a few large arrays."""
