"""The summary of `preprocess` as one file that holds every step's report, since links lead nowhere in KFP's UI."""

from collections.abc import Mapping, Sequence

from tensormill import storage
from tensormill.formats.manifest import Manifest
from tensormill.reports.page import Item, Page, Tone
from tensormill.runs.model import StepStatus


def render(
    page: Page, out: str, by_branch: Mapping[str, Sequence[StepStatus]], leftovers: Sequence[StepStatus]
) -> bytes:
    groups = {branch.capitalize(): [_item(out, step) for step in steps] for branch, steps in by_branch.items()}
    groups["Other folders"] = [_item(out, step) for step in leftovers]
    return page.render_with(groups)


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
