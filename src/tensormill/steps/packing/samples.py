"""Opens the files of a sample as the plan describes it, and refuses those that do not fit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tensormill.dataset import classes, kinds, signatures
from tensormill.dataset.fields import Field
from tensormill.dataset.marking import Example
from tensormill.errors import BadFileError
from tensormill.formats import dtypes
from tensormill.formats.container import BARE, TensorFile, listed
from tensormill.formats.lazy import LazyArray
from tensormill.steps.packing import entries, label_files
from tensormill.steps.packing.model import Label, PackPlan, Wanted


class Found(NamedTuple):
    """One sample, or with --batched all of a file's."""

    variant: str
    arrays: list[LazyArray]
    """In the order of the plan's fields."""


class Reader:
    def __init__(self, plan: PackPlan) -> None:
        self._plan = plan
        self.only = Field(None, plan.named, preferred=classes.KEY)
        """For files whose one array is taken, whatever the survey saw. They must agree on its name."""
        self._parts = [[field for field in plan.fields if field.part == part] for part in range(plan.parts)]

    def open(self, files: Sequence[TensorFile], *, lists_the_rest: bool = False) -> tuple[list[Found], set[str]]:
        """The samples in a file and its companions, from their headers. If asked, also the fields that are left out."""
        by_part: list[dict[str, list[LazyArray]]] = []
        left_out: set[str] = set()
        for part, (file, fields) in enumerate(zip(files, self._parts, strict=False)):
            keys = self._keys(file, fields)
            by_part.append({variant: [entries.array(file, key) for key in keys[variant]] for variant in keys})
            used = [key for group in keys.values() for key in group]
            label = self._plan.label_field
            if label and label.part == part and label.key:
                used += [entries.key_for(file, label.key, variant) for variant in by_part[0]]
            if lists_the_rest:
                left_out |= entries.left_out(file, used)
        return [self._joined(variant, by_part, files) for variant in by_part[0]], left_out

    def _keys(self, file: TensorFile, fields: list[Wanted]) -> dict[str, list[str]]:
        if not fields:
            return {"": []}
        if file.keys is None and len(fields) > 1:
            reason = f"it holds a bare tensor, but {fields[0].example} has {listed([f.name for f in fields])}."
            raise BadFileError(file.uri, f"{reason} Choose one with --key.", "missing-key")
        if file.keys is None:
            return {"": [BARE]}
        key = fields[0].key
        if self._plan.is_one_named_array and key is not None and key in file.keys:
            return {"": [key]}
        is_absent = self._plan.named and key not in {entries.spelling(name).field for name in file.keys}
        if key is None or is_absent:
            name = self.only.name_in(file)
            self.only.check(name, file.uri)
            return {"": [name or BARE]}
        return entries.samples_in(file, tuple(field.key or BARE for field in fields))

    def _joined(self, variant: str, by_part: list[dict[str, list[LazyArray]]], files: Sequence[TensorFile]) -> Found:
        remaining = []
        for file, samples in zip(files, by_part, strict=False):
            if variant not in samples and "" not in samples:
                reason = f"it holds several sizes ({listed(list(samples))}), unlike {files[0].uri}."
                raise BadFileError(file.uri, f"{reason} Choose one with --key.", "missing-key")
            remaining.append(iter(samples[variant if variant in samples else ""]))
        arrays = [next(remaining[field.part]) for field in self._plan.fields]
        for field, array in zip(self._plan.fields, arrays, strict=True):
            self._check(field, array, arrays[0])
        return Found(variant, arrays)

    def _check(self, field: Wanted, array: LazyArray, first: LazyArray) -> None:
        several = len(self._plan.fields) > 1
        shape = array.shape
        if self._plan.batched:
            if not shape or shape[0] != first.shape[0]:
                reason = f"{field.name!r} has the shape {list(shape)}"
                if array is not first:
                    reason += f", but {self._plan.fields[0].name!r} has {first.shape[0]:,} samples"
                raise BadFileError(
                    array.uri, f"{reason}. With --batched, each first axis counts samples.", "wrong-shape"
                )
            if not shape[0]:
                return
            shape = shape[1:]
        if shape != field.allowed and not signatures.fits(shape, field.allowed):
            what = f"the shape of {field.name!r}" if several else "its shape"
            if len(shape) != len(field.shape):
                reason = f"{what} is {list(shape)}, with other axes than {list(field.shape)} as in {field.example}."
            else:
                reason = f"{what} is {list(shape)}, not {list(field.allowed)} as in {field.example}."
                reason += " If shapes may differ, give --shape with -1 for each axis that varies."
            raise BadFileError(array.uri, reason, "wrong-shape")
        if dtypes.name_of(array.dtype) != field.dtype:
            what = repr(field.name) if several else "it"
            reason = f"{what} is {dtypes.name_of(array.dtype)}, not {field.dtype} as in {field.example}."
            raise BadFileError(array.uri, reason, "wrong-dtype")

    def is_side_file(self, file: TensorFile) -> bool:
        """Whether a file that does not fit is of another kind than the samples, and so is no bad sample."""
        if not self._plan.examples or self._plan.keyed:
            return False
        try:
            signature = signatures.of(file)
        except BadFileError:
            return False
        examples, own = self._plan.examples, Example(file.uri[len(self._plan.folder) + 1 :], signature)
        kind = next(kind for kind in kinds.Sorter([*examples, own]).kinds if own in kind.examples)
        return len(kind.examples) == 1 and not kind.doubt


def labels_in(file: TensorFile, key: str | None, count: int, start: int, stop: int) -> list[Label]:
    """Those of a range of the file's `count` samples. One label may also stand for them all."""
    if key is None and file.keys is not None:
        key = file.keys[0] if len(file.keys) == 1 else file.only_key()
    if file.keys is not None and key not in file.keys:
        reason = f"it has no key {key!r} for its label. Its keys: {listed(file.keys)}. Check --labels."
        raise BadFileError(file.uri, reason, "missing-key")
    value = file.get(key or BARE)
    if isinstance(value, int | float | str | bytes):
        return [label_files.as_label(file.uri, value)] * (stop - start)
    stored = value if isinstance(value, LazyArray) and value.dtype.kind in "SU" else file.tensor(key)
    held = int(np.prod(stored.shape))
    if held != 1 and (held, stored.shape[0]) != (count, count):
        what = repr(key) if key else "it"
        reason = f"{what} has the shape {list(stored.shape)}, which is not one label for each sample."
        advice = "Check --labels." if count > 1 else "If the first axis counts samples, add --batched."
        raise BadFileError(file.uri, f"{reason} {advice}", "wrong-label")
    if start == 0:
        stored.verify()
    values = stored.read() if held == 1 else stored.rows(start, stop)
    values = dtypes.widen(values) if dtypes.is_float(values.dtype) else values
    labels = [label_files.as_label(file.uri, value) for value in values.reshape(-1).tolist()]
    return labels * (stop - start) if held == 1 else labels
