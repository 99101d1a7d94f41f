"""The last task of `preprocess`. Its page is written whether or not the branches succeeded."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tensormill import storage
from tensormill.components import kfp_private
from tensormill.components.options import settings_from
from tensormill.components.preprocess import remarks, start
from tensormill.components.preprocess.settings import PreprocessSettings
from tensormill.components.runtime import artifacts, task
from tensormill.components.runtime.endings import Ending
from tensormill.components.runtime.task import Parameters, Product
from tensormill.engine import run_id
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job, Types
from tensormill.engine.place import Place
from tensormill.engine.publish import Outputs
from tensormill.engine.step import Pass, Step, manifests
from tensormill.engine.units import NoUnit
from tensormill.errors import DataError, UsageError, counted
from tensormill.formats import documents
from tensormill.formats.documents import Json
from tensormill.formats.manifest import Manifest
from tensormill.reports.page import Item, Page, Section, Tone, warning_verdict
from tensormill.runs import branches, folders
from tensormill.runs.branches import PREPROCESS, OpenRun
from tensormill.runs.model import StepStatus, worst
from tensormill.runs.tree import Tree
from tensormill.storage import Digest

_TASK = "summary"
_REPORT = "report.html"
_AFTER_A_REFUSAL = "Correct what stopped the first task, and start a new run."


@dataclass(frozen=True)
class Summary:
    verdict: str
    metrics: dict[str, int]
    warnings: list[str]
    unused: list[str]
    """The warnings about parameters, which no step has given yet."""
    guesses: list[str]
    unpacked: str
    """Why the latents were not packed."""
    next_steps: list[str]
    left_out: list[str]
    """The first few bad samples that the run went on without."""
    ok: bool
    bad_data: bool
    """Whether a step failed for its input, so that running it again will not help."""
    page: str

    def details(self) -> Json:
        """The manifest's entries beyond every step's."""
        names = ("unused", "guesses", "unpacked", "next_steps", "left_out", "ok", "bad_data")
        return {name: getattr(self, name) for name in names}


SummaryJob = Job[PreprocessSettings, Summary, NoUnit]


def summarize(parameters: Parameters) -> None:
    parameters = start.with_output(parameters, "result", "summarize")

    def work() -> Product:
        try:
            settings = settings_from(PreprocessSettings, parameters)
        except UsageError:
            start.withdraw(storage.normalize(parameters["output_uri"]))
            raise
        (job,) = _STEP.plan(settings)
        manifest = _publish(job)
        lines = [*manifest["guesses"], *(f"warning: {warning}" for warning in manifest["unused"])]
        lines += [f"Left out {sample}" for sample in manifest.document.get("left_out", ())]
        lines += manifest.document.get("next_steps", ())
        lines.append(f"{manifest['summary']} Open {settings.out}/{_REPORT}")
        may_be_cured = not manifest["ok"] and not manifest["bad_data"]
        product = artifacts.showing(_STEP, [manifest], settings.out)
        return replace(product, lines=lines, values={"may_be_cured": may_be_cured})

    product = task.run(_TASK, parameters["output_uri"], work)
    artifacts.fill(parameters, product)
    if kfp_private.is_under_launcher() and product.values["may_be_cured"]:
        # KFP's retry of a run keeps every task that succeeded, and would leave this page on the finished run.
        Ending(_TASK, 1, product.lines[-1]).tell_kubernetes()
        sys.exit(1)


def _has_begun(settings: PreprocessSettings, tree: Tree) -> bool:
    """False if the first task was killed, so that the folders are as an earlier run left them."""
    as_stored: Json = json.loads(documents.encode(settings.plain()))
    manifest = Place(settings.out).manifest()
    if manifest:  # Either an earlier run's, or this task is being retried.
        return manifest["settings"] == as_stored and run_id.shared() in (None, manifest.document.get("run"))
    opened = OpenRun.load(settings.out)
    if opened:
        return opened.settings == as_stored
    return not tree.private(settings.out)


def _draft(settings: PreprocessSettings) -> list[Draft[PreprocessSettings, Summary, NoUnit]]:
    out = settings.out
    tree = Tree(out)
    refusals = [failure for failure in tree.failures(out) if failure.task != _TASK]
    if refusals or not _has_begun(settings, tree):
        start.open_folder(settings, tree)
        tree = Tree(out)
    by_branch = {branch: branches.read(tree, out, branch, settings.plain(), ended=True) for branch in settings.branches}
    if refusals:
        by_branch = {
            branch: [folders.not_started(step, "Not run.") for step in steps] for branch, steps in by_branch.items()
        }
    steps = [step for of_branch in by_branch.values() for step in of_branch]
    failed = [branch for branch, of_branch in by_branch.items() if worst(of_branch) != "done"]
    done = [step for step in steps if step.state == "done"]
    warnings = [line for step in done for manifest in step.manifests for line in manifest["warnings"]]
    unused = [] if refusals else remarks.unused(settings, by_branch)
    shortfalls, left_out = remarks.left_out(by_branch)
    warnings += shortfalls + unused
    unpacked = branches.why_unpacked(tree, out)
    guesses = remarks.choices(settings, by_branch, unpacked)
    verdict, tone = warning_verdict(warnings, f"Finished {counted(len(by_branch), 'branch', 'branches')}.")
    if failed:
        verdict, tone = f"Not finished: {', '.join(failed)}.", "bad"
    next_steps = [_AFTER_A_REFUSAL] if refusals else remarks.next_steps(settings, by_branch)
    lead = [
        Section("Why no branch started", notes=[failure.message for failure in refusals]),
        Section("What to do next", notes=next_steps),
        Section("What is kept", notes=remarks.kept(settings, by_branch) if failed else ()),
        Section("Left out", " ".join(shortfalls), notes=left_out),
    ]
    sections = [Section("Warnings", notes=warnings), Section("What was chosen", notes=guesses)]
    page = Page("Preprocessing", out, verdict, tone, sections=sections)
    summary = Summary(
        verdict,
        {"branches": len(by_branch), "failed_branches": len(failed), "warnings": len(warnings)},
        warnings,
        unused,
        guesses,
        unpacked,
        next_steps,
        left_out,
        ok=not failed,
        bad_data=any(step.exit_code == DataError.exit_code for step in steps),
        page=page.render_with(_groups(out, by_branch, branches.leftovers(tree, out, steps)), lead).decode(),
    )
    return [Draft(Place(out), [], [_REPORT], summary)]


def _groups(out: str, by_branch: remarks.ByBranch, leftovers: Sequence[StepStatus]) -> dict[str, list[Item]]:
    """The page holds every step's report, since links lead nowhere in KFP's UI."""
    groups = {branch.capitalize(): [_item(out, step) for step in steps] for branch, steps in by_branch.items()}
    groups["Other folders"] = [_item(out, step) for step in leftovers]
    return groups


def _item(out: str, step: StepStatus) -> Item:
    lines = [step.message]
    if step.earlier:
        lines.append(_left_over(step.earlier[0]))
    reports = {}
    for manifest in step.manifests:
        for name in manifest.outputs:
            uri = f"{manifest.folder}/{name}"
            report = storage.at(uri).read(uri) if name.endswith(".html") else None
            if report:
                reports[uri.removeprefix(f"{out}/")] = report
    return Item(step.folder.removeprefix(f"{out}/"), *_label(step), lines, reports)


def _label(step: StepStatus) -> tuple[str, Tone | None]:
    if not step.started:
        return ("earlier run", "warning") if step.earlier else ("not run", None)
    if step.state != "done":
        return step.state, "bad"
    has_warnings = any(manifest["warnings"] for manifest in step.manifests)
    return "done", "warning" if has_warnings else "good"


def _left_over(manifest: Manifest) -> str:
    text = "The outputs in this folder are left from an earlier run"
    if "run" not in manifest.document:
        return f"{text}."
    return f"{text}: {manifest['run']}, at {manifest['written']}."


def _merge(job: SummaryJob) -> None:
    summary, outputs = job.plan, Outputs(job)
    outputs.write(_REPORT, summary.page.encode())
    if summary.ok:
        outputs.publish(summary.verdict, summary.metrics, summary.warnings, **summary.details())
    else:
        outputs.publish_without_manifest()


def _publish(job: SummaryJob) -> Manifest:
    """Returns what the task's artifacts show. After a failure, that is a manifest which is stored nowhere else."""
    out = job.folder
    _STEP.merge("summary", [job])
    if job.is_done():
        job.store.delete(OpenRun.uri(out))
        job.store.prune(job.place.private)
        return manifests([job])[0]
    OpenRun(run_id.current(), job.settings.plain(), ended=True, unpacked=job.plan.unpacked).save(out)
    summary = job.plan
    document = Outputs(job).describe(summary.verdict, summary.metrics, summary.warnings, **summary.details())
    return Manifest(out, PREPROCESS, job.fingerprint, {_REPORT: Digest.of([summary.page.encode()])}, document)


_STEP = Step(
    name=PREPROCESS,
    types=Types(PreprocessSettings, Summary, NoUnit),
    draft=_draft,
    passes=(Pass("summary", merge=_merge),),
)
