"""Exact per-dimension statistics: in one pass for types of 16 bits or fewer, and otherwise in two."""
