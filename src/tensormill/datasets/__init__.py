"""How files make up samples."""
