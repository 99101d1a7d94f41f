"""Packs each root of the latents into a folder of its own, and mixes the packs."""

from collections.abc import Mapping, Sequence

from tensormill.components.options import settings_from
from tensormill.components.runtime import artifacts, steps
from tensormill.components.runtime.task import Parameters, Product
from tensormill.dataset import references
from tensormill.dataset.dataset import Dataset
from tensormill.dataset.describe.packing import why_not_pack
from tensormill.dataset.layouts import mixable
from tensormill.dataset.layouts.packed import Pack
from tensormill.dataset.schema import Schema
from tensormill.runs.branches import OpenRun, packed_folders
from tensormill.steps import step_named
from tensormill.steps.packing.settings import PackSettings

_NOT_PACKED = "The latents are not packed. The summary says why."
_TO_PACK = "Give latents_pack=always to pack each file as a sample, or latents_batched=true to pack each row as one."


def pack(parameters: Parameters) -> None:
    step, parameters = step_named("packing"), steps.with_output(parameters)
    out = parameters["output_uri"]

    def work() -> Product:
        packs = packed_folders(references.resolve_all(parameters["input_dataset"]), out)
        runs, reason = _runs(parameters, packs)
        OpenRun.note_unpacked(out.removesuffix(f"/{parameters['output_subfolder']}"), reason)
        if reason:
            return _nothing(out)
        manifests = steps.finish(step, steps.plan(step, out, runs), parameters)
        return artifacts.showing(step, manifests, out, list(packs.values()))

    steps.lead(parameters["output_subfolder"], parameters, work)


def mix(parameters: Parameters) -> None:
    step, parameters = step_named("mixing"), steps.with_output(parameters)
    out = parameters["output_uri"]

    def work() -> Product:
        packs = references.resolve_all(parameters["input_dataset"])
        if not packs:
            return _nothing(out)
        options = {name: parameters[name] for name in ("weights", "seed")}
        settings = step.settings.checked(
            inputs=packs, out=out, bucket_by=_bucket_field(parameters["bucket_by"], packs), **options
        )
        return artifacts.showing(step, steps.finish(step, steps.plan(step, out, [settings]), parameters), out)

    steps.lead(parameters["output_subfolder"], parameters, work)


def _runs(parameters: Parameters, packs: Mapping[str, str]) -> tuple[list[PackSettings], str]:
    """Return each root's settings, and the reason if the roots are not to be packed."""
    if parameters["pack"] == "never":
        return [], "latents_pack is never."
    runs, datasets = [], []
    for root, out in packs.items():
        own = {"input_uri": root, "output_uri": out, "key": parameters["fields"]}
        run = settings_from(PackSettings, {**parameters, **own})
        datasets.append(Dataset([root], run.options(), out))
        runs.append(_with_key(run, datasets[-1].schema, parameters["key"]))
    return runs, _why_not_pack(runs, datasets) if parameters["pack"] == "auto" else ""


def _with_key(run: PackSettings, schema: Schema, key: str) -> PackSettings:
    """Class folders are packed as pairs of one array and a class. That array is the one which was measured."""
    if run.key or schema.labels.source != "folders":
        return run
    return PackSettings.checked(**dict(run) | {"key": key or schema.main})


def _why_not_pack(runs: Sequence[PackSettings], datasets: Sequence[Dataset]) -> str:
    """Return nothing if the roots are to be packed. Giving an option of packing asks for that."""
    first = datasets[0].options
    if first.keys or first.labels or first.batched:
        return ""
    for dataset in datasets:
        if reason := why_not_pack(dataset):
            return f"{reason} {_TO_PACK}"
    contents = {
        (frozenset(run.key or _arrays(dataset.schema)), dataset.schema.labels.source == "none")
        for run, dataset in zip(runs, datasets, strict=True)
    }
    if len(contents) > 1:
        return "The roots differ in their fields or labels. Give latents_fields to pack those that they share."
    return ""


def _arrays(schema: Schema) -> list[str]:
    return [field.name for field in schema.fields if field.is_array and not field.optional]


def _bucket_field(given: str, packs: list[str]) -> str | None:
    return given or mixable.bucket_field([Pack.require(uri) for uri in packs])


def _nothing(out: str) -> Product:
    from tensormill.reports.page import Page

    product = artifacts.naming([])
    product.files["report"] = Page("Not packed", out, _NOT_PACKED, "good").render()
    return product
