"""Plans pooling. fairseq's layout stays as it is, and any other dataset of sequences becomes a pack."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tensormill import storage
from tensormill.dataset import sequence_reader, sequences
from tensormill.dataset.edits import Options
from tensormill.dataset.layouts import fairseq, packed
from tensormill.dataset.layouts.packed import PackedField
from tensormill.engine import devices
from tensormill.engine.draft import Draft
from tensormill.engine.place import Place
from tensormill.errors import UsageError
from tensormill.formats.container import listed
from tensormill.steps.pooling import plan_fairseq
from tensormill.steps.pooling.model import PoolDraft, PoolPlan, PoolUnit, Samples
from tensormill.steps.pooling.settings import ALL, TRAIN, PoolSettings
from tensormill.writers.output import Output

_IDS = "ids"
"""The field in which `kmeans` packs an id for each row."""
_IDS_BYTES = 4 << 20
_MOST_IN_UNIT = 256 << 20
"""A unit becomes a shard, and holds its cluster ids in memory."""


def draft(settings: PoolSettings) -> list[PoolDraft]:
    options = replace(settings.options(), splits=())
    is_fairseq = not (settings.batched or settings.schema or settings.pattern) and _is_fairseq(settings)
    if is_fairseq and options == Options(batched=False) and not settings.mask:
        return plan_fairseq.drafts(settings, None)
    named = () if settings.split in ((TRAIN,), (ALL,)) else settings.split
    data = sequences.Sequences(settings.input, replace(options, splits=named), settings.out, mask=settings.mask)
    return plan_fairseq.drafts(settings, data) if is_fairseq or data.is_fairseq else [_draft_of_pack(settings, data)]


def _is_fairseq(settings: PoolSettings) -> bool:
    """A split's array that has lost its lengths counts too. As one sequence, it would be pooled across utterances."""
    if storage.at(settings.input).stat(settings.input):
        return False
    folder = fairseq.Folder(settings.input)
    return folder.holds_a_split() or any(folder.find(name, "npy") for name in (TRAIN, *settings.split))


def _draft_of_pack(settings: PoolSettings, data: sequences.Sequences) -> PoolDraft:
    source, choice = data.source, devices.choose(settings.device)
    _check_shape(settings, source)
    splits = settings.chosen(data.splits) if settings.split == (ALL,) else data.training
    remarks = list(data.remarks)
    if others := [split for split in data.splits if split not in splits]:
        remarks.append(f"Not pooled: {listed(others)}. Give --split all for every split.")
    ids = _open_ids(settings.cluster_dir) if settings.cluster_dir else None
    units = [PoolUnit(samples) for split in splits for samples in _units(settings, data, ids, split)]
    shape = (source.width,) if settings.whole else source.with_channels((*source.shape[:-1], -1))
    fields = {source.field or packed.UNNAMED: PackedField(source.dtype, shape)}
    channels: dict[str, int | None] = dict.fromkeys(fields, -1 if settings.whole else source.axis)
    output = Output("pack", splits, data.classes, fields=fields, channels=channels)
    plan = PoolPlan(output, "report.html", source=source, ids=ids.source if ids else None, remarks=remarks)
    own = settings.model_copy(update={"device": choice.device, "subsample_rate": settings.rate})
    outputs = output.names() if settings.no_report else [*output.names(), plan.report]
    return Draft(Place(settings.out), units, outputs, plan, own, notes=[*data.warnings, *choice.notes])


def _check_shape(settings: PoolSettings, source: sequence_reader.Source) -> None:
    shape = list(source.with_channels(source.shape))
    if not source.shape:
        raise UsageError(
            f"{settings.input}: a sample has the shape {shape}, so it is one vector already. "
            "If it is a sequence, choose its field with --key, or its channels with --axis."
        )
    if not settings.whole and math.prod(source.shape[:-1]) != 1:
        raise UsageError(
            f"{settings.input}: a sample has the shape {shape}, which is no single sequence. Give --batched if its "
            "first axis counts samples, or --whole for one vector from all of it."
        )


def _open_ids(uri: str) -> sequences.Sequences:
    storage.require_folder(uri)
    manifest = Place(uri).manifest()
    if manifest is None or not packed.is_pack(manifest):
        raise UsageError(
            f"--cluster-dir: {uri} holds no pack of cluster ids. Give what `tensormill kmeans` made of this data."
        )
    return sequences.Sequences(uri, Options(keys=(_IDS,), flatten=True, labels="none"))


def _units(
    settings: PoolSettings, data: sequences.Sequences, ids: sequences.Sequences | None, split: str
) -> Iterator[Samples]:
    """Each unit comes with the units that hold the ids of its samples, which are found by name."""
    of_ids: list[sequence_reader.Unit] = []
    places: dict[str, list[int]] = {}
    if ids and split in ids.splits:
        of_ids = list(ids.units(split, _IDS_BYTES))
        for number, unit in enumerate(of_ids):
            names = _names(ids.source, unit)
            for name in {*names, *(name.rpartition("#")[0] for name in names)}:
                places.setdefault(name, []).append(number)
    for unit in data.units(split, min(settings.unit_size, _MOST_IN_UNIT)):
        needed = {number for name in _names(data.source, unit) for number in places.get(name, ())} if ids else ()
        yield Samples(unit, [of_ids[number] for number in sorted(needed)])


def _names(source: sequence_reader.Source, unit: sequence_reader.Unit) -> Sequence[str]:
    """Those of a unit's samples. Outside a pack, the plan knows only the paths with which they start."""
    if shard := source.reader.shards.get(unit.items[0][0].uri):
        return shard.names()[slice(*unit.span or (None,))]
    return [source.reader.path_of(files[0].uri) for files in unit.items]
