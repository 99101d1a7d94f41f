"""HDF5 files, through h5py. Only hard links are followed, and only data that lies in the file itself is read."""

import math
import weakref
from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np
from h5py import h5d, h5g, h5l, h5o, h5t, h5z

from tensormill.errors import BadFileError
from tensormill.formats import container, dtypes, limits
from tensormill.formats.container import (
    BYTES,
    TEXT,
    CellBlock,
    Cells,
    Keys,
    TensorFile,
    Unread,
    decoded,
    of_dtype,
    unused_name,
)
from tensormill.formats.dtypes import Array, DType
from tensormill.formats.hdf5 import packed
from tensormill.formats.hdf5.chunks import Chunked
from tensormill.formats.lazy import Box, DecodeCache, LazyArray
from tensormill.formats.library_io import SourceFile, blaming, prepared
from tensormill.formats.tensor import Tensor
from tensormill.storage import Source

_Address = tuple[bytes, tuple[str, ...]]
"""A dataset's path, and the way to one member of its records."""

_SPLITTABLE_BYTES = 64 << 20
"""Of the chunks that hold one row. Each part of a split file decodes those at its ends in full."""
_ROWS_AT_ONCE = limits.INFLATION
"""Of varying length. Every row may refer to the same bytes, so one read can give this many times the file."""


class _Handle:
    """The open file. It is closed once no array needs it, and before the interpreter ends."""

    def __init__(self, source: Source) -> None:
        self.uri = source.uri
        # Chunks are read whole, so HDF5 need cache only one. With none, it would read a chunk row by row.
        self.file = h5py.File(SourceFile(prepared(source)), "r", rdcc_nslots=1, rdcc_nbytes=limits.PIECE_BYTES)
        weakref.finalize(self, self.file.close)

    def dataset(self, path: bytes) -> Any:
        return h5d.open(self.file.id, path)


class Hdf5(TensorFile):
    def __init__(self, source: Source, start: int = 0) -> None:
        """`start` is that of the superblock, which a user block may precede."""
        self.uri, self._source, self._cache = source.uri, source, DecodeCache()
        _check_end(source, start)
        self._entries: dict[str, _Address | Unread] = {}
        self._strings: dict[str, _Address] = {}
        """Where the entries lie that hold text, or rows of bytes."""
        self.inflation: limits.Inflation = limits.Inflation(source.uri, source.size)
        self._opened: dict[str, Any] = {}
        self._opened_strings: dict[str, LazyArray | _VaryingRows | Unread] = {}
        with blaming(self.uri, "its HDF5 metadata"):
            self._handle = _Handle(source)
            root = h5g.open(self._handle.file.id, b"/")
            self._walk(root, b"", {h5o.get_info(root).addr: b"/"}, 0)
        self.keys = Keys(self._entries)

    def _walk(self, group: Any, prefix: bytes, seen: dict[int, bytes], depth: int) -> None:
        """`seen` has the paths of the groups by their addresses, since links can form a loop."""
        if depth > limits.NESTING:
            raise limits.exceeded(self.uri, "its groups are nested too deeply", limits.NESTING)
        links: list[tuple[bytes, int, int]] = []
        group.links.iterate(lambda name, link: links.append((name, link.type, link.u)), info=True)
        for name, kind, address in links:
            path = prefix + name
            limits.check_entry(self.uri, _text(path), len(self._entries) + len(seen))
            if b"/" in name:  # HDF5 would take it for a path, which might lead through a link.
                raise ValueError("a name has a slash")
            if kind == h5l.TYPE_SOFT:
                self._add(_text(path), Unread(f"a link to {_text(group.links.get_val(name))[:200]!r}"))
            elif kind != h5l.TYPE_HARD:
                self._add(_text(path), Unread("a link to another file, which is never followed", holds_numbers=True))
            elif address in seen:
                self._add(_text(path), Unread(f"a link to {_text(seen[address])[:200]!r}"))
            elif isinstance(child := h5o.open(group, name), h5g.GroupID):
                seen[address] = path
                self._walk(child, path + b"/", seen, depth + 1)
            elif isinstance(child, h5d.DatasetID):
                self._add_dataset(_text(path), (path, ()), _dtype_of(child))

    def _add_dataset(self, name: str, address: _Address, dtype: DType | None) -> None:
        if dtype is None:
            self._add(name, Unread("values of a type that numpy lacks", holds_numbers=True))
        elif dtype.names and dtype.hasobject:  # Reading one member would decode the others too.
            self._add(name, Unread("records with members of varying length", holds_numbers=True))
        elif dtype.names:
            for member in dtype.names:
                self._add_dataset(f"{name}/{member}", (address[0], (*address[1], member)), dtype[member])
        else:
            entry = _unread(dtype.base)
            name = self._add(name, entry or address)
            if entry == TEXT or (entry == BYTES and dtype.hasobject):
                self._strings[name] = address

    def _add(self, name: str, entry: _Address | Unread) -> str:
        limits.check_entry(self.uri, name, len(self._entries))
        name = unused_name(name, self._entries)
        self._entries[name] = entry
        return name

    def get(self, key: str) -> Any:
        if key not in self._opened:
            entry = self._entries[key]
            with blaming(self.uri, f"its dataset {key!r}"):
                if isinstance(entry, Unread):
                    return entry
                dataset = self._handle.dataset(entry[0])
                self._opened[key] = packed.unpacked(dataset, key, self._open(key, dataset, entry))
        return self._opened[key]

    def texts(self, key: str) -> list[str] | None:
        self._require(key)
        if self._entries[key] != TEXT:
            return None
        strings = self._open_strings(key)
        if isinstance(strings, LazyArray):
            return decoded(self.uri, key, strings.read().reshape(-1).tolist())
        return [text for block in strings.items(0, strings.rows) for text in decoded(self.uri, key, block)]

    def row_count(self, key: str) -> int:
        strings = self._open_strings(key) if key in self._strings else None
        return strings.rows if isinstance(strings, _VaryingRows) else super().row_count(key)

    def byte_strings(self, key: str, start: int, stop: int) -> Iterator[list[bytes]]:
        strings = self._open_strings(key)
        assert isinstance(strings, _VaryingRows)
        for block in strings.items(start, stop):
            yield [bytes(item) for item in block]

    def _open_strings(self, key: str) -> "LazyArray | _VaryingRows":
        if key not in self._opened_strings:
            address = self._strings[key]
            with blaming(self.uri, f"its dataset {key!r}"):
                self._opened_strings[key] = self._open(key, self._handle.dataset(address[0]), address)
        strings = self._opened_strings[key]
        if isinstance(strings, Unread):
            raise BadFileError(self.uri, f"{key!r} cannot be read: it holds {strings.reason}.", "wrong-dtype")
        return strings

    def _open(self, key: str, dataset: Any, address: _Address) -> "LazyArray | _VaryingRows | Unread":
        members = address[1]
        storage = dataset.get_create_plist()
        # This comes first: even asking for a virtual dataset's shape can open other files.
        if obstacle := _obstacle(storage):
            return Unread(obstacle, holds_numbers=True)
        shape, stored_dtype = dataset.shape, dataset.dtype
        if shape is None:
            return Unread("no values")
        dtype = stored_dtype
        for member in members:
            dtype = dtype[member]
        limits.check_decoded(self.uri, self._source.size, (*shape, *dtype.shape), dtype.base.itemsize)
        self.inflation.add_once(key, _bytes_of(shape, dtype))
        is_allocated = storage.get_layout() == h5d.CONTIGUOUS and dataset.get_storage_size() and not dtype.hasobject
        if is_allocated and not members and dataset.get_type() == h5t.py_create(dtype, logical=True):
            start = dataset.get_offset()
            end = start + dataset.get_storage_size()
            return Tensor.declared(self._source, start, end, _plain(dtype), (*shape, *dtype.shape))
        chunk = storage.get_chunk() if storage.get_layout() == h5d.CHUNKED else None
        if chunk and not storage.get_nfilters() and _bytes_of(chunk, stored_dtype) > limits.PIECE_BYTES:
            chunk = None  # HDF5 reads a part of such a chunk straight from the file.
        if (size := _bytes_of(chunk or (), stored_dtype)) > limits.PIECE_BYTES:
            what = f"a chunk of {key!r} has {size:,} bytes"
            raise limits.exceeded(self.uri, what, limits.PIECE_BYTES, "Write it with smaller chunks, as h5repack can.")
        if chunk and _bytes_of((chunk[0], *shape[1:]), stored_dtype) > _SPLITTABLE_BYTES:
            self.splittable = False
        decoder = _Decoder(self._handle, address, len(shape))
        if dtype.hasobject:
            is_text = h5py.check_string_dtype(dtype.base)
            if dtype.shape or not (is_text or len(shape) == 1):
                return Unread("lists of varying length that are not the rows of one column", holds_numbers=not is_text)
            item = np.dtype(np.uint8) if is_text else h5py.check_vlen_dtype(dtype)
            if not item.isnative:  # h5py returns these with their bytes unswapped.
                return Unread("big-endian rows of varying length", holds_numbers=True)
            return _VaryingRows(self.uri, item, shape, decoder, self.inflation)
        native = _plain(dtype).newbyteorder("=")
        grid = (*chunk, *dtype.shape) if chunk else None
        return Chunked(self.uri, key, native, (*shape, *dtype.shape), grid, decoder.read, self._cache)


class _Decoder:
    def __init__(self, handle: _Handle, address: _Address, axes: int) -> None:
        self._handle, self._address, self._axes = handle, address, axes

    def read(self, box: Box) -> Array:
        """A type such as (float32, 3) adds axes to the dataset's own."""
        path, members = self._address
        cuts = tuple(slice(*ends) for ends in box)
        with blaming(self._handle.uri, f"its dataset {_text(path)!r}"):
            dataset = h5py.Dataset(self._handle.dataset(path))
            values = (dataset.fields(members[0]) if members else dataset)[cuts[: self._axes] or ...]
        for member in members[1:]:
            values = values[member]
        part: Array = values[(..., *cuts[self._axes :])]
        return part


class _VaryingRows(Cells):
    """A dataset of lists or strings. Their sizes are not known until they are read, so reads start small."""

    _axes = (-1,)

    def __init__(
        self, uri: str, dtype: DType, shape: tuple[int, ...], decoder: _Decoder, inflation: limits.Inflation
    ) -> None:
        self.uri, self.dtype, self.rows = uri, dtype, shape[0] if shape else 1
        self._dataset_shape, self._decoder, self._inflation, self._rows_counted = shape, decoder, inflation, 0

    def items(self, start: int, stop: int) -> Iterator[list[Any]]:
        """Arrays, or bytes for text."""
        step = 1
        while start < stop:
            end = min(stop, start + step)
            box = ((start, end), *((0, length) for length in self._dataset_shape[1:]))
            items = self._decoder.read(box if self._dataset_shape else ()).reshape(-1).tolist()
            size = sum(map(len, items)) * self.dtype.itemsize
            if end > self._rows_counted:  # Rows that are read again count once.
                self._inflation.add(size)
                self._rows_counted = end
            yield items
            start, step = end, max(1, min(4 * step, _ROWS_AT_ONCE, step * container.STEP_BYTES // max(1, size)))

    def _blocks(self, start: int, stop: int) -> Iterator[CellBlock]:
        for items in self.items(start, stop):
            yield CellBlock(np.concatenate(items, dtype=self.dtype), np.array([[len(item)] for item in items]))


def _obstacle(storage: Any) -> str | None:
    """Why a dataset with these creation properties is not read."""
    if storage.get_layout() == h5d.VIRTUAL:
        return "a virtual dataset, whose values lie in other files or datasets"
    if storage.get_external_count():
        return "a dataset whose values are stored in another file"
    for number in range(storage.get_nfilters()):
        code, _, _, name = storage.get_filter(number)
        if not h5z.filter_avail(code):
            return f"values compressed with HDF5 filter {code} ({_text(name)[:40] or 'unnamed'}), which h5py lacks"
    return None


def _dtype_of(dataset: Any) -> DType | None:
    try:
        dtype: DType = dataset.dtype
    except (TypeError, ValueError):
        return None
    return dtype


def _unread(dtype: DType) -> Unread | None:
    if h5py.check_string_dtype(dtype):
        return TEXT
    if (item := h5py.check_vlen_dtype(dtype)) is not None:
        if item == "u1":
            return BYTES
        return None if item.kind in "biuf" and item.itemsize <= 8 else Unread("ragged rows of records", True)
    if dtype.hasobject:
        return Unread("references to other datasets")
    if dtype.kind == "V" and not dtype.names and dtype != dtypes.BFLOAT16:
        return BYTES
    return None if dtypes.is_numeric(dtype) and dtype.itemsize <= 8 else of_dtype(dtype)


def _plain(dtype: DType) -> DType:
    """The element type, without the names that an enumeration carries."""
    return np.dtype(dtype.base.str)


def _bytes_of(shape: tuple[int, ...], dtype: DType) -> int:
    return math.prod(shape) * dtype.itemsize


def _text(name: bytes) -> str:
    return name.decode(errors="replace")


def _check_end(source: Source, start: int) -> None:
    """The superblock's third address is that of the file's end. HDF5 ignores what follows."""
    block = bytes(source.read(start, 48))
    version = block[8]
    width, first_address = (block[13], 24 + 4 * version) if version < 2 else (block[9], 12)
    addresses = bytes(source.read(start + first_address, 3 * width))
    base, end = (int.from_bytes(addresses[at * width : (at + 1) * width], "little") for at in (0, 2))
    end += start - base  # Both move when a user block is added later.
    if end > source.size:
        raise source.truncated(end)
    if end < source.size:
        raise limits.surplus(source.uri, source.size - end, "the end that its HDF5 header gives")
