"""Writes the source that follows from the steps' declarations, so that mypy and editors see real signatures."""
