"""The .pt files of torch, which are read and written without importing it."""
