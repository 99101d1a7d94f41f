"""Exact per-dimension statistics, in two passes."""
