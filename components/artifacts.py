"""A task's artifacts: the `Dataset` that it takes and gives, and the place that they offer for its output."""

import os
from pathlib import Path
from typing import Any

from tensormill.components import adapter, task
from tensormill.components.endings import EVENTS
from tensormill.dataset import references
from tensormill.errors import UsageError

NO_LASTING_ROOT = (
    "output_uri: give a folder for the outputs. Only Kubeflow Pipelines has a pipeline root that outlasts the run, "
    "and plain Argo and `tensormill run` have none."
)
_OUTPUT_FOLDER = "tensormill"
"""It starts with no artifact's name, because some versions of KFP's launcher download whatever does."""


def has_lasting_root() -> bool:
    return EVENTS not in os.environ and adapter.VARIABLE not in os.environ


def output_uri(given: str, artifact: Any) -> str:
    """The task's output folder: the given one, or else one beside its artifacts. It is empty if there is neither.

    KFP chooses an artifact's URI before the task's first attempt, so a retry finds the same folder.
    """
    if given.strip() or not has_lasting_root():
        return given
    return f"{artifact.uri.rpartition('/')[0]}/{_OUTPUT_FOLDER}"


def require_output(uri: str) -> None:
    if not uri.strip():
        raise UsageError(NO_LASTING_ROOT)


def dataset_uri(input_uri: str, input_dataset: Any) -> str | None:
    """Where the dataset's files are, or None if `input_uri` is given in its place."""
    if bool(input_uri.strip()) == (input_dataset is not None):
        raise UsageError("Give exactly one of input_uri and input_dataset.")
    return None if input_dataset is None else references.resolve(input_dataset)


def write_reference(dataset: Any, uri: str) -> None:
    write(dataset, references.encode(uri))
    dataset.metadata["uri"] = task.passed_on(uri)


def write(artifact: Any, data: bytes) -> None:
    Path(artifact.path).parent.mkdir(parents=True, exist_ok=True)
    Path(artifact.path).write_bytes(data)
