"""Validation's merge, which gives the verdict, and its gate, which fails a run on a bad one."""

import itertools
from collections.abc import Iterable

from tensormill.engine.publish import Outputs
from tensormill.errors import DataError, counted
from tensormill.files import documents
from tensormill.files.container import BARE
from tensormill.files.documents import Json
from tensormill.files.manifest import Manifest
from tensormill.steps.validation import scan
from tensormill.steps.validation.compare import Comparison
from tensormill.steps.validation.findings import Findings
from tensormill.steps.validation.model import ValidateJob
from tensormill.steps.validation.problems import Problem
from tensormill.steps.validation.schema import Form


def merge(job: ValidateJob) -> None:
    plan, outputs = job.plan, Outputs(job)
    arrays, schema, scanned = _results(job)
    findings = Findings(itertools.chain(plan.problems, scanned))
    errors, warnings = findings.total("error"), findings.total("warning")
    ok = not errors and not (job.settings.strict and warnings)
    metrics = {"files": plan.files, "errors": errors, "warnings": warnings}
    head = {"ok": ok, "layout": plan.layout, "roots": plan.roots, "splits": plan.splits, "schema": schema}
    with outputs.writing("validation.json") as path, path.open("w") as file:
        findings.write({"format": documents.tag("validation"), **head, **metrics, "notes": job.notes}, file)
    verdict = (
        f"Validation {'passed' if ok else 'failed'}: {counted(errors, 'error')} and {counted(warnings, 'warning')} "
        f"in {counted(plan.files, 'file')} (layout: {plan.layout})."
    )
    if not job.settings.no_report:
        from tensormill.steps.validation import report

        outputs.write("report.html", report.page(plan, arrays, findings, job.notes, verdict, ok=ok).render())
    lines = findings.lines("warning") + job.notes
    outputs.publish(verdict, metrics | {"ok": int(ok)}, lines, errors=findings.lines("error"), **head)


def _results(job: ValidateJob) -> tuple[dict[str, Form], Json, Iterable[Problem]]:
    """The usual arrays, the schema as validation.json gives it, and what the units found."""
    if job.plan.layout in ("tensors", "classes"):
        comparison = Comparison(job)
        return comparison.schema.arrays, comparison.schema.to_json(), comparison.problems()
    first: dict[str, Problem] = {}  # Several ranges of one array may report NaN.
    for found in job.results(scan.PASS, lambda result: result.load(scan.PROBLEMS)):
        for problem in found:
            first.setdefault(problem.file, problem)
    described = {name: form.to_json() for name, form in job.plan.arrays.items()}
    return job.plan.arrays, described.get(BARE, described), first.values()


def gate(manifest: Manifest) -> None:
    if not manifest["ok"]:
        where = " and ".join(f"{manifest.folder}/{name}" for name in reversed(manifest.outputs))
        lines = [manifest["summary"], *manifest.document.get("errors", ()), *manifest["warnings"], f"See {where}."]
        raise DataError("\n".join(lines))
