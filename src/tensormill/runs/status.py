"""Where the run in an output folder stands."""

from tensormill import storage
from tensormill.engine import lone_file
from tensormill.engine.settings import Location
from tensormill.errors import UsageError, counted, explained
from tensormill.formats import documents
from tensormill.formats.documents import Json
from tensormill.formats.manifest import NAME, Manifest
from tensormill.runs import branches, folders
from tensormill.runs.branches import FOLDERS, PREPROCESS, OpenRun
from tensormill.runs.model import RUNNING_OR_KILLED, RunStatus, State, StepStatus, worst
from tensormill.runs.tree import Tree


def describe(location: Location) -> Json:
    """What `status --json` prints."""
    out = storage.normalize(location)
    with explained():
        status = _of_file(out) if storage.at(out).stat(out) else _of_folder(out)
        last_written = storage.at(out).last_written(out)
    return {
        "state": status.state,
        "message": status.message,
        "run": status.run,
        "last_activity": None if last_written is None else documents.timestamp(last_written),
        "steps": [_describe_step(step) for step in status.steps],
        "leftovers": [step.folder for step in status.leftovers],
    }


def _describe_step(status: StepStatus) -> Json:
    passes = status.passes
    times = [manifest.document["written"] for manifest in status.manifests if "written" in manifest.document]
    return {
        "folder": status.folder,
        "step": status.step,
        "state": status.state,
        "started": status.started,
        "finished_units": sum(units.finished for units in passes.values()) if passes else None,
        "total_units": sum(units.total for units in passes.values()) if passes else None,
        "passes": {name: {"finished": units.finished, "total": units.total} for name, units in passes.items()},
        "message": status.message,
        "exit_code": status.exit_code,
        "run": status.run,
        "written": max(times, default=None),
        "earlier_outputs": bool(status.earlier),
    }


def _of_file(out: str) -> RunStatus:
    if not lone_file.is_as_written(out):
        raise UsageError(f"{out}: this is a file, and no ranking that tensormill wrote. Give a run's output folder.")
    return RunStatus("done", "", [StepStatus(out, "search", "done", "The ranking is whole.")])


def _of_folder(out: str) -> RunStatus:
    tree = Tree(out)
    preprocess = _of_preprocess(tree, out)
    if preprocess:
        return preprocess
    steps = _steps_within(tree, out)
    if not steps:
        raise UsageError(
            f"{out}: no run has left anything here. Check the path. A command writes nothing until it has listed and "
            "checked its input."
        )
    state = worst(steps)
    run = next(step.run for step in steps if step.state == state)
    return RunStatus(state, _message(state, steps), steps, run)


def _steps_within(tree: Tree, out: str) -> list[StepStatus]:
    """The folder's own step. Without one, the steps in the folders below."""
    own = folders.read(tree, out)
    if own.passes or own.manifests or own.earlier:
        return [own]
    below = set(tree.written_within(out)) - {out}
    steps = [folders.read(tree, folder) for folder in sorted(below) if not _lies_in_any(folder, below)]
    return [own, *steps] if tree.is_written(out) else steps


def _lies_in_any(folder: str, others: set[str]) -> bool:
    parent = storage.parent(folder)
    return bool(parent) and (parent in others or _lies_in_any(parent, others))


def _of_preprocess(tree: Tree, out: str) -> RunStatus | None:
    """None for the folder of any other run."""
    found = tree.manifests(out).get(NAME)
    manifest = found if isinstance(found, Manifest) and found.step == PREPROCESS else None
    opened = OpenRun.load(out) if tree.private(out) else None
    if manifest:
        settings, run = manifest["settings"], manifest.document.get("run")
        ended = not manifest["ok"]  # Release 0.1.0 wrote one after a failure too.
    elif opened:
        settings, run = opened.settings, opened.run
        ended = opened.ended and not _has_resumed(out)
    elif not tree.manifests(out):  # Release 0.1.0 left nothing at the top until its summary.
        settings = {f"{branch}_uri": tree.is_written(f"{out}/{branch}/validation") for branch in FOLDERS}
        run, ended = None, False
    else:
        return None
    names = branches.named_in(settings)
    if not names:
        return None
    failures = tree.failures(out)
    by_branch = [branches.read(tree, out, name, settings, ended=ended and not failures) for name in names]
    steps = [step for of_branch in by_branch for step in of_branch]
    state = worst(steps)
    message = _message(state, steps)
    if failures:
        state, message, run = "failed", failures[0].message, failures[0].run
    elif ended and state == "done":
        state, message = "failed", f"The run failed, though its steps have finished since. Run {PREPROCESS} again."
    elif state == "done" and manifest is None:
        state, message = "unfinished", f"Every step is done, but the summary is not. {RUNNING_OR_KILLED}"
    return RunStatus(state, message, steps, run, branches.leftovers(tree, out, steps))


def _has_resumed(out: str) -> bool:
    """Whether anything was written after the summary. An engine's retry of a run skips its first task."""
    store = storage.at(out)
    return (store.last_written(out) or 0) > (store.last_written(OpenRun.uri(out)) or 0)


def _message(state: State, steps: list[StepStatus]) -> str:
    if state == "failed":
        failed = [step for step in steps if step.state == "failed"]
        return failed[0].message if len(steps) == 1 else f"{len(failed)} of {counted(len(steps), 'step')} failed."
    return RUNNING_OR_KILLED if state == "unfinished" else ""
