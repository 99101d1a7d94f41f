"""Running a model over raw files."""
