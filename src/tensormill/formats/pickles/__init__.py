"""Pickles, read as data: alone in a file, in an object array, or inside a .pt file."""
