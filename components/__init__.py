"""Single-pod KFP components for your own pipelines. Each leaves what its command leaves, and returns its URI."""

import os

__all__ = ["mixing", "packing", "pooling", "sharding", "statistics", "validation"]

# Inside a running task, KFP imports only a part of itself, in which components cannot be defined.
if os.environ.get("_KFP_RUNTIME") != "true":
    from tensormill.components.mixing.component import mixing
    from tensormill.components.packing.component import packing
    from tensormill.components.pooling.component import pooling
    from tensormill.components.sharding.component import sharding
    from tensormill.components.statistics.component import statistics
    from tensormill.components.validation.component import validation
