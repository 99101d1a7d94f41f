"""The page that ends a `preprocess` run, whether or not its branches succeeded."""

import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from tensormill import storage
from tensormill.components import kfp_private, runtime, task
from tensormill.components.endings import Ending
from tensormill.components.options import settings_from
from tensormill.components.preprocess import routes
from tensormill.components.preprocess.settings import FOLDERS, PreprocessSettings
from tensormill.engine import workers
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job, Types
from tensormill.engine.place import Place
from tensormill.engine.publish import Outputs
from tensormill.engine.step import Pass, Step
from tensormill.engine.units import NoUnit
from tensormill.errors import DataError, counted
from tensormill.files.manifest import PRIVATE, Manifest
from tensormill.reports.page import Page, Section, Table, warning_verdict

_TASK = "preprocess: summary"


@dataclass(frozen=True)
class Row:
    """How one step of a branch ended."""

    folder: str
    state: Literal["done", "failed", "unfinished", "not run"]
    text: str = ""
    warnings: list[str] = field(default_factory=list)
    bad_data: bool = False
    """Whether it failed for its input, so that running it again will not help."""


@dataclass(frozen=True)
class Summary:
    branches: dict[str, list[Row]]


def summarize(parameters: Mapping[str, Any]) -> None:
    parameters = runtime.plain(parameters)
    with task.running(_TASK, parameters["output_uri"]) as lines:
        settings = settings_from(PreprocessSettings, parameters)
        found = workers.run(_STEP, settings, 1).manifests
        runtime.show(_STEP, found, settings.out, parameters)
        lines.append(f"{found[0]['summary']} Open {settings.out}/report.html")
    if kfp_private.is_under_launcher() and not found[0]["ok"] and not found[0]["bad_data"]:
        # KFP's retry of a run keeps every task that succeeded, and would leave this page on the finished run.
        Ending(_TASK, 1, lines[0]).tell_kubernetes()
        sys.exit(1)


def _draft(settings: PreprocessSettings) -> list[Draft[PreprocessSettings, Summary, NoUnit]]:
    # The first task withdraws the last summary. If one with other settings is still here, that task was killed.
    earlier = Place(settings.out).manifest()
    never_started = earlier is not None and earlier["settings"] != json.loads(json.dumps(settings.plain()))
    stopped = never_started or any(failure["task"] != _TASK for failure in task.failures(settings.out))
    branches = {branch: _rows(settings.out, branch, stopped) for branch in settings.branches}
    return [Draft(Place(settings.out), [], ["report.html"], Summary(branches))]


def _rows(out: str, branch: str, stopped: bool) -> list[Row]:
    """After a failure, what the later folders hold is an earlier run's, and is not shown."""
    rows = []
    validation = None
    for name in FOLDERS[branch]:
        folder = f"{out}/{branch}/{name}"
        if name in ("packed", "mixture") and validation and validation["layout"] != "classes":
            continue
        if stopped:
            row = Row(name, "not run")
        elif name == "packed" and validation:
            row = _row(name, folder, list(routes.packed_folders(validation, folder).values()))
        else:
            row = _row(name, folder, [folder])
        rows.append(row)
        stopped = row.state != "done"
        if name == "validation" and not stopped:
            validation = Manifest.load(folder)
    return rows


def _row(name: str, folder: str, places: list[str]) -> Row:
    if failures := task.failures(folder):
        bad_data = any(failure["exit_code"] == DataError.exit_code for failure in failures)
        return Row(name, "failed", failures[0]["message"], bad_data=bad_data)
    found: list[Manifest] = []
    for place in places:
        manifests = _manifests_in(place)
        unfinished_work, _ = storage.at(place).children(f"{place}/{PRIVATE}")
        if not manifests or unfinished_work or task.is_expected(folder):
            return Row(name, "unfinished", "A task was stopped before it could say why. See its pod's events.")
        found += manifests
    text = " ".join(manifest["summary"] for manifest in found)
    if not all(manifest.document.get("ok", True) for manifest in found):
        return Row(name, "failed", text, bad_data=True)
    return Row(name, "done", text, [line for manifest in found for line in manifest["warnings"]])


def _manifests_in(folder: str) -> list[Manifest]:
    files, _ = storage.at(folder).children(folder)
    names = [storage.basename(entry.uri) for entry in files]
    loaded = [Manifest.load(folder, name) for name in names if name.endswith("manifest.json")]
    return [manifest for manifest in loaded if manifest]


def _merge(job: Job[PreprocessSettings, Summary, NoUnit]) -> None:
    branches = job.plan.branches
    all_rows = [row for rows in branches.values() for row in rows]
    failed = [branch for branch, rows in branches.items() if any(row.state != "done" for row in rows)]
    warnings = [line for row in all_rows for line in row.warnings]
    verdict, tone = warning_verdict(warnings, f"Finished {counted(len(branches), 'branch', 'branches')}.")
    if failed:
        verdict, tone = f"Not finished: {', '.join(failed)}.", "bad"
    sections = [_section(branch, rows) for branch, rows in branches.items()]
    sections.append(Section("Warnings", notes=warnings))
    page = Page("Preprocessing", f"{job.folder}. Each folder has its own report.", verdict, tone, {}, sections)
    outputs = Outputs(job)
    outputs.write("report.html", page.render())
    metrics = {"branches": len(branches), "failed_branches": len(failed), "warnings": len(warnings)}
    outputs.publish(verdict, metrics, warnings, ok=not failed, bad_data=any(row.bad_data for row in all_rows))


def _section(branch: str, rows: list[Row]) -> Section:
    cells = [[f"{branch}/{row.folder}", row.state, row.text] for row in rows]
    return Section(branch.capitalize(), table=Table(["folder", "state", "result"], cells))


_STEP = Step(
    name="preprocess",
    types=Types(PreprocessSettings, Summary, NoUnit),
    draft=_draft,
    passes=(Pass("summary", merge=_merge),),
)
