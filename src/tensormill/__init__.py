"""Prepare precomputed tensors for training and retrieval.

Each step is one function with its command's options. Trainers use `tensormill.loading`.
"""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.

from tensormill._version import VERSION as __version__  # noqa: N811
from tensormill.errors import DataError, TensormillError, TransientError, UsageError
from tensormill.functions import (
    drift,
    encode,
    inspect,
    kmeans,
    merge,
    mix,
    pack,
    pca,
    pool,
    search,
    shard,
    stats,
    status,
    validate,
)

__all__ = [
    "DataError",
    "TensormillError",
    "TransientError",
    "UsageError",
    "__version__",
    "drift",
    "encode",
    "inspect",
    "kmeans",
    "merge",
    "mix",
    "pack",
    "pca",
    "pool",
    "search",
    "shard",
    "stats",
    "status",
    "validate",
]
