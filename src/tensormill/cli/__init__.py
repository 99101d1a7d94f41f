"""The `tensormill` command."""
