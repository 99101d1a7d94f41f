"""The pods that a step asks for when it runs as a component or a pipeline."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Size:
    cpu: str
    memory: str
    gpu: bool = False


SMALL = Size("1", "1536Mi")
WORKER = Size("2", "3Gi")
"""A pod runs one process for each CPU of its limit, each within 1 GiB."""
GPU = Size("4", "8Gi", gpu=True)


@dataclass(frozen=True)
class Pod:
    """One task of a step's pipeline, as the Kubeflow UI shows it. No two pods of any steps may share a name."""

    name: str
    size: Size
    description: str
