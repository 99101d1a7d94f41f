"""One file's fields as `stats` sees them when it plans, and what sort of file they suggest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tensormill.dataset import fields, names, words
from tensormill.dataset.signatures import Shape
from tensormill.errors import BadFileError
from tensormill.formats import dtypes
from tensormill.formats.container import BARE, TensorFile, Unread
from tensormill.formats.dtypes import DType
from tensormill.formats.lazy import LazyArray


class Form(NamedTuple):
    shape: Shape
    dtype: DType
    counts_rows: bool

    @classmethod
    def of(cls, array: LazyArray, *, batched: bool = False) -> "Form":
        """Of one sample, if the array is `batched`."""
        return cls(array.shape[1:] if batched else array.shape, array.dtype, array.counts_rows)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_float(self) -> bool:
        return dtypes.is_float(self.dtype)

    @property
    def is_vector(self) -> bool:
        """Whether at most one of its axes is longer than 1."""
        return self.size == max(self.shape, default=1)


@dataclass(frozen=True, eq=False)
class Header:
    uri: str
    keys: tuple[str, ...]
    """Every entry, numeric or not. A bare tensor has none."""
    forms: dict[str, Form]
    """The numeric fields that were opened."""
    main: tuple[str, ...] = ()
    """The fields that may be meant without a key."""
    unread: dict[str, str] = field(default_factory=dict)
    """The entries whose numbers cannot be read, with what they hold. They are looked for only without a key."""
    items: dict[str, Sequence[str]] = field(default_factory=dict)
    """The fields that a key stands for, where it names an entry in a list of dicts that could not be stacked."""

    @classmethod
    def of(cls, file: TensorFile, keys: Sequence[str] = (), *, batched: bool = False) -> "Header":
        """If the file has any of the keys, only their fields are opened, since opening a column may read it."""
        if file.keys is None:
            return cls(file.uri, (), {BARE: Form.of(file.tensor(), batched=batched)}, (BARE,))
        try:
            entries = tuple(file.keys)
        except BadFileError:  # One damaged entry does not spoil the others.
            entries = tuple(key for key in keys if key in file.keys)
            if not entries:
                raise
        wanted = [name for key in fields.rejoin(keys, entries) for name in fields.resolve(key, entries)]
        items = {key: parts for key in keys if (parts := file.arrays_for(key)) != (key,)}
        wanted += [name for parts in items.values() for name in parts]
        arrays = {name: array for name in wanted if (array := _numeric(file, name))}
        are_plain_vectors = any(len(array.shape) == 1 and not array.counts_rows for array in arrays.values())
        if not arrays or are_plain_vectors:
            arrays = file.fields()
        forms = {name: Form.of(array, batched=batched) for name, array in arrays.items()}
        if keys:
            return cls(file.uri, entries, forms, items=items)
        unread = {name: entry.reason for name, entry in file.unread().items() if entry.holds_numbers}
        return cls(file.uri, entries, forms, tuple(file.main_keys()), unread)

    def arrays_beside(self, chosen: str) -> list[str]:
        """The other fields that may be data, unlike a single number."""
        return [name for name, form in self.forms.items() if form.shape and name != chosen]

    @property
    def is_bare(self) -> bool:
        return BARE in self.forms and not self.keys

    @property
    def families(self) -> set[str]:
        """The entries' names, whatever numbers are in them."""
        return set(map(names.without_numbers, self.keys))

    @property
    def kind(self) -> str:
        """Equal for files that hold the same sort of thing."""
        if self.is_bare:
            return f"a bare tensor of rank {len(self.forms[BARE].shape)}"
        return ", ".join(sorted(self.families))

    @property
    def holds_floats(self) -> bool:
        return any(form.is_float for form in self.forms.values())

    @property
    def holds_only_labels(self) -> bool:
        """Vectors of integers, or any vectors in a file that is named as labels or lengths are."""
        are_vectors = all(form.is_vector for form in self.forms.values())
        return are_vectors and (not self.holds_floats or names.is_label(self.uri))

    @property
    def holds_only_a_summary(self) -> bool:
        """As Mean.npy and centroids.npy do, or a dict of each channel's mean and deviation."""
        if names.is_in_summary_folder(self.uri):
            return not self._is_like_a_sample
        if all(form.is_vector for form in self.forms.values()):
            return names.is_summary(self.uri) or (not self.is_bare and all(map(words.names_a_summary, self.forms)))
        return names.is_summary(self.uri, wholly=True)

    @property
    def _is_like_a_sample(self) -> bool:
        """Whatever its folder is called. ImageNet has the class `scale`, and norm/ may hold normalized data."""
        if names.is_summary(self.uri, wholly=True):
            return False
        is_a_picture = any(len(form.shape) > 2 and not form.is_vector for form in self.forms.values())
        return is_a_picture or names.is_numbered_sample(self.uri)


def holds_numbers(file: TensorFile, name: str) -> bool:
    """Whether or not they can be read."""
    value = file.get(name)
    return value.holds_numbers if isinstance(value, Unread) else _numeric(file, name) is not None


def _numeric(file: TensorFile, name: str) -> LazyArray | None:
    value = file.get(name)
    return value if isinstance(value, LazyArray) and dtypes.is_numeric(value.dtype) else None
