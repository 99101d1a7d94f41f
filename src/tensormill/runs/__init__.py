"""Where a run stands, read from its output folder alone. `status` and the summary of `preprocess` both use it."""
