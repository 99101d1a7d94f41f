"""The validation report."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tensormill import storage
from tensormill.files.documents import Json
from tensormill.reports import charts
from tensormill.reports.page import Page, Section, Table, Tone
from tensormill.steps.validation.problems import KINDS, Problem
from tensormill.steps.validation.schema import shown


def page(
    facts: Json,
    head: Json,
    verdict: str,
    metrics: Mapping[str, int],
    counts: Mapping[str, int],
    examples: Mapping[str, Sequence[Problem]],
) -> Page:
    tone: Tone = "bad" if not head["ok"] else "warning" if counts else "good"
    base = storage.parent(facts["roots"][0]) + "/"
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
    sections.append(Section("Schema", table=Table(["array", "dtype", "shape"], list(_arrays(head["schema"])))))
    if "folders" in facts:
        sections.append(_balance(facts["folders"]))
    figures = {name.capitalize(): value for name, value in metrics.items()} | {"Layout": facts["layout"]}
    return Page("Validation", ", ".join(facts["roots"]), verdict, tone, figures, sections)


def _arrays(schema: Json) -> Iterator[list[str]]:
    arrays = {schema.get("key") or "(the tensor)": schema, **schema.get("others", {})} if "dtype" in schema else schema
    return ([name, array["dtype"], shown(array["shape"])] for name, array in arrays.items() if array["dtype"])


def _balance(folders: Sequence[Json]) -> Section:
    names = sorted({name for folder in folders for name in folder["classes"]})
    positions = {name: position for position, name in enumerate(names)}
    series = {folder["split"]: np.zeros(len(names), np.int64) for folder in folders if folder["classes"]}
    for folder in folders:
        for name, count in zip(folder["classes"], folder["counts"], strict=True):
            series[folder["split"]][positions[name]] += count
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
