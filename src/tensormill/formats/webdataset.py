"""WebDataset shards: tar files in which the neighbours that share a name up to its first dot are one sample.

The member `ID.latents.npy` is the entry `ID/latents`, and `ID.txt` is `ID/txt`.
"""

import itertools
import re
import tarfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from tensormill import storage
from tensormill.errors import BadFileError
from tensormill.formats import gzipped, library_io, limits, npy
from tensormill.formats.container import BARE, BYTES, Keys, TensorFile, Unread, unused_name
from tensormill.formats.dtypes import Array, DType
from tensormill.formats.lazy import Box, LazyArray
from tensormill.formats.tensor import Tensor
from tensormill.storage import Source

EXTENSIONS = (".tar", ".tgz", ".tar.gz")
LEAD_BYTES = 265
_MEMBER = re.compile(r"(?:\./)*(?!__[^/]*__(?:/|$))((?:.*/)?[^./]+)\.([^/]+)", re.DOTALL)
"""A sample's id and a suffix. Hidden files, and WebDataset's own `__NAME__`, belong to no sample."""
_ARRAYS = re.compile(r"(?:(.*)\.)?(npy|npz|pth?|safetensors|pyd|pkl|pickle)(?:\.gz)?", re.I | re.DOTALL)
_NUMBERS = ("cls", "cls2", "class", "count", "index", "inx", "id")
_TEXTS = ("txt", "text", "transcript", "json", "jsn")
_MOST_PADDING = 65 << 10
"""tar fills its last record with zeros. A longer run of them is a download that has not finished."""
_FIRST_SAMPLES, _FIRST_BYTES = 128, 16 << 20

Open = Callable[[Source], TensorFile]


def recognizes(lead: bytes) -> bool:
    return lead.startswith((b"ustar\0", b"ustar  \0"), 257)


class Member(Source):
    """One file in a shard."""

    def __init__(self, shard: Source, start: int, size: int) -> None:
        super().__init__(shard.uri, size)
        self.shard, self.start = shard, start

    def _read(self, offset: int, size: int) -> memoryview:
        return self.shard.read(self.start + offset, size)


def samples(source: Source) -> dict[str, dict[str, Member]]:
    """The samples of a plain or gzipped shard, in its order: by id, their members by suffix. No member is read yet."""
    if gzipped.recognizes(bytes(source.read(0, min(source.size, 3)))):
        source = gzipped.content(source)
    elif source.chunk_bytes > Source.chunk_bytes:  # From a bucket, each header would be a request.
        source = storage.spool(source.uri, source.chunks())
    by_id: dict[str, dict[str, Member]] = {}
    for sample, members in itertools.groupby(_members(source), lambda member: member[0]):
        if sample in by_id:
            reason = f"the members of {sample!r} are not side by side. Write it again, as with `tar --sort=name`."
            raise BadFileError(source.uri, reason)
        by_id[sample] = held = {}
        for _, suffix, info in members:
            if suffix in held:
                raise BadFileError(source.uri, f"it has two members called {info.name!r}. Give each sample its own id.")
            if not info.isreg() or info.issparse():
                raise BadFileError(
                    source.uri,
                    f"its member {info.name!r} is a link or a special file, which is never followed. "
                    "Write it again, as with `tar --dereference --hard-dereference`.",
                )
            held[suffix] = Member(source, info.offset_data, info.size)
    return by_id


class _Headers(library_io.SourceFile):
    """tarfile reads only headers from it, and would believe any size that one claims."""

    def read(self, size: int = -1) -> bytes:
        if not 0 <= size <= limits.TAR_HEADER_BYTES:
            raise limits.exceeded(self._source.uri, f"a member's header has {size:,} bytes", limits.TAR_HEADER_BYTES)
        return bytes(super().read(size))


def _members(source: Source) -> Iterator[tuple[str, str, tarfile.TarInfo]]:
    """Each member with its sample's id, and its suffix, whose extension is in lower case."""
    end = 0
    with (
        library_io.blaming(source.uri, "a tar header"),
        tarfile.TarFile(fileobj=_Headers(library_io.prepared(source))) as archive,
    ):
        for count, info in enumerate(archive):
            limits.check_entry(source.uri, info.name, count)
            if info.size < 0 or archive.offset <= end:
                raise tarfile.ReadError("a negative size")
            end = archive.offset
            archive.pax_headers = {}  # tarfile would copy the global ones for each member.
            if end > source.size:
                raise source.truncated(end)
            if not info.isdir() and (name := _MEMBER.fullmatch(info.name)):
                stem, dot, extension = name[2].rpartition(".")
                yield name[1], stem + dot + extension.lower(), info
    _check_end(source, end)


def _check_end(source: Source, end: int) -> None:
    """tarfile takes a damaged header, or the lack of one, for the end of the archive."""
    rest = bytes(source.read(end, min(source.size - end, _MOST_PADDING + 1)))
    if len(rest) < tarfile.BLOCKSIZE:
        raise source.truncated(end + 2 * tarfile.BLOCKSIZE)
    if any(rest[: tarfile.BLOCKSIZE]):
        raise BadFileError(source.uri, f"damaged: there is no tar header at byte {end:,}. Copy or write it again.")
    if rest.strip(b"\0"):
        raise limits.joined(source.uri, "tar archives")
    if len(rest) > _MOST_PADDING:
        raise BadFileError(source.uri, "half-downloaded: it ends with a long run of zeros. Copy it again.", "truncated")


class Shard(TensorFile):
    splittable = False

    def __init__(self, source: Source, open_member: Open) -> None:
        self.uri, self._samples = source.uri, samples(source)
        self.inflation = limits.Inflation(source.uri, source.size)
        self._decoder = _Decoder(open_member, self.inflation)

    @cached_property
    def _entries(self) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for sample, members in self._samples.items():
            for field, value in self._decoder.fields(members).items():
                limits.check_entry(self.uri, field, len(entries))
                entries[f"{sample}/{field}"] = value
        return entries

    @cached_property
    def keys(self) -> Keys:  # type: ignore[override]
        return Keys(self._entries)

    def get(self, key: str) -> Any:
        value = self._entries[key]
        return _text(value) if isinstance(value, Member) else value

    def verify(self) -> None:
        for value in self._entries.values():
            if isinstance(value, _Inner):
                value.verify()


def first_entries(source: Source, open_member: Open) -> list[tuple[str, Any]] | None:
    """What a shard's first samples hold, each under `*/FIELD`. It is None for any other file.

    This reads only the start. Reading the whole shard finds what is wrong with it.
    """
    lead = bytes(source.read(0, min(source.size, LEAD_BYTES)))
    is_gzipped = gzipped.recognizes(lead)
    if not recognizes(gzipped.lead_of(source, LEAD_BYTES) if is_gzipped else lead):
        return None
    first = _first_samples(gzipped.start_of(source, _FIRST_BYTES) if is_gzipped else library_io.reading_ahead(source))
    first = first or list(itertools.islice(samples(source).values(), _FIRST_SAMPLES))
    decoder = _Decoder(open_member, limits.Inflation(source.uri, source.size))
    return [(f"*/{field}", value) for members in first for field, value in decoder.fields(members).items()]


def _first_samples(source: Source) -> list[dict[str, Member]]:
    first = []
    with suppress(BadFileError):
        for _, group in itertools.islice(itertools.groupby(_members(source), lambda own: own[0]), _FIRST_SAMPLES):
            first.append({suffix: Member(source, info.offset_data, info.size) for _, suffix, info in group})
    return first


class _Decoder:
    """Turns members into fields. A damaged one becomes an `Unread`, so that it costs its sample and not the shard."""

    def __init__(self, open_member: Open, inflation: limits.Inflation) -> None:
        self._open, self._inflation = lru_cache(maxsize=1)(open_member), inflation

    def fields(self, members: dict[str, Member]) -> dict[str, Any]:
        """Text stays a `Member`. Of two members that would have one name, the later keeps its whole suffix."""
        fields: dict[str, Any] = {}
        for suffix in sorted(members, key=lambda suffix: (not _ARRAYS.fullmatch(suffix), suffix)):
            for name, value in self._decoded(suffix, members[suffix]).items():
                if isinstance(value, _Inner):
                    self._inflation.add(value.nbytes)
                fields[unused_name(suffix, fields) if name in fields else name] = value
        return fields

    def _decoded(self, suffix: str, member: Member) -> dict[str, Any]:
        stem, _, extension = suffix.rpartition(".")
        if arrays := _ARRAYS.fullmatch(suffix):
            stem, name = arrays[1], arrays[1] or arrays[2]
            try:
                entries = self._arrays(suffix, member)
            except BadFileError as error:
                entries = {BARE: Unread(f"a member that cannot be read ({error.reason})", holds_numbers=True)}
            if BARE in entries or (stem and len(entries) == 1):
                return {name: entries.popitem()[1]}
            return {f"{stem}/{key}" if stem else key: value for key, value in entries.items()}
        if extension in _NUMBERS and member.size < 32:
            with suppress(ValueError, OverflowError):
                return {stem or extension: Tensor.of(member.uri, np.array(int(str(_text(member))), np.int64))}
        if extension in _NUMBERS or extension in _TEXTS:
            return {stem or extension: member}
        if extension in ("ten", "tb", "h5", "hdf5", "parquet"):
            return {suffix: Unread("a format that is not read within a shard, unlike .npy", holds_numbers=True)}
        return {suffix: BYTES}

    def _arrays(self, suffix: str, member: Member) -> dict[str, Any]:
        if suffix.endswith("npy") and member.size > len(npy.MAGIC):
            array = npy.read(member.shard, member.start, member.start + member.size)
            if isinstance(array, Tensor):
                return {BARE: array}
        file = self._open(member)
        if isinstance(file, Shard) or file.is_table:
            return {BARE: Unread("a table or another tar archive", holds_numbers=True)}
        return {
            key: _Inner(partial(self._open, member), key, value) if isinstance(value, LazyArray) else value
            for key, value in file.entries().items()
        }


class _Inner(LazyArray):
    """An array in a member that is a file of its own. That is opened again for each use, as it may have to be inflated.

    Otherwise all of a shard's arrays would be in memory together.
    """

    def __init__(self, open_member: Callable[[], TensorFile], key: str, array: LazyArray) -> None:
        self._open, self._key, self._uri, self._dtype, self.shape = (
            open_member,
            key,
            array.uri,
            array.dtype,
            array.shape,
        )

    @property
    def uri(self) -> str:
        return self._uri

    @property
    def dtype(self) -> DType:
        return self._dtype

    def read(self, box: Box | None = None) -> Array:
        array: LazyArray = self._open().get(self._key)
        return array.read(box)

    def verify(self) -> None:
        self._open().get(self._key).verify()


def _text(member: Member) -> str | Unread:
    if member.size > limits.LINE_BYTES:
        return Unread(f"text of {member.size:,} bytes, over the limit of {limits.LINE_BYTES:,}")
    try:
        return str(member.read(0, member.size), "utf-8-sig").replace("\r\n", "\n").rstrip("\n")
    except UnicodeDecodeError:
        return Unread("text that is not UTF-8")
