"""The sizes of pod that a step's component can ask for. Its helpers have the same size."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Size:
    cpu: str
    memory: str
    gpu: bool = False


TINY = Size("500m", "512Mi")
SMALL = Size("1", "1536Mi")
WORKER = Size("2", "3Gi")
"""A pod runs one process for each CPU of its limit, each within 1 GiB."""
GPU = Size("4", "8Gi", gpu=True)
