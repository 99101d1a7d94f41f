"""`tensormill kmeans`: one codebook, and the nearest centroid of every row."""
