"""The page that ends a `preprocess` run, whether or not its branches succeeded."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tensormill import storage
from tensormill.components import runtime, task
from tensormill.components.preprocess import routes
from tensormill.components.preprocess.settings import FOLDERS, PreprocessSettings
from tensormill.engine import workers
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job, Types
from tensormill.engine.place import Place
from tensormill.engine.publish import Outputs
from tensormill.engine.step import Pass, Step
from tensormill.errors import counted
from tensormill.files.manifest import PRIVATE, Manifest
from tensormill.reports.page import Page, Section, Table, warning_verdict


class Row(NamedTuple):
    folder: str
    state: str
    text: str
    warnings: list[str]


def summarize(parameters: Mapping[str, Any]) -> None:
    parameters = runtime.plain(parameters)
    with task.running("preprocess: summary", parameters["output_uri"]) as lines:
        settings = PreprocessSettings.of(parameters)
        found = workers.run(_STEP, settings, 1).manifests
        runtime.show(found, settings.out, parameters)
        lines.append(f"{found[0]['summary']} Open {settings.out}/report.html")


def _draft(settings: PreprocessSettings) -> list[Draft]:
    # The first task withdraws the last summary. If one with other settings is still here, that task was killed.
    earlier = Place(settings.out).manifest()
    never_started = earlier is not None and earlier["settings"] != json.loads(json.dumps(settings.plain()))
    stopped = never_started or bool(task.failures(settings.out))
    rows = {branch: list(_rows(settings.out, branch, stopped)) for branch in settings.branches}
    return [Draft(Place(settings.out), [], ["report.html"], rows)]


def _rows(out: str, branch: str, stopped: bool) -> Iterator[Row]:
    """After a failure, what the later folders hold is an earlier run's, and is not shown."""
    validation = None
    for name in FOLDERS[branch]:
        folder = f"{out}/{branch}/{name}"
        if name in ("packed", "mixture") and validation and validation["layout"] != "classes":
            continue
        places = (
            list(routes.packed_folders(validation, folder).values()) if name == "packed" and validation else [folder]
        )
        row = Row(name, "not run", "", []) if stopped else _row(name, folder, places)
        stopped = row.state != "done"
        validation = validation or (None if stopped else Manifest.load(folder))
        yield row


def _row(name: str, folder: str, places: list[str]) -> Row:
    if failures := task.failures(folder):
        return Row(name, "failed", failures[0]["message"], [])
    store, found = storage.at(folder), list[Manifest]()
    for place in places:
        names = [storage.basename(entry.uri) for entry in store.children(place)[0]]
        manifests = [Manifest.load(place, file) for file in names if file.endswith("manifest.json")]
        if not manifests or task.is_expected(folder) or store.children(f"{place}/{PRIVATE}")[0]:
            return Row(name, "unfinished", "A task was stopped before it could say why. See its pod's events.", [])
        found += filter(None, manifests)
    text = " ".join(manifest["summary"] for manifest in found)
    if not all(manifest.document.get("ok", True) for manifest in found):
        return Row(name, "failed", text, [])
    return Row(name, "done", text, [line for manifest in found for line in manifest["warnings"]])


def _merge(job: Job) -> None:
    branches = {branch: list(map(Row._make, rows)) for branch, rows in job.facts.items()}
    failed = [branch for branch, rows in branches.items() if any(row.state != "done" for row in rows)]
    warnings = [line for rows in branches.values() for row in rows for line in row.warnings]
    verdict, tone = warning_verdict(warnings, f"Finished {counted(len(branches), 'branch', 'branches')}.")
    if failed:
        verdict, tone = f"Not finished: {', '.join(failed)}.", "bad"
    sections = [
        Section(
            branch.capitalize(),
            table=Table(
                ["folder", "state", "result"],
                [[f"{branch}/{row.folder}", row.state, row.text] for row in rows],
            ),
        )
        for branch, rows in branches.items()
    ]
    page = Page(
        "Preprocessing",
        f"{job.folder}. Each folder has its own report.",
        verdict,
        tone,
        {},
        [*sections, Section("Warnings", notes=warnings)],
    )
    outputs = Outputs(job)
    outputs.write("report.html", page.render())
    metrics = {"branches": len(branches), "failed_branches": len(failed), "warnings": len(warnings)}
    outputs.publish(verdict, metrics, warnings, ok=not failed)


_STEP = Step(
    "preprocess", Types(PreprocessSettings, dict[str, list[Row]], type(None)), _draft, (Pass("summary", None, _merge),)
)
