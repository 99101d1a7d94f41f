"""The mixing step. It has no units: the plan reads the sources' manifests, and the merge records them."""

import posixpath
from collections.abc import Sequence

from tensormill import storage
from tensormill.datasets import classes, packed
from tensormill.engine.job import Draft, Job
from tensormill.engine.manifest import Manifest
from tensormill.engine.place import Place
from tensormill.engine.publish import Outputs
from tensormill.engine.settings import Location
from tensormill.engine.step import Pass, Step
from tensormill.engine.workers import call
from tensormill.errors import DataError, counted
from tensormill.files import documents
from tensormill.steps.mixing.settings import MixSettings


def draft(settings: MixSettings) -> list[Draft]:
    manifests = [Manifest.require(uri, packed.STEP_NAME, "pack") for uri in settings.inputs]
    first = manifests[0]
    for manifest in manifests:
        for name in manifest.outputs:
            if not name.endswith(".html"):
                manifest.entry(name)  # This refuses a missing or cut file.
        if difference := classes.difference(manifest["classes"], first["classes"]):
            raise DataError(
                f"{manifest.folder}: compared with {first.folder}, it {difference}. Targets would disagree."
            )
        found, usual = (f"{source['dtype']} {source['shape']}" for source in (manifest, first))
        if found != usual:
            raise DataError(
                f"{manifest.folder}: it holds {found}, but {first.folder} holds {usual}. They cannot share a batch."
            )
    sources = [
        {
            "uri": manifest.folder,
            "relative": _relative(manifest.folder, settings.out),
            "fingerprint": manifest.fingerprint,
            "content": manifest.content_hash(),
            "samples": sum(manifest["rows"]),
            "weight": weight,
        }
        for manifest, weight in zip(manifests, settings.weights or [1.0] * len(manifests), strict=True)
    ]
    outputs = [packed.MIXTURE] + ([] if settings.no_report else ["report.html"])
    return [Draft(Place(settings.out), [], outputs, {"seed": settings.seed, "sources": sources})]


def _relative(source: str, out: str) -> str | None:
    """The way from the mixture to a source, which still holds after both are copied elsewhere together."""
    volumes = {uri.split("/")[2] if storage.is_remote(uri) else "" for uri in (source, out)}
    return posixpath.relpath(f"/{source}", f"/{out}") if len(volumes) == 1 else None


def merge(job: Job) -> None:
    outputs, sources = Outputs(job), job.facts["sources"]
    outputs.write(packed.MIXTURE, documents.dump("mixture", job.facts))
    metrics = {"sources": len(sources), "samples": sum(source["samples"] for source in sources)}
    text = f"A mixture of {counted(metrics['samples'], 'sample')} from {counted(len(sources), 'source')}."
    if not job.plan["settings"]["no_report"]:
        from tensormill.reports.page import Page, Section, Table

        total = sum(source["weight"] for source in sources)
        rows = [[source["uri"], source["samples"], f"{source['weight'] / total:.1%}"] for source in sources]
        table = Section("Sources", table=Table(["source", "samples", "share of draws"], rows, rest=packed.MIXTURE))
        outputs.write("report.html", Page("Mixture", f"Seed {job.facts['seed']}", text, "good", {}, [table]).render())
    outputs.publish(text, metrics)


STEP = Step("mixing", MixSettings, draft, (Pass("mix", None, merge),))


def mix(
    inputs: Location | Sequence[Location],
    out: Location,
    *,
    weights: Sequence[float] | str | None = None,
    seed: int = 0,
    workers: int | None = None,
    unit_size: int = 1,
    no_report: bool = False,
) -> str:
    """Record packed sources, their weights and a seed, for `open_mixture`. Returns the output's URI."""
    return call(STEP, locals())
