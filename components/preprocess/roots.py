"""Packs each root of the latents into a folder of its own, and mixes the packs."""

from tensormill.components.options import settings_from
from tensormill.components.preprocess import choices
from tensormill.components.preprocess.settings import NO_BUCKETS
from tensormill.components.runtime import artifacts, steps
from tensormill.components.runtime.task import Parameters, Product
from tensormill.dataset import references
from tensormill.dataset.layouts import mixable
from tensormill.dataset.layouts.packed import Pack
from tensormill.runs.branches import packed_folders
from tensormill.steps import step_named

_NOT_PACKED = "The latents are not packed. The summary says why."


def pack(parameters: Parameters) -> None:
    step, parameters = step_named("packing"), steps.with_output(parameters)
    out = parameters["output_uri"]

    def work() -> Product:
        options = choices.for_packing(parameters)
        if options is None:
            return _nothing(out)
        packs = packed_folders(references.resolve_all(parameters["input_dataset"]), out)
        runs = [
            settings_from(step.settings, {**options, "input_uri": root, "output_uri": folder})
            for root, folder in packs.items()
        ]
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


def _bucket_field(given: str, packs: list[str]) -> str | None:
    if given == NO_BUCKETS:
        return None
    return given or mixable.bucket_field([Pack.require(uri) for uri in packs])


def _nothing(out: str) -> Product:
    from tensormill.reports.page import Page

    product = artifacts.naming([])
    product.files["report"] = Page("Not packed", out, _NOT_PACKED, "good").render()
    return product
