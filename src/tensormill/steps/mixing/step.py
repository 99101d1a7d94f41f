"""The mixing step. It has no units: the plan reads the sources' manifests and shapes, and the merge records them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from pydantic import ByteSize

from tensormill import storage
from tensormill.dataset.layouts import mixable, packed
from tensormill.dataset.layouts.packed import Pack
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job
from tensormill.engine.place import Place
from tensormill.engine.publish import Outputs
from tensormill.engine.units import NoUnit
from tensormill.errors import BadFileError, DataError, UsageError, counted
from tensormill.formats import documents
from tensormill.formats.documents import Json
from tensormill.steps.mixing.settings import MixSettings

_SAMPLES_FOR_A_SHAPE = 4
"""With fewer on average, the pictures were not sorted into aspect buckets."""


@dataclass(frozen=True)
class MixedPack:
    uri: str
    relative: str | None
    fingerprint: str
    content: str
    samples: int
    weight: float


@dataclass(frozen=True)
class Bucket:
    shape: list[int]
    samples: list[int]
    """From each source."""


@dataclass(frozen=True)
class Change:
    step: int
    weights: list[float]


@dataclass(frozen=True)
class Mixture:
    """The plan, which is also what mixture.json holds."""

    seed: int
    sources: list[MixedPack]
    bucket_by: str | None
    buckets: list[Bucket]
    """Empty with `group_lengths`, since those buckets depend on the trainer's batch size."""
    group_lengths: bool
    rotate: bool
    schedule: list[Change]
    window: int | None
    cache_bytes: int
    """What training from a bucket keeps in the cache."""


MixJob = Job[MixSettings, Mixture, NoUnit]


def draft(settings: MixSettings) -> list[Draft[MixSettings, Mixture, NoUnit]]:
    packs = list(map(Pack.require, settings.inputs))
    field = None if settings.bucket_by == mixable.NO_BUCKETS else settings.bucket_by
    _check(packs, field)
    by_step = settings.weights_by_step()
    weights = by_step.pop(0)
    sources = [
        MixedPack(
            uri=pack.manifest.folder,
            relative=storage.relative(pack.manifest.folder, settings.out),
            fingerprint=pack.manifest.fingerprint,
            content=pack.manifest.content_hash(),
            samples=len(pack),
            weight=weight,
        )
        for pack, weight in zip(packs, weights, strict=True)
    ]
    earlier = _same_mixture(settings, sources)
    if not earlier and not settings.same_classes:
        _check_kinds_of_label(packs)
    if earlier and earlier.get("bucket_by") == field:  # A run may be resuming from it, so it keeps its order.
        group_lengths, rotate = bool(earlier.get("group_lengths")), mixable.is_rotated(earlier)
    else:
        field = field if settings.bucket_by else _aspect_field(packs)
        group_lengths, rotate = field is not None and mixable.is_sequence(packs, field), True
    buckets = _buckets(packs, field) if field and not group_lengths else []
    schedule = [Change(step, list(later)) for step, later in by_step.items()]
    drawn = [pack for pack, *own in zip(packs, weights, *by_step.values(), strict=True) if any(own)]
    sizes = [[pack.shard_digest(number).size for number in range(len(pack.rows))] for pack in drawn]
    cache_bytes = mixable.cache_for(sizes, settings.window)
    mixture = Mixture(
        settings.seed, sources, field, buckets, group_lengths, rotate, schedule, settings.window, cache_bytes
    )
    outputs = [packed.MIXTURE] if settings.no_report else [packed.MIXTURE, "report.html"]
    return [Draft(Place(settings.out), [], outputs, mixture, notes=_notes(packs, settings, mixture))]


def _check(packs: Sequence[Pack], bucket_by: str | None) -> None:
    """Refuse a source that is not whole, or whose samples cannot share a batch with another's."""
    for pack in packs:
        for name in pack.manifest.outputs:
            if not name.endswith(".html"):
                pack.manifest.entry(name)  # This refuses a missing or cut file.
    fields = sorted({name for pack in packs for name in pack.fields})
    if bucket_by is not None and bucket_by not in fields:
        raise UsageError(f"--bucket-by: the sources have no field {bucket_by!r}. Their fields: {', '.join(fields)}.")
    obstacle = mixable.obstacle(packs, bucket_by)
    if obstacle:
        raise DataError(obstacle)


def _check_kinds_of_label(packs: Sequence[Pack]) -> None:
    folders = {pack.named_classes: pack.manifest.folder for pack in packs if pack.has_labels}
    if len(folders) > 1:
        raise UsageError(
            f"{folders[True]} names its classes, but {folders[False]} only numbers them. If the numbers count those "
            "names from 0, in sorted order, give --same-classes. If not, pack both with the same kind of --labels."
        )


def _aspect_field(packs: Sequence[Pack]) -> str | None:
    """The field to bucket by if none is given. Padded pictures would be trained on as if the zeros were picture."""
    field = mixable.bucket_field(packs)
    if field:
        shapes, samples = len(mixable.buckets(packs, field).shapes), sum(map(len, packs))
        if samples < _SAMPLES_FOR_A_SHAPE * shapes:
            raise UsageError(
                f"The field {field!r} has {shapes:,} shapes in {samples:,} samples. For batches of one shape, which "
                f"would repeat samples, give --bucket-by {field}. To pad them with zeros, give --bucket-by none."
            )
    return field


def _buckets(packs: Sequence[Pack], field: str) -> list[Bucket]:
    buckets = mixable.buckets(packs, field)
    counts = np.stack([np.bincount(numbers, minlength=len(buckets.shapes)) for numbers in buckets.numbers], axis=1)
    return [Bucket(list(shape), samples) for shape, samples in zip(buckets.shapes, counts.tolist(), strict=True)]


def _same_mixture(settings: MixSettings, sources: Sequence[MixedPack]) -> Json | None:
    """The mixture.json in the output folder, if it has these sources, weights and seed."""
    try:
        earlier = documents.load(f"{settings.out}/{packed.MIXTURE}", "mixture")
    except BadFileError:
        return None  # Publishing replaces it if it is tensormill's, and refuses if it is not.
    if earlier is None or earlier.get("seed") != settings.seed:
        return None
    before = [(source.get("content"), source.get("weight")) for source in earlier.get("sources", [])]
    return earlier if before == [(source.content, source.weight) for source in sources] else None


def _notes(packs: Sequence[Pack], settings: MixSettings, mixture: Mixture) -> list[str]:
    """Only a mixture that keeps an earlier order has any."""
    flaws = []
    if not mixture.rotate:
        flaws.append("a rank may never draw from some source")
    if not mixture.bucket_by and not settings.bucket_by and (field := mixable.bucket_field(packs)):
        flaws.append(f"the several shapes of {field!r} are padded with zeros")
    if mixture.bucket_by and not mixture.group_lengths and mixable.is_sequence(packs, mixture.bucket_by):
        flaws.append(f"each length of {mixture.bucket_by!r} is a bucket of its own")
    return [
        f"This mixture keeps the order that it was first made with, in which {flaw}. "
        "For a new training run, mix into a new folder."
        for flaw in flaws
    ]


def merge(job: MixJob) -> None:
    outputs, mixture = Outputs(job), job.plan
    outputs.write(packed.MIXTURE, documents.dump("mixture", asdict(mixture)))
    samples = sum(source.samples for source in mixture.sources)
    metrics = {"sources": len(mixture.sources), "samples": samples}
    summary = f"A mixture of {counted(samples, 'sample')} from {counted(len(mixture.sources), 'source')}."
    if mixture.group_lengths:
        summary += f" Each batch holds like lengths of {mixture.bucket_by!r}."
    elif mixture.bucket_by:
        metrics["buckets"] = len(mixture.buckets)
        smallest = min(sum(bucket.samples) for bucket in mixture.buckets)
        summary += f" The shapes of {mixture.bucket_by!r} make {counted(len(mixture.buckets), 'bucket')}"
        summary += f", and the smallest has {counted(smallest, 'sample')}." if len(mixture.buckets) > 1 else "."
    if mixture.schedule:
        steps = ", ".join(f"{change.step:,}" for change in mixture.schedule[:5]) + ", ..." * (len(mixture.schedule) > 5)
        summary += f" The weights change at step {steps}."
    if mixture.window:
        summary += f" Each source is shuffled within {counted(mixture.window, 'shard')} at a time, which takes a"
        summary += f" cache of {ByteSize(mixture.cache_bytes).human_readable()} when read from a bucket."
    if not job.settings.no_report:
        outputs.write("report.html", _report(mixture, summary, job.notes))
    outputs.publish(summary, metrics, job.notes)


def _report(mixture: Mixture, summary: str, warnings: Sequence[str]) -> bytes:
    from tensormill.reports.page import Page, Section, Table, warning_verdict

    total = sum(source.weight for source in mixture.sources)
    rows = [[source.uri, source.samples, f"{source.weight / total:.1%}"] for source in mixture.sources]
    table = Table(["source", "samples", "share of draws"], rows, rest=packed.MIXTURE)
    sections = [Section("Warnings", notes=warnings), Section("Sources", table=table)]
    if mixture.schedule:
        rows = [
            [change.step, ", ".join(f"{weight / sum(change.weights):.1%}" for weight in change.weights)]
            for change in mixture.schedule
        ]
        sections.append(Section("Schedule", table=Table(["from step", "shares of draws"], rows, rest=packed.MIXTURE)))
    if mixture.buckets:
        per_sample = [source.weight / total / source.samples for source in mixture.sources]
        rows = [
            [str(bucket.shape), sum(bucket.samples), f"{np.dot(bucket.samples, per_sample):.2%}"]
            for bucket in mixture.buckets
        ]
        table = Table(["shape", "samples", "share of batches"], rows, rest=packed.MIXTURE)
        sections.append(Section("Buckets", table=table))
    return Page("Mixture", f"Seed {mixture.seed}", *warning_verdict(warnings, summary), {}, sections).render()
