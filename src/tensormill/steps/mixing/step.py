"""The mixing step. It has no units: the plan reads the sources' manifests, and the merge records them."""

from dataclasses import asdict, dataclass

from tensormill import storage
from tensormill.datasets import classes, packed
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job
from tensormill.engine.place import Place
from tensormill.engine.publish import Outputs
from tensormill.engine.units import NoUnit
from tensormill.errors import DataError, counted
from tensormill.files import documents
from tensormill.files.manifest import Manifest
from tensormill.steps.mixing.settings import MixSettings


@dataclass(frozen=True)
class Source:
    uri: str
    relative: str | None
    fingerprint: str
    content: str
    samples: int
    weight: float


@dataclass(frozen=True)
class Mixture:
    """The plan, which is also what mixture.json holds."""

    seed: int
    sources: list[Source]


MixJob = Job[MixSettings, Mixture, NoUnit]


def draft(settings: MixSettings) -> list[Draft[MixSettings, Mixture, NoUnit]]:
    manifests = [Manifest.require(uri, packed.STEP_NAME, "pack") for uri in settings.inputs]
    for manifest in manifests:
        _check(manifest, manifests[0])
    weights = settings.weights or [1.0] * len(manifests)
    sources = [
        Source(
            uri=manifest.folder,
            relative=storage.relative(manifest.folder, settings.out),
            fingerprint=manifest.fingerprint,
            content=manifest.content_hash(),
            samples=sum(manifest["rows"]),
            weight=weight,
        )
        for manifest, weight in zip(manifests, weights, strict=True)
    ]
    outputs = [packed.MIXTURE] if settings.no_report else [packed.MIXTURE, "report.html"]
    return [Draft(Place(settings.out), [], outputs, Mixture(settings.seed, sources))]


def _check(manifest: Manifest, first: Manifest) -> None:
    """Refuse a source that is not whole, or whose samples cannot share a batch with the first one's."""
    for name in manifest.outputs:
        if not name.endswith(".html"):
            manifest.entry(name)  # This refuses a missing or cut file.
    if difference := classes.difference(manifest["classes"], first["classes"]):
        raise DataError(f"{manifest.folder}: compared with {first.folder}, it {difference}. Targets would disagree.")
    found = f"{manifest['dtype']} {manifest['shape']}"
    usual = f"{first['dtype']} {first['shape']}"
    if found != usual:
        raise DataError(
            f"{manifest.folder}: it holds {found}, but {first.folder} holds {usual}. They cannot share a batch."
        )


def merge(job: MixJob) -> None:
    outputs, sources = Outputs(job), job.plan.sources
    outputs.write(packed.MIXTURE, documents.dump("mixture", asdict(job.plan)))
    samples = sum(source.samples for source in sources)
    summary = f"A mixture of {counted(samples, 'sample')} from {counted(len(sources), 'source')}."
    if not job.settings.no_report:
        outputs.write("report.html", _report(job.plan, summary))
    outputs.publish(summary, {"sources": len(sources), "samples": samples})


def _report(mixture: Mixture, summary: str) -> bytes:
    from tensormill.reports.page import Page, Section, Table

    total = sum(source.weight for source in mixture.sources)
    rows = [[source.uri, source.samples, f"{source.weight / total:.1%}"] for source in mixture.sources]
    table = Section("Sources", table=Table(["source", "samples", "share of draws"], rows, rest=packed.MIXTURE))
    return Page("Mixture", f"Seed {mixture.seed}", summary, "good", {}, [table]).render()
