"""What a step tells the writers, and what they tell it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np

from tensormill.dataset.label_tables import Label
from tensormill.dataset.layouts import packed
from tensormill.dataset.layouts.packed import PackedField
from tensormill.errors import BadFileError
from tensormill.formats import dtypes, values
from tensormill.formats.documents import Json
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import LazyArray
from tensormill.formats.manifest import CHECKSUMS, NAME
from tensormill.storage import WHOLE_FILE_BYTES, Entry

Value = Array | LazyArray | str | int | float


@dataclass(frozen=True)
class Output:
    """The dataset that a job writes. It belongs in the job's plan."""

    layout: Literal["pack", "fairseq"] = "pack"
    splits: list[str] = field(default_factory=lambda: [""])
    """Each split's pack has a subfolder. That of the split without a name is the output folder itself."""
    classes: list[str] | None = None
    """The names in the order of their targets. By default, the labels of all splits, sorted."""
    copies: dict[str, Entry] = field(default_factory=dict)
    """The files to copy beside the data, by their new names."""
    fields: dict[str, PackedField] = field(default_factory=dict)
    """Those that are known beforehand, whose dtypes and ranks every sample must have. A length that is not -1 must be
    that of some sample."""
    recipe: str = ""
    """Stands for all that decides a sample, other than its input files. Only a pack that has one can grow."""
    hashed_bytes: int = WHOLE_FILE_BYTES
    """A larger input file is not read for its hash, so its change time must stay for the pack to grow."""
    label_origin: str = "the input"
    """Where the labels are from, in words."""
    channels: dict[str, int | None] = field(default_factory=dict)
    """By field, the channel axis counted from the end, or None if it has none. Readers infer it for other fields."""

    def names(self) -> list[str]:
        """Those of its files that are known before the work."""
        if self.layout == "fairseq":
            return [*(f"{split}.{ending}" for split in self.splits for ending in ("npy", "lengths")), *self.copies]
        own = [packed.shard_name(0), packed.NAMES, CHECKSUMS]
        names = [within(split, name) for split in self.splits for name in own]
        return [*names, *(f"{split}/{NAME}" for split in self.splits if split), *self.copies]


@dataclass
class Written:
    details: Json
    """For the job's manifest."""
    samples: dict[str, int]
    """In each split."""
    fields: dict[str, PackedField]
    """Over all splits."""
    labels: dict[Label, int] = field(default_factory=dict)
    """How many samples have each label, in the order of the targets."""
    kept: int = 0
    """How many of the samples an earlier run wrote."""


class Samples(Protocol):
    """Takes one unit's samples, in order. It refuses NaN, Inf, and a field whose dtype or rank changes."""

    def add(self, name: str, fields: Mapping[str, Value], label: Label | None = None) -> None: ...

    def add_sequences(
        self,
        field: str,
        names: Sequence[str],
        lengths: Sequence[int] | Array,
        blocks: Iterable[Array],
        labels: Sequence[Label] | None = None,
    ) -> None:
        """Samples of one field, whose rows come end to end in blocks that may be cut anywhere."""

    def count_input(self, sums: Mapping[str, int]) -> None:
        """Note that the input item with these `growth.sums` gave samples."""


def within(split: str, name: str) -> str:
    return f"{split}/{name}" if split else name


def checked_array(name: str, key: str | None, value: Array | int | float) -> Array:
    """A value of the sample `name`, as it is stored."""
    array = np.asarray(value)
    if not dtypes.is_numeric(array.dtype) and dtypes.from_name(dtypes.name_of(array.dtype)) is None:
        what = repr(key) if key else "it"
        raise BadFileError(name, f"{what} holds {array.dtype} values, which are no numbers.", "wrong-dtype")
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    values.check_finite(name, array, key=key)
    return array


def check_alike(uri: str, key: str, own: PackedField, first: PackedField) -> None:
    if own.dtype != first.dtype or len(own.shape) != len(first.shape):
        reason = (
            f"{key!r} is {own}, but in the first sample it is {first}. "
            "A pack's field has one dtype, and one number of axes."
        )
        raise BadFileError(uri, reason, "wrong-dtype" if own.dtype != first.dtype else "wrong-shape")


def bytes_of(block: Array) -> Array:
    return np.ascontiguousarray(block).reshape(-1).view(np.uint8)
