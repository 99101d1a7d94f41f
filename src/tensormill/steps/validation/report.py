"""The validation report."""

from collections.abc import Mapping, Sequence

import numpy as np

from tensormill import storage
from tensormill.reports import charts
from tensormill.reports.page import Page, Section, Table, Tone
from tensormill.steps.validation.findings import Findings
from tensormill.steps.validation.model import ClassFolders, ValidatePlan
from tensormill.steps.validation.problems import KINDS
from tensormill.steps.validation.schema import Form, shown


def page(
    plan: ValidatePlan, arrays: Mapping[str, Form], findings: Findings, notes: Sequence[str], verdict: str, *, ok: bool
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
    rows = [[name or "(the tensor)", form.dtype, shown(form.shape)] for name, form in arrays.items()]
    sections.append(Section("Schema", table=Table(["array", "dtype", "shape"], rows)))
    sections.append(Section("Passed over", notes=notes))
    if plan.folders:
        sections.append(_balance(plan.folders))
    figures = {"Files": plan.files, "Errors": findings.total("error"), "Warnings": findings.total("warning")}
    tone: Tone = "warning" if counts else "good"
    return Page(
        "Validation", ", ".join(plan.roots), verdict, tone if ok else "bad", figures | {"Layout": plan.layout}, sections
    )


def _balance(folders: Sequence[ClassFolders]) -> Section:
    names = sorted({name for folder in folders for name in folder.classes})
    positions = {name: position for position, name in enumerate(names)}
    series = {folder.split: np.zeros(len(names), np.int64) for folder in folders}
    for folder in folders:
        for name, count in zip(folder.classes, folder.counts, strict=True):
            series[folder.split][positions[name]] += count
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
