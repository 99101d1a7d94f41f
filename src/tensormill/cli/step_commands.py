"""Each command's step and description, so that no step is imported to find or list a command."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.

STEP_COMMANDS = {
    "stats": ("statistics", "Compute exact per-dimension statistics, quantiles and histograms of tensor files."),
    "merge": ("merge", "Combine finished statistics without their data, optionally weighted as a training mixture is."),
    "drift": ("drift", "Compare each dimension's statistics with a baseline, and fail if the data has drifted."),
    "pool": ("pooling", "Shorten sequences of features as fairseq's mean_pool.py does, or reduce each to one vector."),
    "shard": ("sharding", "Build the shards of a COIL index, and verify that they hold every posting once."),
    "search": ("sharding", "Rank an index's documents for each query, exactly. Ties go to the lower id."),
    "validate": ("validation", "Read every byte of a dataset, report all that is wrong, and fail if it has errors."),
    "pack": ("packing", "Pack a dataset's samples into a few memory-mappable shards."),
    "mix": ("mixing", "Record a weighted mixture of packed datasets, for a trainer to open by one URI."),
    "encode": ("encoding", "Run a model over pictures, audio or text, and keep its features."),
    "kmeans": ("kmeans", "Fit one codebook on the training split, and label every row with its nearest centroid."),
    "pca": ("pca", "Find the principal components of the training split, and project every split onto them."),
}
