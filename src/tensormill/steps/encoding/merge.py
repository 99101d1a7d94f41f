"""Publishes the encoded samples, with their sidecars, the list of skipped items and the report."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tensormill import storage
from tensormill.dataset import exclusions
from tensormill.dataset.layouts import fairseq
from tensormill.engine.publish import Outputs
from tensormill.errors import counted
from tensormill.formats import text
from tensormill.formats.container import listed
from tensormill.reports import charts
from tensormill.reports.page import MAX_ROWS, Page, Section, Table, warning_verdict
from tensormill.steps.encoding import work
from tensormill.steps.encoding.plan import SKIPPED_IN_SHARDS, EncodeJob
from tensormill.steps.encoding.work import ENCODED, PASS, Encoded
from tensormill.storage import Entry
from tensormill.writers import output

SKIPPED = "skipped.txt"


def merge(job: EncodeJob) -> None:
    work.encoder_of.cache_clear()  # A program that called `encode` gets its memory back.
    settings, plan, outputs = job.settings, job.plan, Outputs(job)
    units = list(job.results(PASS, lambda result: result.load(ENCODED)))
    skipped = [problem for unit in units for problem in unit.skipped]
    if skipped and not job.earlier and not any(unit.lines for unit in units):
        raise work.refusal(skipped, "No item is left.")
    earlier = (
        [(name, reason) for name, reason in job.earlier.document.get(SKIPPED_IN_SHARDS, ())] if job.earlier else []
    )
    in_shards = earlier + [problem for unit in units if plan.has_shards and unit.lines for problem in unit.skipped]
    skipped = earlier + skipped
    copies = _write_shortened(outputs, plan.output.copies, units)
    written = output.stage(job, PASS, outputs, replace(plan.output, copies=copies))
    too_long = [name for unit in units for name in unit.too_long]
    device_names = sorted({unit.device_name for unit in units})
    encoder = f"hf:{plan.model.name}" if plan.model else str(plan.function)
    revision = plan.model.revision if plan.model else plan.function and plan.function.source_digest

    samples = sum(written.samples.values())
    metrics = {"samples": samples, "kept": written.kept, "skipped": len(skipped), "too_long": len(too_long)}
    in_splits = ", ".join(f"{count:,} in {name}" for name, count in written.samples.items() if name)
    summary = [
        f"{counted(samples, 'sample')} encoded with {encoder} on {' and '.join(device_names) or settings.device}"
        + (f": {in_splits}." if in_splits else "."),
        f"Fields: {', '.join(f'{name} {own}' for name, own in written.fields.items())}.",
    ]
    if written.labels:
        summary.append(f"Labels: {listed(list(map(str, written.labels)))}.")
    if written.kept:
        summary.append(f"{written.kept:,} of the samples were kept from the earlier run.")
    if too_long:
        how = "encoded in pieces" if settings.too_long == "split" else "cut short"
        summary.append(f"Too long for the model, and {how}: {counted(len(too_long), 'item')}, such as {too_long[0]}.")
    warnings = list(job.notes)
    if skipped:
        outputs.write(SKIPPED, b"".join(exclusions.line_of(name) for name, _ in skipped))
        examples = " ".join(f"{name}: {reason}" for name, reason in skipped[:3])
        warnings.append(f"Skipped {counted(len(skipped), 'bad item')}, which {SKIPPED} lists. {examples}")
    if not settings.no_report:
        subject = f"{settings.input}, with {encoder} at {revision}"
        figures = {name.replace("_", " ").capitalize(): value for name, value in metrics.items() if value}
        sections = [Section("Warnings", notes=warnings), *_sections(written, units, skipped, [*summary, *plan.remarks])]
        page = Page("Encoding", subject, *warning_verdict(warnings, "Every item was encoded."), figures, sections)
        outputs.write("report.html", page.render())
    outputs.publish(
        " ".join([*summary, *plan.remarks]),
        metrics,
        warnings,
        encoder={"name": encoder, "revision": revision},
        device_names=device_names,
        **({SKIPPED_IN_SHARDS: in_shards} if in_shards else {}),
        **written.details,
    )


def _write_shortened(outputs: Outputs, sidecars: Mapping[str, Entry], units: Sequence[Encoded]) -> dict[str, Entry]:
    """A sidecar loses the lines of the utterances that were left out. Returns those that can be copied whole."""
    kept: dict[str, set[int]] = defaultdict(set)
    for unit in units if sidecars else ():
        kept[unit.split].update(unit.lines)
    whole = dict(sidecars)
    for name, entry in sidecars.items():
        split, _, extension = name.rpartition(".")
        if extension in fairseq.SIDECARS and len(kept[split]) < _utterances(sidecars[f"{split}.tsv"]):
            del whole[name]
            lines = enumerate(text.lines(storage.open_entry(entry)), -1 if extension == "tsv" else 0)
            with outputs.writing(name) as path, path.open("wb") as file:
                file.writelines(line + b"\n" for at, (line, _) in lines if at < 0 or at in kept[split])
    return whole


def _utterances(manifest: Entry) -> int:
    return sum(bool(line) for line, _ in itertools.islice(text.lines(storage.open_entry(manifest)), 1, None))


def _sections(
    written: output.Written, units: Sequence[Encoded], skipped: list[tuple[str, str]], sentences: Sequence[str]
) -> list[Section]:
    fields = [[name, own.dtype, str(list(own.shape))] for name, own in written.fields.items()]
    sections = [Section("Fields", " ".join(sentences), table=Table(["field", "dtype", "shape, -1 varies"], fields))]
    by_split: dict[str, list[int]] = defaultdict(list)
    for unit in units:
        by_split[unit.split or "all"] += unit.lengths
    if len({length for own in by_split.values() for length in own}) > 1:
        lengths = {name: np.array(own, np.int64) for name, own in by_split.items()}
        chart = charts.distributions("Lengths of the samples that this run encoded", lengths, "rows", "samples")
        sections.append(Section("Lengths", charts=[chart]))
    if written.labels:
        counts = {"samples": np.array([*written.labels.values()])}
        chart = charts.bars("Samples in each class", list(map(str, written.labels)), counts, "samples")
        sections.append(Section("Class balance", charts=[chart]))
    return [*sections, Section("Skipped", table=Table(["item", "why"], skipped[:MAX_ROWS], len(skipped), SKIPPED))]
