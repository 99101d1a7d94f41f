"""The steps. Each is a package whose declaration.py holds its `STEP`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tensormill.engine.step import AnyStep

NAMES = (
    "statistics",
    "merge",
    "drift",
    "pooling",
    "sharding",
    "validation",
    "packing",
    "mixing",
    "encoding",
    "kmeans",
    "pca",
)
"""The one list of steps. After changing it, run `make generate`."""


def step_named(name: str) -> "AnyStep":
    """Imports that step alone. KFP writes a name's underscores as hyphens, so both spellings are taken."""
    step: AnyStep = import_module(f"tensormill.steps.{name.replace('-', '_')}.declaration").STEP
    return step
