"""Validation's merge, which gives the verdict, and its gate, which fails a run on a bad one."""

import itertools
from collections.abc import Iterator, Sequence

from tensormill.dataset.signatures import Header
from tensormill.engine.publish import Outputs
from tensormill.errors import DataError, counted
from tensormill.formats import documents
from tensormill.formats.container import BARE
from tensormill.formats.documents import Json
from tensormill.formats.manifest import Manifest
from tensormill.steps.validation import overview, saved, schema_file
from tensormill.steps.validation.compare import Comparison
from tensormill.steps.validation.findings import Findings
from tensormill.steps.validation.model import PASS, PROBLEMS, REUSED, ValidateJob, ValidatePlan
from tensormill.steps.validation.overview import KindOverview
from tensormill.steps.validation.problems import Problem
from tensormill.steps.validation.schema import Enforcer

_NAMED_KINDS = 6
_KINDS_IN_MANIFEST = 20


def merge(job: ValidateJob) -> None:
    plan, outputs = job.plan, Outputs(job)
    enforcer = None if plan.schema is None else Enforcer(schema_file.parse(job.settings.schema or "", plan.schema))
    comparison = Comparison(job, enforcer) if plan.has_samples else None
    scanned = comparison.problems() if comparison else _problems_in_arrays(job, enforcer)
    findings = Findings(itertools.chain(plan.problems, scanned, _absent_kinds(plan, enforcer)))
    kinds = overview.of_kinds(comparison.rules) if comparison else overview.of_arrays(plan)
    notes = job.notes + (comparison.notes if comparison else [])
    errors, warnings = findings.total("error"), findings.total("warning")
    ok = not errors and not (job.settings.strict and warnings)
    metrics = {"files": plan.files, "errors": errors, "warnings": warnings}
    head: Json = {"ok": ok, "layout": plan.layout, "roots": plan.roots, "splits": plan.splits}
    head |= {"schema": _main_kind(plan, kinds), "kinds": [kind.to_json() | kind.shape_counts() for kind in kinds]}
    with outputs.writing("validation.json") as path, path.open("w") as file:
        findings.write({"format": documents.tag("validation"), **head, **metrics, "notes": notes}, file)
    schema = plan.edited_schema or plan.schema or schema_file.render([kind.schema for kind in kinds])
    outputs.write(schema_file.NAME, schema.encode())
    saved.write(job, outputs)
    verdict = (
        f"Validation {'passed' if ok else 'failed'}: {counted(errors, 'error')} and {counted(warnings, 'warning')} "
        f"in {counted(plan.files, 'file')} (layout: {plan.layout})."
    )
    remarks = _remarks(job, kinds)
    if not job.settings.no_report:
        from tensormill.steps.validation import report

        outputs.write("report.html", report.page(plan, kinds, findings, notes, remarks, verdict, ok=ok).render())
    reused = sum(job.results(PASS, lambda result: result.load(REUSED))) if job.earlier else 0
    summary = " ".join([verdict, *remarks, *_reuse(job, reused)])
    lines = findings.lines("warning") + notes
    head |= {"kinds": [kind.to_json() for kind in kinds[:_KINDS_IN_MANIFEST]], "reused": reused}
    head |= {"errors": findings.lines("error"), "schema_is_edited": plan.edited_schema is not None}
    outputs.publish(summary, metrics | {"ok": int(ok)}, lines, **head)


def _problems_in_arrays(job: ValidateJob, enforcer: Enforcer | None) -> Iterator[Problem]:
    first: dict[str, Problem] = {}  # Several ranges of one array may report NaN.
    for found in job.results(PASS, lambda result: result.load(PROBLEMS)):
        for problem in found:
            first.setdefault(problem.file, problem)
    yield from first.values()
    if enforcer:
        signature = tuple(Header(name, *form) for name, form in job.plan.arrays.items())
        yield from (Problem(code, job.plan.roots[0], message) for code, message in enforcer.departures("", signature))


def _absent_kinds(plan: ValidatePlan, enforcer: Enforcer | None) -> Iterator[Problem]:
    """A generator, so that it looks only once all files were judged."""
    if enforcer:
        yield from (Problem(code, plan.roots[0], message) for code, message in enforcer.absent())


def _main_kind(plan: ValidatePlan, kinds: Sequence[KindOverview]) -> Json:
    if plan.has_samples:
        return kinds[0].as_main_kind() if kinds else overview.NO_KIND
    described = {name: form.to_json() for name, form in plan.arrays.items()}
    return described.get(BARE, described)


def _remarks(job: ValidateJob, kinds: Sequence[KindOverview]) -> list[str]:
    """What was guessed, and what the options did."""
    remarks = []
    if len(kinds) > 1:
        named = [f"{kind.schema.name} ({kind.files:,})" for kind in kinds[:_NAMED_KINDS]]
        remarks.append(f"There are {len(kinds):,} kinds: {', '.join(named)}{', ...' if kinds[_NAMED_KINDS:] else '.'}")
    if job.plan.splits == [""] and job.settings.layout == "auto":
        remarks.append("The subfolders were taken for classes. If they are not, give --layout tensors.")
    if job.plan.not_classes:
        remarks.append("The folders in the splits do not look like classes. If they are, give --layout classes.")
    if job.plan.edited_schema not in (None, job.plan.schema):
        remarks.append(f"Your edited {schema_file.NAME} was kept. It is enforced only with --schema.")
    return remarks + [remark for kind in kinds for remark in kind.remarks][:_NAMED_KINDS] + job.plan.exclusions


def _reuse(job: ValidateJob, reused: int) -> list[str]:
    if not reused:
        return []
    total, noun = (job.plan.files, "unchanged file") if job.plan.has_samples else (job.unit_count, "unchanged unit")
    return [f"Reused the checks of {counted(reused, noun)}, and read {total - reused:,}."]


def gate(manifest: Manifest) -> None:
    if not manifest["ok"]:
        shown = [name for name in ("report.html", "validation.json") if name in manifest.outputs]
        where = " and ".join(f"{manifest.folder}/{name}" for name in shown)
        lines = [manifest["summary"], *manifest.document.get("errors", ()), *manifest["warnings"], f"See {where}."]
        raise DataError("\n".join(lines))
