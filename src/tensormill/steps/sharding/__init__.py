"""Building, verifying and searching the shards of a COIL index."""
