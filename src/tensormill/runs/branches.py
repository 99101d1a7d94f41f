"""The folders of a `preprocess` run, and how its branches stand."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

from tensormill import storage
from tensormill.engine import marks
from tensormill.errors import BadFileError, TensormillError
from tensormill.formats import documents
from tensormill.formats.documents import Json
from tensormill.formats.manifest import NAME, PRIVATE, Manifest
from tensormill.runs import folders
from tensormill.runs.model import StepStatus
from tensormill.runs.tree import Tree

PREPROCESS = "preprocess"
FOLDERS = {
    "latents": ("validation", "statistics", "drift", "packed", "mixture"),
    "speech": ("validation", "pooled", "statistics", "drift"),
    "index": ("validation", "shards"),
    "robot": ("validation", "statistics", "drift", "exports"),
}
KEPT_BASELINE = "baseline"
"""The folder for a copy of the earlier statistics, in a branch whose baseline is the run's own output."""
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
    unpacked: str = ""
    """Why the latents are not packed. It is empty if they are, or if that is not yet known."""

    @staticmethod
    def uri(out: str) -> str:
        return f"{out}/{PRIVATE}/{PREPROCESS}.json"

    @classmethod
    def load(cls, out: str) -> Self | None:
        try:
            found = documents.load(cls.uri(out), "open-run")
            return cls(found["run"], found["settings"], found["ended"], found.get("unpacked", "")) if found else None
        except (BadFileError, KeyError):
            return None

    @classmethod
    def note_unpacked(cls, out: str, reason: str) -> None:
        if opened := cls.load(out):
            replace(opened, ended=False, unpacked=reason).save(out)

    def save(self, out: str) -> None:
        storage.at(out).write(self.uri(out), documents.dump("open-run", asdict(self)))


def step_name(folder_name: str) -> str:
    return _STEPS.get(folder_name, folder_name)


def named_in(settings: Json) -> list[str]:
    """The branches that were given an input."""
    return [branch for branch in FOLDERS if settings.get(f"{branch}_uri")]


def packed_folders(roots: Sequence[str], packed_uri: str) -> dict[str, str]:
    """Each root's output folder, named after the root."""
    names = [storage.basename(root) for root in roots]
    if len(set(names)) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names)]
    return {root: f"{packed_uri}/{name}" for root, name in zip(roots, names, strict=True)}


def read(tree: Tree, out: str, branch: str, settings: Json, *, ended: bool) -> list[StepStatus]:
    """A branch's steps in order. Once the run has `ended`, a step that is still unfinished has failed."""
    statuses = {name: folders.read(tree, f"{out}/{branch}/{name}") for name in FOLDERS[branch]}
    if not _is_compared(tree, out, branch, settings):
        statuses.pop("drift", None)
    if "packed" in statuses:
        validation, packed = _manifest(statuses["validation"]), statuses["packed"].folder
        if settings.get("latents_pack") != "never" and not why_unpacked(tree, out):
            statuses["packed"] = folders.read(tree, packed, _packs(tree, packed, validation))
        else:
            del statuses["packed"], statuses["mixture"]
    steps = [replace(status, step=step_name(name)) for name, status in statuses.items()]
    return _up_to_the_first_failure(steps, ended)


def _manifest(status: StepStatus) -> Manifest | None:
    return status.manifests[0] if status.state == "done" else None


def _is_compared(tree: Tree, out: str, branch: str, settings: Json) -> bool:
    baseline = settings.get("baseline_uri")
    if baseline == out:
        return bool(tree.manifests(f"{out}/{branch}/{KEPT_BASELINE}"))
    return bool(baseline)


def why_unpacked(tree: Tree, out: str) -> str:
    """Return why the run did not pack its latents, or nothing if it did or still may."""
    manifest = tree.manifests(out).get(NAME)
    if not isinstance(manifest, Manifest) or manifest.step != PREPROCESS:
        opened = OpenRun.load(out)
        return opened.unpacked if opened else ""
    if "unpacked" in manifest.document:
        return str(manifest["unpacked"])
    # Release 0.1.0 recorded no reason.
    return "" if tree.manifests(f"{out}/latents/mixture") or not manifest["ok"] else "It left no mixture."


def _up_to_the_first_failure(steps: list[StepStatus], ended: bool) -> list[StepStatus]:
    """Whatever lies in the folders after the first unfinished step is an earlier run's."""
    stop = next((position for position, step in enumerate(steps) if step.state != "done"), None)
    if stop is None:
        return steps
    current = steps[stop]
    if ended and current.state != "failed":
        current = folders.failed(current, [marks.Failure("", TensormillError.exit_code, _STOPPED, current.run)])
    reason = f"Not run, because {storage.basename(current.folder)} failed."
    message = reason if current.state == "failed" else "Not started."
    return [*steps[:stop], current, *(folders.not_started(step, message) for step in steps[stop + 1 :])]


def _packs(tree: Tree, packed: str, validation: Manifest | None) -> list[str]:
    if validation is None:
        return [folder for folder in tree.written_within(packed) if folder != packed]
    packs = list(packed_folders(validation["roots"], packed).values())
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
