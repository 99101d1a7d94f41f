"""Prepare precomputed tensors for training and retrieval.

Each step is one function with its command's options. Trainers use `tensormill.loading`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tensormill._version import VERSION as __version__  # noqa: N811
from tensormill.errors import DataError, TensormillError, TransientError, UsageError

if TYPE_CHECKING:
    from tensormill.mixing.step import mix
    from tensormill.packing.step import pack
    from tensormill.pooling.step import pool
    from tensormill.sharding.search import search
    from tensormill.sharding.step import shard
    from tensormill.statistics.step import stats
    from tensormill.validation.step import validate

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
    return getattr(import_module(f"tensormill.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
