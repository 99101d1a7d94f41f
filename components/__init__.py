"""Single-pod KFP components for your own pipelines. Each step's leaves what its command leaves, and returns its URI."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

from tensormill.components import kfp_private

__all__ = ["drift", "merge", "mixing", "packing", "pooling", "reference", "sharding", "statistics", "validation"]

if not kfp_private.is_inside_task():
    from tensormill.components.drift.component import drift
    from tensormill.components.merge.component import merge
    from tensormill.components.mixing.component import mixing
    from tensormill.components.packing.component import packing
    from tensormill.components.pooling.component import pooling
    from tensormill.components.reference.component import reference
    from tensormill.components.sharding.component import sharding
    from tensormill.components.statistics.component import statistics
    from tensormill.components.validation.component import validation
