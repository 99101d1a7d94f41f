"""Parquet and Arrow files. Importing any module here imports pyarrow."""
