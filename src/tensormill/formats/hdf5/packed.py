"""Decodes values that are packed by NetCDF's conventions: marks for missing ones, a scale and an offset."""

from typing import Any

import h5py
import numpy as np

from tensormill.errors import BadFileError
from tensormill.formats import dtypes
from tensormill.formats.container import Unread
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import Box, Decoded, LazyArray

_MISSING = ("_FillValue", "missing_value")
_SCALE, _OFFSET = "scale_factor", "add_offset"
_EXACT_IN_FLOAT64 = 1 << 53


def unpacked(dataset: Any, key: str, stored: Any) -> Any:
    """What a dataset means, given what `stored` reads from it. Most datasets mean just that."""
    if isinstance(stored, Unread) or not h5py.h5a.get_num_attrs(dataset):
        return stored
    attributes = h5py.Dataset(dataset).attrs
    if _text(attributes, "NAME").startswith("This is a netCDF dimension but not"):
        return Unread("the name of a NetCDF dimension")
    numbers: dict[str, Array] = {}
    for name in (*_MISSING, _SCALE, _OFFSET):
        if name in attributes:
            attribute = attributes.get_id(name)
            count = attribute.get_space().get_simple_extent_npoints()
            if attribute.dtype.kind not in "iuf" or not 1 <= count <= (16 if name in _MISSING else 1):
                return Unread(f"packed values whose {name} is not a single number", holds_numbers=True)
            numbers[name] = np.ravel(attributes[name])
    # NaN is what xarray gives every float variable as its mark.
    numbers = {name: values for name, values in numbers.items() if name not in _MISSING or not np.isnan(values).all()}
    is_unsigned = stored.dtype.kind == "i" and _text(attributes, "_Unsigned").lower() == "true"
    if not numbers and not is_unsigned:
        return stored
    if not isinstance(stored, LazyArray) or stored.dtype.kind not in "iuf" or dataset.dtype.names:
        return Unread(f"values that cannot be unpacked by their {next(iter(numbers), '_Unsigned')}", holds_numbers=True)
    return _Unpacked(key, stored, numbers, is_unsigned=is_unsigned)


def _text(attributes: Any, name: str) -> str:
    value = attributes.get(name)
    return value.decode(errors="replace") if isinstance(value, bytes) else value if isinstance(value, str) else ""


class _Unpacked(Decoded):
    """The stored value times the scale, plus the offset. A missing value is NaN."""

    def __init__(self, key: str, stored: LazyArray, numbers: dict[str, Array], *, is_unsigned: bool) -> None:
        self._key, self._stored = key, stored
        self._meant = np.dtype(f"u{stored.dtype.itemsize}") if is_unsigned else stored.dtype
        self._scale, self._offset = numbers.get(_SCALE), numbers.get(_OFFSET)
        self._missing = [mark for name in _MISSING for mark in numbers.get(name, ())]
        if stored.dtype.kind == "f":  # A float64 mark, such as 1e20, was rounded when it was stored.
            with np.errstate(over="ignore"):
                self._missing = [stored.dtype.type(mark) for mark in self._missing]
        factors = [numbers[name].dtype for name in (_SCALE, _OFFSET) if name in numbers]
        dtype = np.result_type(dtypes.working_type(stored.dtype), *factors) if numbers else self._meant
        super().__init__(stored.uri, dtype, stored.shape)

    def read(self, box: Box | None = None) -> Array:
        stored = self._stored.read(box)
        meant = stored.view(self._meant)
        if self.dtype.kind != "f":
            return meant
        values = meant.astype(self.dtype)
        for mark in self._missing:
            values[(stored == mark) | (meant == mark)] = np.nan
        if meant.dtype.kind != "f" and meant.itemsize == 8 and (np.abs(values) >= _EXACT_IN_FLOAT64).any():
            reason = f"{self._key!r} has integers too large to unpack as floats. Remove its _FillValue or scale_factor."
            raise BadFileError(self.uri, reason, "wrong-dtype")
        with np.errstate(over="ignore", invalid="ignore"):  # The steps report what is not finite.
            if self._scale is not None:
                values *= self._scale[0]
            if self._offset is not None:
                values += self._offset[0]
        return values

    def verify(self) -> None:
        self._stored.verify()
