"""Shortening speech features: compute the segments, then reduce each one."""
