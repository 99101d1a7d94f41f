"""`tensormill pca`: the principal components of a dataset, and its projection onto them."""
