"""The sizes of pod that a step's component can ask for. Its helpers have the same size."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Size:
    name: str
    """Of its constant in this module."""
    cpu: str
    memory: str
    gpu: bool = False
    needs_torch: bool = False
    """Whether it needs the CUDA image's libraries on a CPU node too."""


TINY = Size("TINY", "500m", "512Mi")
SMALL = Size("SMALL", "1", "1536Mi")
WORKER = Size("WORKER", "2", "3Gi")
"""A pod runs one process for each CPU of its limit, each within 1 GiB."""
GPU = Size("GPU", "4", "8Gi", gpu=True)
MODEL = Size("MODEL", "4", "8Gi", gpu=True, needs_torch=True)
