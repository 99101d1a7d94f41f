"""Prepare precomputed tensors for training and retrieval.

Each step is one function with its command's options. Trainers use `tensormill.loading`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tensormill._version import VERSION as __version__  # noqa: N811
from tensormill.errors import DataError, TensormillError, TransientError, UsageError

if TYPE_CHECKING:
    from tensormill.steps.mixing.step import mix
    from tensormill.steps.packing.step import pack
    from tensormill.steps.pooling.step import pool
    from tensormill.steps.sharding.search import search
    from tensormill.steps.sharding.step import shard
    from tensormill.steps.statistics.step import stats
    from tensormill.steps.validation.step import validate

__all__ = [
    "DataError",
    "TensormillError",
    "TransientError",
    "UsageError",
    "__version__",
    "mix",
    "pack",
    "pool",
    "search",
    "shard",
    "stats",
    "validate",
]

_HOMES = {
    "mix": "mixing.step",
    "pack": "packing.step",
    "pool": "pooling.step",
    "search": "sharding.search",
    "shard": "sharding.step",
    "stats": "statistics.step",
    "validate": "validation.step",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tensormill' has no attribute {name!r}")
    return getattr(import_module(f"tensormill.steps.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
