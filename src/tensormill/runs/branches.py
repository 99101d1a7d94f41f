"""The folders of a `preprocess` run, and how its branches stand."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

from tensormill import storage
from tensormill.engine import marks
from tensormill.errors import BadFileError, TensormillError
from tensormill.files import documents
from tensormill.files.documents import Json
from tensormill.files.manifest import PRIVATE, Manifest
from tensormill.runs import folders
from tensormill.runs.model import StepStatus
from tensormill.runs.tree import Tree

PREPROCESS = "preprocess"
FOLDERS = {
    "latents": ("validation", "statistics", "packed", "mixture"),
    "speech": ("validation", "pooled", "statistics"),
    "index": ("validation", "shards"),
}
_STEPS = {"packed": "packing", "mixture": "mixing", "pooled": "pooling", "shards": "sharding"}
"""Where a folder is not named after its step."""
_STOPPED = "A task was stopped before it could say why. See its pod's events."


@dataclass(frozen=True)
class OpenRun:
    """Lies in the output folder from a run's first task until its manifest is written."""

    run: str
    settings: Json
    ended: bool = False
    """Whether the summary has found that the run failed."""

    @staticmethod
    def uri(out: str) -> str:
        return f"{out}/{PRIVATE}/{PREPROCESS}.json"

    @classmethod
    def load(cls, out: str) -> Self | None:
        try:
            found = documents.load(cls.uri(out), "open-run")
            return cls(found["run"], found["settings"], found["ended"]) if found else None
        except (BadFileError, KeyError):
            return None

    def save(self, out: str) -> None:
        storage.at(out).write(self.uri(out), documents.dump("open-run", asdict(self)))


def named_in(settings: Json) -> list[str]:
    """The branches that were given an input."""
    return [branch for branch in FOLDERS if settings.get(f"{branch}_uri")]


def packed_folders(validation: Manifest, packed_uri: str) -> dict[str, str]:
    """Each root's output folder, named after the root."""
    names = [storage.basename(root) for root in validation["roots"]]
    if len(set(names)) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names)]
    return {root: f"{packed_uri}/{name}" for root, name in zip(validation["roots"], names, strict=True)}


def read(tree: Tree, out: str, branch: str, *, ended: bool) -> list[StepStatus]:
    """A branch's steps in order. Once the run has `ended`, a step that is still unfinished has failed."""
    steps: list[StepStatus] = []
    for name in FOLDERS[branch]:
        validation = steps[0].manifests[0] if steps and steps[0].state == "done" else None
        if name in ("packed", "mixture") and validation and validation["layout"] != "classes":
            continue
        folder = f"{out}/{branch}/{name}"
        status = folders.read(tree, folder, _packs(tree, folder, validation) if name == "packed" else ())
        steps.append(replace(status, step=_STEPS.get(name, name)))
    stop = next((position for position, step in enumerate(steps) if step.state != "done"), None)
    if stop is None:
        return steps
    current = steps[stop]
    # A pod that runs a whole branch knows only the branch's folder when it is killed.
    failures = tree.failures(f"{out}/{branch}")
    if ended and not failures:
        failures = [marks.Failure("", TensormillError.exit_code, _STOPPED, current.run)]
    if failures and current.state != "failed":
        current = folders.failed(current, failures)
    reason = f"Not run, because {storage.basename(current.folder)} failed."
    message = reason if current.state == "failed" else "Not started."
    return [*steps[:stop], current, *(folders.not_started(step, message) for step in steps[stop + 1 :])]


def _packs(tree: Tree, packed: str, validation: Manifest | None) -> list[str]:
    if validation is None:
        return [folder for folder in tree.written_within(packed) if folder != packed]
    packs = list(packed_folders(validation, packed).values())
    for pack in packs:
        if storage.is_clutter(storage.basename(pack), folder=True):  # The listing left it out.
            tree.add(pack)
    return packs


def leftovers(tree: Tree, out: str, steps: Sequence[StepStatus]) -> list[StepStatus]:
    """The outputs of other branches, steps and roots than this run's."""
    used = {step.folder for step in steps}
    used |= {manifest.folder for step in steps for manifest in (*step.manifests, *step.earlier)}
    candidates = [f"{out}/{branch}/{name}" for branch, names in FOLDERS.items() for name in names]
    candidates += _packs(tree, f"{out}/latents/packed", None)
    unused = [folder for folder in candidates if folder not in used and tree.manifests(folder)]
    return [folders.not_started(folders.read(tree, folder), "No part of this run.") for folder in unused]
