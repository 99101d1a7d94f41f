"""Finds the items, pins the encoder, and cuts the items into units of about equal bytes."""

import hashlib
import itertools
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from tensormill.dataset import raw
from tensormill.dataset.describe.raw import SHARD
from tensormill.dataset.raw import RawItem
from tensormill.engine import devices
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job
from tensormill.engine.place import Place
from tensormill.engine.step import Task
from tensormill.engine.user_code import UserFunction
from tensormill.errors import UsageError
from tensormill.formats.manifest import Manifest
from tensormill.steps.encoding import hub
from tensormill.steps.encoding.settings import HUGGING_FACE, EncodeSettings
from tensormill.writers import growth, output

_MOST_ITEMS = 2048
"""In a unit. A short text has features a thousand times its size, and takes time to match."""
_FEWEST_ITEMS, _UNITS = 64, 32
"""A small input is cut into smaller units than --unit-size allows, so that every worker gets some."""
_CHOOSING_FILES = {"out", "split", "labels", "pattern", "exclude", "exclude_from", "unit_size", "no_report"}
_COPING = {"batch_size", "on_bad", "too_long"}
"""What a user changes when the added files are large or bad. That must not cost the old ones' work."""
SKIPPED_IN_SHARDS = "skipped_in_shards"
"""In the manifest. A shard that gave samples is not read again, so its bad ones must be remembered."""


@dataclass(frozen=True)
class EncodePlan:
    function: UserFunction | None
    model: hub.Model | None
    """One of the two is set."""
    kind: str
    """Of file, which the model takes."""
    has_shards: bool
    output: output.Output
    remarks: list[str]


@dataclass(frozen=True)
class EncodeUnit:
    split: str
    items: list[RawItem]


EncodeJob = Job[EncodeSettings, EncodePlan, EncodeUnit]
EncodeTask = Task[EncodeSettings, EncodePlan, EncodeUnit]


def draft(settings: EncodeSettings) -> list[Draft[EncodeSettings, EncodePlan, EncodeUnit]]:
    choice = devices.choose(settings.device)
    settings = settings.model_copy(update={"device": choice.device})
    function = None if settings.is_hugging_face else UserFunction.named(settings.encoder)
    model = None if function else hub.pin(settings.encoder.removeprefix(HUGGING_FACE))
    kinds = model.kinds if model else ()
    options = raw.RawOptions(
        kinds, settings.split, settings.labels, settings.pattern, settings.exclude, settings.exclude_from
    )
    found = raw.find(settings.input, options, settings.out)
    layout: Literal["fairseq", "pack"] = "fairseq" if isinstance(found, raw.Manifests) else "pack"
    if layout == "fairseq" and settings.dtype == "bfloat16":
        raise UsageError("fairseq reads its features with numpy, which has no bfloat16. Give --dtype float16.")
    kind = found.kind if not kinds or found.kind in kinds else kinds[0]
    decisive = {name: value for name, value in settings.plain().items() if name not in _CHOOSING_FILES | _COPING}
    recipe = hashlib.sha256(json.dumps([decisive, repr(function), repr(model), kind]).encode()).hexdigest()
    written = output.Output(layout, found.splits, found.classes, found.sidecars, recipe=recipe, hashed_bytes=1 << 62)
    plan = EncodePlan(function, model, kind, found.kind == SHARD, written, found.remarks)
    unit_size = 0 if plan.has_shards else settings.unit_size  # Each shard is a unit, since it holds many items.

    def grow(earlier: Manifest) -> Iterator[EncodeUnit] | None:
        if not _copes_alike(earlier, settings):
            return None
        is_new = growth.new_inputs(
            earlier, written, lambda: ((own.split, own.name, stamp(own)) for own in found.items())
        )
        return None if is_new is None else _units(lambda: itertools.compress(found.items(), is_new), unit_size)

    names = [*written.names(), *([] if settings.no_report else ["report.html"])]
    units, notes = _units(found.items, unit_size), [*found.notes, *choice.notes]
    place = Place(settings.out)
    return [Draft(place, units, names, plan, settings, notes=notes, grow=grow if layout == "pack" else None)]


def _copes_alike(earlier: Manifest, settings: EncodeSettings) -> bool:
    """Whether the earlier run's inputs would give the same samples now."""
    before = earlier["settings"]
    if earlier.document.get(SKIPPED_IN_SHARDS):
        return (before["on_bad"], before["too_long"]) == (settings.on_bad, settings.too_long)
    return before["too_long"] in ("refuse", settings.too_long)


def stamp(item: RawItem) -> growth.Stamp:
    """A shard is another input when other samples of it are left out."""
    return growth.stamp("#".join([item.name, *item.without]), item.files, item.label)


def _units(items: Callable[[], Iterator[RawItem]], unit_size: int) -> Iterator[EncodeUnit]:
    sizes = [item.size for item in items()]
    if len(sizes) > _FEWEST_ITEMS:
        unit_size = min(unit_size, sum(sizes) * max(_FEWEST_ITEMS, len(sizes) // _UNITS) // len(sizes))
    run: list[RawItem] = []
    size = 0
    for item in items():
        if run and (item.split != run[0].split or size + item.size > unit_size or len(run) == _MOST_ITEMS):
            yield EncodeUnit(run[0].split, run)
            run, size = [], 0
        run.append(item)
        size += item.size
    if run:
        yield EncodeUnit(run[0].split, run)
