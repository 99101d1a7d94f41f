"""The validation report."""

from collections.abc import Sequence

import numpy as np

from tensormill import storage
from tensormill.dataset.schema import ANY, shown
from tensormill.formats.documents import Json
from tensormill.reports import charts
from tensormill.reports.page import MAX_ROWS, Page, Section, Table, Tone
from tensormill.steps.validation.model import ValidatePlan
from tensormill.steps.validation.problems import KINDS, Findings


def page(
    plan: ValidatePlan,
    kinds: Sequence[Json],
    findings: Findings,
    notes: Sequence[str],
    remarks: Sequence[str],
    verdict: str,
    *,
    ok: bool,
) -> Page:
    counts, examples = findings.counts, findings.examples
    base = storage.parent(plan.roots[0]) + "/"
    sections = [
        Section(
            f"{kind.severity.capitalize()}: {kind.title} ({counts[code]:,})",
            kind.remedy,
            table=Table(
                ["file", "problem"],
                [[problem.file.removeprefix(base), problem.message] for problem in examples[code]],
                counts[code],
                "validation.json",
            ),
        )
        for code, kind in KINDS.items()
        if code in counts
    ]
    sections += _contents(kinds, remarks)
    sections.append(Section("Passed over", notes=notes))
    if plan.balance:
        sections.append(_balance(plan))
    figures = {"Files": plan.files, "Errors": findings.total("error"), "Warnings": findings.total("warning")}
    tone: Tone = "warning" if counts else "good"
    return Page(
        "Validation", ", ".join(plan.roots), verdict, tone if ok else "bad", figures | {"Layout": plan.layout}, sections
    )


def _contents(kinds: Sequence[Json], remarks: Sequence[str]) -> list[Section]:
    counts = [[kind["name"], kind["files"], kind["role"], ", ".join(kind["paths"])] for kind in kinds]
    arrays = [
        [kind["name"], key or "(the tensor)", field["dtype"] or "any", _shown(field["shape"])]
        for kind in kinds
        for key, field in kind["fields"].items()
    ]
    most = max(3, MAX_ROWS // max(1, len(kinds)) - 1)
    shapes = []
    for kind in kinds:
        rows = [[kind["name"], _shown(own["shape"]), own["files"]] for own in kind["shapes"][:most]]
        if kind["shapes"][most:]:
            rows.append([kind["name"], "others", kind["files"] - sum(own["files"] for own in kind["shapes"][:most])])
        shapes += rows
    return [
        Section("Parts", " ".join(remarks), table=_table(["part", "files", "role", "paths"], counts)),
        Section("Schema", table=_table(["part", "array", "dtype", "shape"], arrays)),
        Section("Files by shape", table=_table(["part", "shape of its first array", "files"], shapes)),
    ]


def _shown(shape: Sequence[int | None] | None) -> str:
    return "any" if shape is None else shown([ANY if length is None else length for length in shape])


def _table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> Table:
    return Table(columns, rows[:MAX_ROWS], len(rows), "validation.json")


def _balance(plan: ValidatePlan) -> Section:
    names = plan.classes
    series = {split or "all": np.array(counts) for split, counts in plan.balance.items()}
    rows = [
        [split, counts.sum(), *(f"{counts[at]:,} ({names[at]})" for at in (counts.argmin(), counts.argmax()))]
        for split, counts in series.items()
    ]
    return Section(
        "Class balance",
        f"Samples in each of {len(names):,} classes, over all roots.",
        [charts.bars("Samples in each class", names, series, "samples")],
        Table(["split", "samples", "smallest class", "largest class"], rows),
    )
