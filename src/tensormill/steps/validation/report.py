"""The validation report."""

from collections.abc import Sequence

import numpy as np

from tensormill import storage
from tensormill.dataset.signatures import shown
from tensormill.reports import charts
from tensormill.reports.page import MAX_ROWS, Page, Section, Table, Tone
from tensormill.steps.validation.findings import Findings
from tensormill.steps.validation.model import ClassFolders, ValidatePlan
from tensormill.steps.validation.overview import KindOverview
from tensormill.steps.validation.problems import KINDS


def page(
    plan: ValidatePlan,
    kinds: Sequence[KindOverview],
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
    if plan.folders:
        sections.append(_balance(plan.folders))
    figures = {"Files": plan.files, "Errors": findings.total("error"), "Warnings": findings.total("warning")}
    tone: Tone = "warning" if counts else "good"
    return Page(
        "Validation", ", ".join(plan.roots), verdict, tone if ok else "bad", figures | {"Layout": plan.layout}, sections
    )


def _contents(kinds: Sequence[KindOverview], remarks: Sequence[str]) -> list[Section]:
    counts = [[kind.schema.name, kind.files, kind.role, ", ".join(kind.schema.globs)] for kind in kinds]
    arrays = [
        [kind.schema.name, name or "(the tensor)", form.dtype, shown(form.shape)]
        for kind in kinds
        for name, form in kind.forms.items()
    ]
    each = max(3, MAX_ROWS // max(1, len(kinds)) - 1)
    shapes: list[list[str | int]] = []
    for kind in kinds:
        shapes += [[kind.schema.name, shown(shape), count] for shape, count in kind.shapes[:each]]
        if kind.shapes[each:]:
            shapes.append([kind.schema.name, "others", kind.files - sum(count for _, count in kind.shapes[:each])])
    return [
        Section("Kinds", " ".join(remarks), table=_table(["kind", "files", "role", "told apart by"], counts)),
        Section("Schema", table=_table(["kind", "array", "dtype", "shape"], arrays)),
        Section("Files by shape", table=_table(["kind", "shape of the main array", "files"], shapes)),
    ]


def _table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> Table:
    return Table(columns, rows[:MAX_ROWS], len(rows), "validation.json")


def _balance(folders: Sequence[ClassFolders]) -> Section:
    names = sorted({name for folder in folders for name in folder.classes})
    positions = {name: position for position, name in enumerate(names)}
    series = {folder.split or "all": np.zeros(len(names), np.int64) for folder in folders}
    for folder in folders:
        for name, count in zip(folder.classes, folder.counts, strict=True):
            series[folder.split or "all"][positions[name]] += count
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
