"""One package for each step."""
