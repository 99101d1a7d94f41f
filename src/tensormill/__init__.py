"""Prepare precomputed tensors for training and retrieval.

Each step is one function with its command's options. Trainers use `tensormill.loading`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tensormill._version import VERSION as __version__  # noqa: N811
from tensormill.errors import DataError, TensormillError, TransientError, UsageError

if TYPE_CHECKING:
    from tensormill.steps.mixing.declaration import mix
    from tensormill.steps.packing.declaration import pack
    from tensormill.steps.pooling.declaration import pool
    from tensormill.steps.sharding.declaration import shard
    from tensormill.steps.sharding.search import search
    from tensormill.steps.statistics.declaration import stats
    from tensormill.steps.validation.declaration import validate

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
    "mix": "mixing.declaration",
    "pack": "packing.declaration",
    "pool": "pooling.declaration",
    "search": "sharding.search",
    "shard": "sharding.declaration",
    "stats": "statistics.declaration",
    "validate": "validation.declaration",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tensormill' has no attribute {name!r}")
    return getattr(import_module(f"tensormill.steps.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
