"""The validation report."""

from collections.abc import Sequence

import numpy as np

from tensormill.dataset.exclusions import name_of
from tensormill.dataset.names import split_of
from tensormill.dataset.schema import ANY, shown
from tensormill.formats.documents import Json
from tensormill.reports import charts
from tensormill.reports.page import MAX_ROWS, Page, Section, Table, Tone
from tensormill.steps.validation.model import ValidatePlan
from tensormill.steps.validation.problems import KINDS, Findings

_SMALLEST = 10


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
    roots = plan.reader.roots
    sections = [
        Section(
            f"{kind.severity.capitalize()}: {kind.title} ({counts[code]:,})",
            kind.remedy,
            table=Table(
                ["sample", "problem"],
                [[name_of(own.file, own.within, roots), _shortened(own.message, roots)] for own in examples[code]],
                counts[code],
                "validation.json",
            ),
        )
        for code, kind in KINDS.items()
        if code in counts
    ]
    left_out = [[name_of(*sample, roots)] for sample in plan.excluded[:MAX_ROWS]]
    sections.append(
        Section("Left out by --exclude-from", table=Table(["sample"], left_out, len(plan.excluded), "validation.json"))
    )
    sections += _contents(kinds, remarks)
    sections.append(Section("Passed over", notes=notes))
    if plan.balance:
        sections += _balance(plan)
    figures = {"Files": plan.files, "Errors": findings.total("error"), "Warnings": findings.total("warning")}
    figures |= {"Suspects": counts["suspect"]} if counts["suspect"] else {}
    tone: Tone = "warning" if counts else "good"
    return Page(
        "Validation", ", ".join(plan.roots), verdict, tone if ok else "bad", figures | {"Layout": plan.layout}, sections
    )


def _shortened(message: str, roots: Sequence[str]) -> str:
    """Another file that it names loses the input's folder, which the page gives at its top."""
    return message.replace(f" {roots[0].rstrip('/')}/", " ") if len(roots) == 1 else message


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


def _balance(plan: ValidatePlan) -> list[Section]:
    names = plan.classes
    series = {split or "all": np.array(counts) for split, counts in plan.balance.items()}
    rows = [
        [split, counts.sum(), *(f"{counts[at]:,} ({names[at]})" for at in (counts.argmin(), counts.argmax()))]
        for split, counts in series.items()
    ]
    balance = Section(
        "Class balance",
        f"Samples in each of {len(names):,} classes, over all roots.",
        [charts.bars("Samples in each class", names, series, "samples")],
        Table(["split", "samples", "smallest class", "largest class"], rows),
    )
    # A class is as weak as its training samples are few. Without such a split, all of them count.
    trained = [counts for split, counts in series.items() if split_of(split) == "train"] or list(series.values())
    sizes = np.sum(trained, axis=0)
    smallest = [at for at in np.argsort(sizes, kind="stable")[:_SMALLEST].tolist() if sizes[at] < sizes.max()]
    rows = [[names[at], *(counts[at] for counts in series.values())] for at in smallest]
    return [balance, Section("Smallest classes", table=Table(["class", *series], rows))]
