"""KFP components for your own pipelines. A step's component leaves what its command leaves, and returns its URI."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.

from tensormill.components import kfp_private

__all__ = [
    "count_values",
    "drift",
    "encoding",
    "gate",
    "kmeans",
    "merge",
    "merge_histograms",
    "mixing",
    "packing",
    "pca",
    "pooling",
    "reference",
    "sharding",
    "statistics",
    "validation",
]

if not kfp_private.is_inside_task():
    from tensormill.components.count_values.component import count_values
    from tensormill.components.drift.component import drift
    from tensormill.components.encoding.component import encoding
    from tensormill.components.gate.component import gate
    from tensormill.components.kmeans.component import kmeans
    from tensormill.components.merge.component import merge
    from tensormill.components.merge_histograms.component import merge_histograms
    from tensormill.components.mixing.component import mixing
    from tensormill.components.packing.component import packing
    from tensormill.components.pca.component import pca
    from tensormill.components.pooling.component import pooling
    from tensormill.components.reference.component import reference
    from tensormill.components.sharding.component import sharding
    from tensormill.components.statistics.component import statistics
    from tensormill.components.validation.component import validation
