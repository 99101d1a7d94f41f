"""Which packs can be mixed, and how their samples fall into buckets of one shape or of like lengths."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tensormill.dataset import classes
from tensormill.dataset.layouts import packed
from tensormill.dataset.layouts.packed import Pack, PackedField
from tensormill.formats.documents import Json
from tensormill.formats.dtypes import Array

Shape = tuple[int, ...]
"""With -1 on each axis whose size varies."""
NO_BUCKETS = "none"
_BATCHES_IN_A_BUCKET = 4
"""With fewer, a batch that spans two visits of its bucket often holds a sample twice."""


@dataclass(frozen=True)
class Buckets:
    shapes: list[Shape]
    numbers: list[Array]
    """For each pack, each sample's position in `shapes`."""

    def in_use(self) -> "Buckets":
        """Without the shapes that no sample has."""
        used = np.flatnonzero(np.bincount(np.concatenate(self.numbers)))
        return Buckets([self.shapes[number] for number in used], [used.searchsorted(own) for own in self.numbers])


def is_rotated(mixture: Json) -> bool:
    """Whether the sources of this mixture.json change places from batch to batch. In version 1 they never do."""
    return bool(mixture.get("rotate", mixture["format"] != "tensormill.mixture/1"))


def fields_of(packs: Sequence[Pack]) -> dict[str, PackedField]:
    """Those of a batch from these packs, in their stored order. One that some pack lacks is optional."""
    if all(pack.fields == packs[0].fields for pack in packs[1:]):
        return packs[0].fields
    if all(pack.gives_pairs for pack in packs):
        (name,) = packs[0].fields
        return packed.joined_fields([{name: field} for pack in packs for field in pack.fields.values()])
    return dict(sorted(packed.joined_fields([pack.fields for pack in packs]).items()))


def buckets(packs: Sequence[Pack], field: str) -> Buckets:
    found = [pack.shapes(_name_in(pack, field)) for pack in packs]
    shapes = sorted({shape for own_shapes, _ in found for shape in own_shapes})
    number_of = {shape: number for number, shape in enumerate(shapes)}
    small = np.min_scalar_type(len(shapes))
    return Buckets(shapes, [np.array([number_of[shape] for shape in own], small)[picks] for own, picks in found])


def like_lengths(exact: Buckets, weights: Sequence[int], batch_size: int) -> Buckets:
    """Join the buckets of a sequence's neighbouring lengths, until each has the samples for several batches.

    Before a length that is over a quarter longer, the samples for one batch are enough. A sample that is drawn less
    often than another in its bucket counts for that much less. Each bucket is named by its longest shape.

    The result is part of the stored format: a saved step must mean the same batch in every release.
    """
    scale = math.lcm(*(len(numbers) for numbers in exact.numbers if len(numbers)))
    sample_weights = [weight * scale // max(len(own), 1) for own, weight in zip(exact.numbers, weights, strict=True)]
    counts = np.stack([np.bincount(numbers, minlength=len(exact.shapes)) for numbers in exact.numbers], axis=1)
    sizes = list(map(math.prod, exact.shapes))
    lasts, total, heaviest = [], 0, 0
    for number, by_source in enumerate(counts.tolist()):
        for count, weight in zip(by_source, sample_weights, strict=True):
            if count:
                total, heaviest = total + count * weight, max(heaviest, weight)
        is_before_a_gap = number + 1 == len(sizes) or 4 * sizes[number + 1] > 5 * sizes[number]
        batches = 1 if is_before_a_gap else _BATCHES_IN_A_BUCKET
        if total and total >= batches * batch_size * heaviest:
            lasts.append(number)
            total, heaviest = 0, 0
    lasts = [*lasts[:-1], len(sizes) - 1]  # What is left over joins the last bucket.
    joined = np.searchsorted(lasts, np.arange(len(sizes))).astype(np.min_scalar_type(len(lasts)))
    return Buckets([exact.shapes[last] for last in lasts], [joined[numbers] for numbers in exact.numbers])


def shards_ahead(window: int) -> int:
    """How many of a source's shards are fetched before they enter its window."""
    return max(2, window // 2)


def cache_for(shard_sizes: Sequence[Sequence[int]], window: int | None, *, ahead: bool = True) -> int:
    """The bytes that training from a bucket keeps in the cache, for sources whose shards have these sizes."""
    most = None if window is None else window + ahead * shards_ahead(window)
    return sum(sum(sorted(sizes, reverse=True)[:most]) for sizes in shard_sizes)


def bucket_field(packs: Sequence[Pack]) -> str | None:
    """The field that varies as pictures of several aspect ratios do, or None if padding lengths is enough."""
    axes = {name: _common_axes(packs, name) for name, field in fields_of(packs).items() if not field.optional}
    pictures = [name for name in axes if _varies_as_pictures(axes[name])]
    return max(pictures, key=lambda name: len(axes[name]), default=None)


def is_sequence(packs: Sequence[Pack], field: str) -> bool:
    """Whether only this field's length varies, and does so within a pack."""
    varies = any(-1 in pack.fields[_name_in(pack, field)].shape for pack in packs)
    return varies and not _varies_as_pictures(_common_axes(packs, field))


def _common_axes(packs: Sequence[Pack], field: str) -> list[int]:
    """The field's shape over all the packs, without its axes of size 1."""
    shapes = [pack.fields[_name_in(pack, field)].shape for pack in packs if pack.gives_pairs or field in pack.fields]
    merged = [sizes[0] if len(set(sizes)) == 1 else -1 for sizes in zip(*shapes, strict=False)]
    return [size for size in merged if size != 1]


def _varies_as_pictures(axes: list[int]) -> bool:
    return axes.count(-1) >= 2 or (len(axes) >= 3 and -1 in axes[1:])


def obstacle(packs: Sequence[Pack], bucket_by: str | None = None) -> str | None:
    """Why these packs cannot be mixed, or None if they can."""
    for first, second in itertools.combinations(packs, 2):
        reason = _other_labels(second, first) or _other_fields(second, first) or _other_arrays(second, first, bucket_by)
        if reason:
            return f"{second.manifest.folder}: {reason}"
    return None


def _name_in(pack: Pack, field: str) -> str:
    """A pack that gives `(tensor, target)` has one field, whose name does not matter."""
    return next(iter(pack.fields)) if pack.gives_pairs else field


def _other_labels(pack: Pack, other: Pack) -> str | None:
    if pack.has_labels != other.has_labels:
        ours, theirs = ("labels", "none") if pack.has_labels else ("no labels", "them")
        return (
            f"it has {ours}, but {other.manifest.folder} has {theirs}. Pack both with --labels, or with --labels none."
        )
    if pack.has_labels and pack.named_classes and other.named_classes:
        difference = classes.difference(pack.classes, other.classes)
        if pack.classes != other.classes and not (_has_added_classes(pack, other) or _has_added_classes(other, pack)):
            difference = difference or "has its classes in another order, since one of them grew"
            return f"compared with {other.manifest.folder}, it {difference}. Targets would disagree."
    return None


def _has_added_classes(pack: Pack, other: Pack) -> bool:
    """Whether it once had no classes but the other's, and those still have the other's targets."""
    count = len(other.classes)
    return pack.classes[:count] == other.classes and any(own["class_count"] <= count for own in pack.earlier_states)


def _other_fields(pack: Pack, other: Pack) -> str | None:
    """A pack may lack the other's text, its lone numbers, and what only some of its samples have."""
    if pack.gives_pairs and other.gives_pairs:
        return None
    ours, theirs = (
        [name for name, field in one.fields.items() if name in two.fields or not _may_lack(field)]
        for one, two in ((pack, other), (other, pack))
    )
    difference = classes.difference(ours, theirs)
    if not difference:
        return None
    return f"compared with the fields of {other.manifest.folder}, it {difference}. Pack the same ones, with --key."


def _may_lack(field: PackedField) -> bool:
    return field.optional or field.is_text or not field.shape


def _other_arrays(pack: Pack, other: Pack, bucket_by: str | None) -> str | None:
    shared = [name for name in pack.fields if name in other.fields or (pack.gives_pairs and other.gives_pairs)]
    fields = {name: (pack.fields[name], other.fields[_name_in(other, name)]) for name in shared}
    never_meet = False
    if bucket_by is not None and _name_in(pack, bucket_by) in fields:
        ours, theirs = fields[_name_in(pack, bucket_by)]
        never_meet = bool(_clashing_axes(ours.shape, theirs.shape))
    for name, (ours, theirs) in fields.items():
        clashing = _clashing_axes(ours.shape, theirs.shape)
        if ours.dtype != theirs.dtype or len(ours.shape) != len(theirs.shape) or _is_width(clashing, ours.shape):
            advice = "Were they made by the same encoder?"
        elif clashing and not never_meet and (pack.gives_pairs or not _is_length(clashing, ours.shape, ours.dtype)):
            advice = f"If both sizes are meant, --bucket-by {name} keeps them apart."
        else:
            continue
        holds = "it holds" if pack.gives_pairs else f"its field {name!r} holds"
        return (
            f"{holds} {ours.dtype} {list(ours.shape)}, but {other.manifest.folder} holds {theirs.dtype} "
            f"{list(theirs.shape)}. They cannot share a batch. {advice}"
        )
    return None


def _clashing_axes(shape: Shape, other: Shape) -> list[int]:
    """The axes that have one size in one pack, and another in the other."""
    pairs = enumerate(zip(shape, other, strict=False))
    return [axis for axis, (ours, theirs) in pairs if ours != theirs and -1 not in (ours, theirs)]


def _is_width(axes: list[int], shape: Shape) -> bool:
    """Whether the axes include the channels of [C, H, W], or the width of a sequence whose length varies."""
    if len(shape) == 3:
        return 0 in axes
    return len(shape) == 2 and -1 in shape and bool(axes)


def _is_length(axes: list[int], shape: Shape, dtype: str) -> bool:
    """Whether the axes are just a sequence's length, which `collate` pads. A vector of floats is an embedding."""
    sequence = [axis for axis, size in enumerate(shape) if size != 1 or axis in axes]
    if axes != sequence[:1]:
        return False
    return len(sequence) == 2 or (len(sequence) == 1 and "float" not in dtype)
