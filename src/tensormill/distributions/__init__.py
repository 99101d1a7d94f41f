"""The distribution of each dimension: its saved state, and the figures, exports and report that follow from it."""
