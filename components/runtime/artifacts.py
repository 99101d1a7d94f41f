"""A task's artifacts: the `Dataset` that it takes, those that it fills, and the place that they offer for its output.

A `Dataset` between two of tensormill's tasks is a small file that names the data, since KFP downloads it whole.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tensormill import storage
from tensormill.components.runtime import argo_launcher, task
from tensormill.components.runtime.endings import EVENTS
from tensormill.components.runtime.task import Parameters, Product
from tensormill.dataset import references
from tensormill.engine.step import AnyStep
from tensormill.errors import UsageError
from tensormill.formats import documents
from tensormill.formats.manifest import Manifest

_OUTPUT_FOLDER = "tensormill"
"""It starts with no artifact's name, because some versions of KFP's launcher download whatever does."""


def has_lasting_root() -> bool:
    return EVENTS not in os.environ and argo_launcher.VARIABLE not in os.environ


def output_uri(given: str, artifact: Any) -> str:
    """Return the given folder, or else one beside the task's artifacts. It is empty if there is neither.

    KFP chooses an artifact's URI before the task's first attempt, so a retry finds the same folder.
    """
    if given.strip() or not has_lasting_root():
        return given.strip()
    return f"{artifact.uri.rpartition('/')[0]}/{_OUTPUT_FOLDER}"


def require_output(uri: str) -> None:
    if not uri.strip():
        raise UsageError(
            "output_uri: give a folder for the outputs. Only Kubeflow Pipelines has a pipeline root that outlasts the "
            "run, and plain Argo and `tensormill run` have none."
        )


def naming(uris: Sequence[str], lines: Sequence[str] = (), **values: Any) -> Product:
    """Return the product of a task whose `output_dataset` stands for the data at these URIs."""
    files = {"output_dataset": references.encode(*uris)}
    return Product(list(lines), files, {"output_dataset": {"uri": ",".join(uris)}}, values)


def showing(step: AnyStep, manifests: Sequence[Manifest], out: str, uris: Sequence[str] | None = None) -> Product:
    """Return the product of a finished step. Its `output_dataset` stands for `uris`, which by default are `out`."""
    summary = " ".join(manifest["summary"] for manifest in manifests)
    lines = [f"{summary} Outputs in {out}"]
    for manifest in manifests:
        if manifest.document.get("ok", True):  # Otherwise the gate's error says it all.
            lines += [f"warning: {warning}" for warning in manifest["warnings"]]
    product = naming([out] if uris is None else uris, lines)
    product.files.update(result=_result(step, manifests), report=_report(manifests, out, summary))
    product.metadata.update(
        result={"output_uri": out, "fingerprint": manifests[0].fingerprint},
        metrics={name: sum(manifest["metrics"][name] for manifest in manifests) for name in manifests[0]["metrics"]},
    )
    return product


def fill(parameters: Parameters, product: Product) -> None:
    """Put a product into those output artifacts that the task has."""
    for name in product.files.keys() & parameters.keys():
        path = Path(parameters[name].path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(product.files[name])
    for name in product.metadata.keys() & parameters.keys():
        parameters[name].metadata.update({key: task.passed_on(value) for key, value in product.metadata[name].items()})


def _result(step: AnyStep, manifests: Sequence[Manifest]) -> bytes:
    if step.result_file:
        return _read(manifests[0], step.result_file)
    if len(manifests) == 1:
        return documents.encode(manifests[0].document)
    return documents.dump("results", {"results": [manifest.document for manifest in manifests]})


def _report(manifests: Sequence[Manifest], out: str, summary: str) -> bytes:
    from tensormill.reports.page import Page, combine

    pages = [_read(manifest, name) for manifest in manifests for name in manifest.outputs if name.endswith(".html")]
    return combine(pages) if pages else Page(manifests[0].step.capitalize(), out, summary, "warning").render()


def _read(manifest: Manifest, name: str) -> bytes:
    return storage.at(manifest.folder).fetch(manifest.entry(name))
