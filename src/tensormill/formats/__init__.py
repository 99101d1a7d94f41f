"""The files that users bring, with the checks that define them. Reading never runs code from a file."""
