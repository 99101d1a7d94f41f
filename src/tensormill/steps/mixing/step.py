"""The mixing step. It has no units: the plan reads the sources' manifests and shapes, and the merge records them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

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
from tensormill.steps.mixing.settings import MixSettings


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
class Mixture:
    """The plan, which is also what mixture.json holds."""

    seed: int
    sources: list[MixedPack]
    bucket_by: str | None
    buckets: list[Bucket]
    rotate: bool


MixJob = Job[MixSettings, Mixture, NoUnit]


def draft(settings: MixSettings) -> list[Draft[MixSettings, Mixture, NoUnit]]:
    packs = list(map(Pack.require, settings.inputs))
    _check(packs, settings.bucket_by)
    weights = settings.weights or [1.0] * len(packs)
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
    buckets = _buckets(packs, settings.bucket_by) if settings.bucket_by else []
    rotate = not _repeats_unrotated(settings, sources)
    mixture = Mixture(settings.seed, sources, settings.bucket_by, buckets, rotate)
    outputs = [packed.MIXTURE] if settings.no_report else [packed.MIXTURE, "report.html"]
    return [Draft(Place(settings.out), [], outputs, mixture, notes=_notes(packs, mixture))]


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


def _buckets(packs: Sequence[Pack], field: str) -> list[Bucket]:
    buckets = mixable.buckets(packs, field)
    counts = np.stack([np.bincount(numbers, minlength=len(buckets.shapes)) for numbers in buckets.numbers], axis=1)
    return [Bucket(list(shape), samples) for shape, samples in zip(buckets.shapes, counts.tolist(), strict=True)]


def _repeats_unrotated(settings: MixSettings, sources: Sequence[MixedPack]) -> bool:
    """Whether the output folder holds this very mixture, unrotated. A run may be resuming from it by its step."""
    try:
        earlier = documents.load(f"{settings.out}/{packed.MIXTURE}", "mixture")
    except BadFileError:
        return False  # Publishing replaces it if it is tensormill's, and refuses if it is not.
    if earlier is None or mixable.is_rotated(earlier) or settings.bucket_by:
        return False
    before = [(source.get("content"), source.get("weight")) for source in earlier.get("sources", [])]
    return earlier.get("seed") == settings.seed and before == [(source.content, source.weight) for source in sources]


def _notes(packs: Sequence[Pack], mixture: Mixture) -> list[str]:
    notes = []
    field = mixable.bucket_field(packs)
    if field and not mixture.bucket_by:
        notes.append(
            f"The field {field!r} has several shapes, so `collate` will pad it with zeros. "
            f"For batches of one shape, add --bucket-by {field}."
        )
    if len({pack.named_classes for pack in packs if pack.has_labels}) > 1:
        notes.append("Some sources name their classes and others only number them. Check that the numbers agree.")
    if not mixture.rotate:
        notes.append(
            "This mixture keeps the order that it was first made with, in which a rank may never draw from some "
            "source. For a new training run, mix into a new folder."
        )
    return notes


def merge(job: MixJob) -> None:
    outputs, mixture = Outputs(job), job.plan
    outputs.write(packed.MIXTURE, documents.dump("mixture", asdict(mixture)))
    samples = sum(source.samples for source in mixture.sources)
    metrics = {"sources": len(mixture.sources), "samples": samples}
    summary = f"A mixture of {counted(samples, 'sample')} from {counted(len(mixture.sources), 'source')}."
    if mixture.bucket_by:
        metrics["buckets"] = len(mixture.buckets)
        smallest = min(sum(bucket.samples) for bucket in mixture.buckets)
        summary += f" The shapes of {mixture.bucket_by!r} make {counted(len(mixture.buckets), 'bucket')}"
        summary += f", and the smallest has {counted(smallest, 'sample')}." if len(mixture.buckets) > 1 else "."
    if not job.settings.no_report:
        outputs.write("report.html", _report(mixture, summary, job.notes))
    outputs.publish(summary, metrics, job.notes)


def _report(mixture: Mixture, summary: str, warnings: Sequence[str]) -> bytes:
    from tensormill.reports.page import Page, Section, Table, warning_verdict

    total = sum(source.weight for source in mixture.sources)
    rows = [[source.uri, source.samples, f"{source.weight / total:.1%}"] for source in mixture.sources]
    table = Table(["source", "samples", "share of draws"], rows, rest=packed.MIXTURE)
    sections = [Section("Warnings", notes=warnings), Section("Sources", table=table)]
    if mixture.buckets:
        per_sample = [source.weight / total / source.samples for source in mixture.sources]
        rows = [
            [str(bucket.shape), sum(bucket.samples), f"{np.dot(bucket.samples, per_sample):.2%}"]
            for bucket in mixture.buckets
        ]
        table = Table(["shape", "samples", "share of batches"], rows, rest=packed.MIXTURE)
        sections.append(Section("Buckets", table=table))
    return Page("Mixture", f"Seed {mixture.seed}", *warning_verdict(warnings, summary), {}, sections).render()
