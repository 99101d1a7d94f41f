"""How the step in one folder stands. It also reads what release 0.1.0 left, which records less."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tensormill import steps, storage
from tensormill.dataset.layouts.index import STEP_NAME as SHARDING
from tensormill.dataset.layouts.index import shard_folder
from tensormill.engine import marks
from tensormill.engine.place import CLAIM, Place
from tensormill.errors import BadFileError, DataError, TensormillError
from tensormill.formats.documents import Json
from tensormill.formats.manifest import LEDGER, NAME, Manifest, is_export
from tensormill.runs.model import StepStatus, Units, worst
from tensormill.runs.tree import Tree


def read(tree: Tree, folder: str, parts: Sequence[str] = ()) -> StepStatus:
    """`parts` are the subfolders that hold the step's outputs, where its own folder does not."""
    if parts:
        tree.read_ahead(parts)
        places = [read(tree, part) for part in parts]
    else:
        places = [_read_place(tree, Place(folder, name)) for name in _manifest_names(tree, folder)]
    status = _joined(folder, places)
    if not places and tree.private(folder):
        status = replace(status, message="It has made no plan yet.", started=True)
    is_working = any(name.endswith(CLAIM) for each in parts or [folder] for name in tree.private(each))
    if marks.EXPECTED in tree.private(folder) and not is_working:
        status = not_started(status)
    failures = tree.failures(folder)
    return failed(status, failures) if failures else status


def not_started(status: StepStatus, message: str = "Not started.") -> StepStatus:
    """Whatever the folder holds is then an earlier run's."""
    earlier = [*status.manifests, *status.earlier]
    return StepStatus(status.folder, status.step, "unfinished", message, started=False, earlier=earlier)


def failed(status: StepStatus, failures: Sequence[marks.Failure]) -> StepStatus:
    first = next((failure for failure in failures if failure.exit_code == DataError.exit_code), failures[0])
    if status.state == "done":  # The run failed before it could plan, so these outputs are not its own.
        status = not_started(status)
    named = first.task.partition(":")[0]
    return replace(
        status,
        step=status.step or (named if named in steps.NAMES else None),
        state="failed",
        message="\n".join(dict.fromkeys(failure.message for failure in failures)),
        started=True,
        exit_code=first.exit_code,
        run=first.run,
    )


def _manifest_names(tree: Tree, folder: str) -> list[str]:
    """Of the manifests that are there, or are awaited."""
    awaited = [name for name in tree.private(folder) if "/" not in name and name.endswith((CLAIM, LEDGER))]
    return sorted({*tree.manifests(folder), *(name.rpartition(".")[0] for name in awaited)})


def _joined(folder: str, places: list[StepStatus]) -> StepStatus:
    if not places:
        return StepStatus(folder, None, "unfinished", "Not started.", started=False)
    state = worst(places)
    deciding = [place for place in places if place.state == state]
    passes: dict[str, Units] = {}
    if all(place.passes for place in places):
        for place in places:
            for name, units in place.passes.items():
                before = passes.get(name, Units(0, 0))
                passes[name] = Units(before.finished + units.finished, before.total + units.total)
    return StepStatus(
        folder,
        next((place.step for place in places if place.step), None),
        state,
        " ".join(place.message for place in deciding if place.message),
        started=any(place.started for place in places),
        passes=passes,
        exit_code=deciding[0].exit_code,
        run=deciding[0].run,
        manifests=[manifest for place in places for manifest in place.manifests],
        earlier=[manifest for place in places for manifest in place.earlier],
    )


def _read_place(tree: Tree, place: Place) -> StepStatus:
    manifest = tree.manifests(place.folder).get(place.manifest_name)
    if isinstance(manifest, BadFileError):
        return StepStatus(place.folder, None, "failed", str(manifest), exit_code=manifest.exit_code)
    work_name = place.claimant() if place.manifest_name + CLAIM in tree.private(place.folder) else None
    if manifest and work_name in (None, f"{manifest.step}-{manifest.fingerprint}"):
        return _finished(tree, manifest)
    if work_name is None:
        message = f"Its {place.manifest_name} was withdrawn, and no run has replaced it."
        return StepStatus(place.folder, None, "unfinished", message)
    return replace(_working(tree, place, work_name), earlier=[manifest] if manifest else [])


def _finished(tree: Tree, manifest: Manifest) -> StepStatus:
    document = manifest.document
    settings, count = document.get("settings", {}), document.get("units")
    passes = {name: Units(count, count) for name in _pass_names(manifest.step, settings)} if count is not None else {}
    passes |= {name: Units(units, units) for name, units in document.get("pass_units", {}).items()}
    status = StepStatus(
        manifest.folder,
        manifest.step,
        "done",
        document.get("summary", ""),
        passes=passes,
        run=document.get("run"),
        manifests=[manifest],
    )
    if not document.get("ok", True):
        message = "\n".join([status.message, *document.get("errors", ())])
        return replace(status, state="failed", message=message, exit_code=DataError.exit_code)
    lost = _lost_outputs(tree, manifest)
    if _is_index(manifest.step, settings):
        lost += _unbuilt_shards(tree, manifest.folder, settings["shards"])
    if lost:
        message = f"{lost[0]} is missing, or has changed since the step finished. Run the step again."
        return StepStatus(manifest.folder, manifest.step, "failed", message, run=status.run)
    return status


def _lost_outputs(tree: Tree, manifest: Manifest) -> list[str]:
    sizes = {
        f"{manifest.folder}/{name}": digest.size for name, digest in manifest.outputs.items() if not is_export(name)
    }
    unlisted = [uri for uri, size in sizes.items() if tree.sizes.get(uri) != size]
    # The listing is older than the manifest's content, and leaves out some hidden names.
    entries = {uri: storage.at(uri).stat(uri) for uri in unlisted}
    return [uri for uri, entry in entries.items() if entry is None or entry.size != sizes[uri]]


def _working(tree: Tree, place: Place, work_name: str) -> StepStatus:
    step = work_name.rpartition("-")[0]
    try:
        plan = json.loads(place.store.read(f"{place.private}/{work_name}/plan.json") or "")
        settings, count = plan["settings"], len(plan["offsets"]) - 1
    except (ValueError, KeyError, TypeError):
        return StepStatus(place.folder, step, "unfinished", "It has made no plan yet.")
    results = Counter(storage.parent(name) for name in tree.private(place.folder) if name.endswith(".npz"))
    passes = {
        name: Units(results[f"{work_name}/{name}"], _units_needed(place, work_name, name, count))
        for name in _pass_names(step, settings)
    }
    status = StepStatus(place.folder, step, "unfinished", passes=passes, run=plan.get("run"))
    if _is_index(step, settings):  # A built shard leaves its manifest, and no result.
        unbuilt = _unbuilt_shards(tree, place.folder, count)
        status = replace(status, passes=passes | {next(iter(passes)): Units(count - len(unbuilt), count)})
        failures = [failure for shard in unbuilt for failure in tree.failures(shard)]
        if failures:
            return failed(status, failures)
    return status


def _units_needed(place: Place, work_name: str, pass_name: str, count: int) -> int:
    """A pass may need fewer than the plan's `count`, as when statistics reuse an earlier run."""
    name, _, fingerprint = work_name.rpartition("-")
    step = steps.step_named(name)
    job = step.job((place.folder, place.manifest_name, name, fingerprint, count, ""))
    try:
        return len(next(each for each in step.passes if each.name == pass_name).units(job))
    except (TensormillError, ValueError):  # The plan is another version's, or has just been removed.
        return count


def _is_index(step: str, settings: Json) -> bool:
    """As opposed to one of its shards."""
    return step == SHARDING and settings.get("shard_id") is None


def _unbuilt_shards(tree: Tree, index: str, count: int) -> list[str]:
    """A shard that is being built again has a claim beside its old manifest."""
    shards = [shard_folder(index, number) for number in range(count)]
    tree.read_ahead(shards)
    unbuilt = []
    for shard in shards:
        manifest = tree.manifests(shard).get(NAME)
        if not isinstance(manifest, Manifest) or NAME + CLAIM in tree.private(shard) or _lost_outputs(tree, manifest):
            unbuilt.append(shard)
    return unbuilt


def _pass_names(step: str, settings: Json) -> list[str]:
    """Of the passes that have units."""
    if step not in steps.NAMES:
        return []
    names = [each.name for each in steps.step_named(step).passes if each.work]
    is_lone_shard = step == SHARDING and not _is_index(step, settings)
    return names[:1] if is_lone_shard else names
