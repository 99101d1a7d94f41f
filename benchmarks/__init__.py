"""tensormill beside what it replaces. Run `python -m benchmarks --help`."""
