"""Chooses the layout, and has its planner find what to read and the problems that show without reading."""

from collections.abc import Callable
from typing import NamedTuple

from tensormill.dataset import layout_guess as layouts
from tensormill.dataset import listing
from tensormill.dataset.layout_guess import Layout
from tensormill.engine.draft import Draft, Reuse
from tensormill.engine.place import Place
from tensormill.errors import UsageError
from tensormill.steps.validation import plan_arrays, plan_outputs, plan_samples, saved, schema_file
from tensormill.steps.validation.model import ValidatePlan, ValidateUnit
from tensormill.steps.validation.planning import Planning
from tensormill.steps.validation.settings import ValidateSettings


class _Planner(NamedTuple):
    fill: Callable[[Planning], None]
    unused_options: tuple[str, ...] = ()


_PLANNERS: dict[Layout, _Planner] = {
    "tensors": _Planner(plan_samples.tensors),
    "classes": _Planner(plan_samples.class_folders),
    "fairseq": _Planner(plan_arrays.speech, ("key", "pattern")),
    "coil": _Planner(plan_arrays.coil_splits, ("key", "pattern", "shape", "exclude")),
    "packed": _Planner(plan_outputs.packs, ("key", "split", "exclude")),
    "index": _Planner(plan_outputs.indexes, ("key", "pattern", "shape", "split", "exclude", "schema")),
}


def draft(settings: ValidateSettings) -> list[Draft[ValidateSettings, ValidatePlan, ValidateUnit]]:
    roots = list(dict.fromkeys(settings.inputs))
    layout = _detect(roots, settings) if settings.layout == "auto" else settings.layout
    planner = _PLANNERS[layout]
    unused = [f"--{name}" for name in planner.unused_options if getattr(settings, name)]
    if unused:
        raise UsageError(
            f"These options do not apply to the {layout} layout: {', '.join(unused)}. Leave them out, or give --layout."
        )
    planning = Planning(settings, layout, roots)
    place = Place(settings.out)
    planning.plan.schema = schema_file.read(settings.schema) if settings.schema else None
    planning.plan.edited_schema = _edited_schema(place)
    planner.fill(planning)
    outputs = ["validation.json", schema_file.NAME, saved.NAME, *([] if settings.no_report else ["report.html"])]
    notes = planning.omitted.notes() + planning.omitted.idle_exclusions()
    # The units stay those of a run from nothing. Each finds out for itself which of its files it need not read.
    reuse = Reuse[ValidatePlan, ValidateUnit]([saved.NAME], lambda earlier: None)
    return [Draft(place, planning.units, outputs, planning.finish(), notes=notes, reuse=reuse)]


def _edited_schema(place: Place) -> str | None:
    manifest, uri = place.manifest(), f"{place.folder}/{schema_file.NAME}"
    if manifest is None or schema_file.NAME not in manifest.outputs:
        return None
    if not manifest.document.get("schema_is_edited") and place.store.digest(uri) == manifest.outputs[schema_file.NAME]:
        return None
    try:
        return schema_file.read(uri)
    except UsageError:
        return None  # It is gone or damaged, and is written again.


def _detect(roots: list[str], settings: ValidateSettings) -> Layout:
    readable = [root for root in roots if not listing.denial(root)]  # The planner reports the others.
    found = {root: layouts.detect(root, settings.split, settings.pattern, settings.exclude) for root in readable}
    if len(set(found.values())) > 1:
        listed = "; ".join(f"{root} is {name}" for root, name in found.items())
        raise UsageError(f"The inputs have different layouts: {listed}. Validate them apart, or give --layout.")
    return next(iter(found.values()), "tensors")
