"""KFP pipelines that spread a step over many pods, and `preprocess`, which joins the steps."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

from tensormill.pipelines.drift import drift
from tensormill.pipelines.packing import packing
from tensormill.pipelines.pooling import pooling
from tensormill.pipelines.preprocess import preprocess
from tensormill.pipelines.sharding import sharding
from tensormill.pipelines.statistics import statistics
from tensormill.pipelines.validation import validation

__all__ = ["drift", "packing", "pooling", "preprocess", "sharding", "statistics", "validation"]
