"""What a file's headers say of it, and whether that fits a part of a schema."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from tensormill.dataset.schema import ANY, OTHER, Field, Part, Shape, fits, shown
from tensormill.errors import Code
from tensormill.formats import dtypes, opening, webdataset
from tensormill.formats.container import BARE, Cells, TensorFile, listed
from tensormill.formats.dtypes import DType
from tensormill.formats.lazy import LazyArray
from tensormill.storage import Source


class Header(NamedTuple):
    """One entry of a file. A bare tensor's name is empty."""

    name: str
    dtype: str
    shape: Shape
    """A ragged column has ANY where its rows differ."""
    counts_rows: bool = False
    """Whether the format says that the first axis counts rows, as a table's does."""


Signature = tuple[Header, ...]


class Fault(NamedTuple):
    code: Code
    reason: str
    entry: str = ""
    """The id of the sample within the file, if the fault concerns one."""


def of(file: TensorFile) -> Signature:
    return of_entries({BARE: file.tensor()} if file.keys is None else file.entries())


def preview(source: Source) -> Signature:
    """As `of`, but of a shard only the first samples are read, and each has `*` for its id."""
    entries = webdataset.first_entries(source, opening.open_file)
    return of(opening.open_file(source)) if entries is None else _named(tuple([_plain(*entry) for entry in entries]))


def of_entries(entries: Mapping[str, object]) -> Signature:
    return _named(tuple([_plain(name, value) for name, value in entries.items()]))


def _plain(name: str, value: object) -> tuple[str, DType | None, Shape, bool]:
    if isinstance(value, LazyArray):
        return name, value.dtype, value.shape, value.counts_rows
    if isinstance(value, Cells):
        return name, value.dtype, (value.rows, *value.shape), True
    return name, None, (), False


@lru_cache(maxsize=64)
def _named(headers: tuple[tuple[str, DType | None, Shape, bool], ...]) -> Signature:
    """Most files are like one just before them, and plain tuples cost far less to make."""
    named = [
        Header(name, dtypes.name_of(dtype), shape, counts_rows)
        if dtype is not None and dtypes.is_numeric(dtype)
        else Header(name, OTHER, ())
        for name, dtype, shape, counts_rows in headers
    ]
    return tuple(sorted(named))


class Match(NamedTuple):
    """An entry of a file, as one of the schema's fields."""

    field: Field
    key: str
    entry: str
    """What the `*` in the field's key stands for. It is empty if there is none."""

    def is_among(self, chosen: Mapping[str, str]) -> bool:
        """`chosen` has the names of fields, each with a glob that narrows its entries, or with nothing."""
        glob = chosen.get(self.field.name)
        return glob is not None and (not glob or self.key == BARE or fnmatch.fnmatchcase(self.key, glob))


class Matching(NamedTuple):
    matches: list[Match]
    others: list[str]
    """The entries that are no field."""
    faults: list[Fault]
    """The required fields that are missing."""


class FieldFinder:
    """Finds a part's fields among a file's entries, in time that grows with their sum and not their product."""

    def __init__(self, part: Part) -> None:
        self.part = part
        self._exact = {field.key: field for field in part.fields}
        wild = [field for field in part.fields if "*" in field.key]
        self._wild = [(_key_pattern(field.key), field) for field in sorted(wild, key=lambda field: -len(field.key))]
        self.match = lru_cache(maxsize=16)(self._match)

    def _match(self, keys: tuple[str, ...]) -> Matching:
        """A bare tensor's keys are `(BARE,)`."""
        fields = self.part.fields
        if keys == (BARE,) and fields and BARE not in self._exact:
            if self.part.may_be_bare:
                return Matching([Match(fields[0], BARE, "")], [], [])
            reason = f"it is a bare tensor, but the other files have {listed([field.key for field in fields])}."
            return Matching([], [], [Fault("missing-key", reason)])
        if len(keys) == len(fields) == 1 and fields[0].key == BARE:  # A bare tensor goes with any name.
            return Matching([Match(fields[0], keys[0], "")], [], [])
        matches, others = [], []
        for key in keys:
            if match := self._field_of(key):
                matches.append(match)
            else:
                others.append(key)
        return Matching(matches, others, list(self._missing(matches, keys)))

    def _field_of(self, key: str) -> Match | None:
        if key in self._exact:
            return Match(self._exact[key], key, "")
        for pattern, field in self._wild:
            if found := pattern.fullmatch(key):
                return Match(field, key, "/".join(found.groups()))
        return None

    def _missing(self, matches: Sequence[Match], keys: Sequence[str]) -> Iterator[Fault]:
        present = {match.field.name for match in matches}
        required = [field for field in self.part.fields if not field.optional]
        if absent := [field.key for field in required if field.name not in present]:
            lack = "it is no bare tensor" if absent == [BARE] else f"it has no key {listed(absent)}"
            yield Fault("missing-key", f"{lack}. Its keys: {listed(keys)}.")
        by_entry = defaultdict(set)
        for match in matches:
            if match.entry:
                by_entry[_family(match.field.key), match.entry].add(match.field.name)
        # Fields whose `*` never stands for the same thing, as in `mask_left` and `latents_64x96`, are unrelated.
        related = {name for held in by_entry.values() if len(held) > 1 for name in held}
        of_family = defaultdict(list)
        for field in required:
            if field.name in related:
                of_family[_family(field.key)].append(field)
        for (family, entry), held in by_entry.items():
            absent = [field.key for field in of_family[family] if field.name not in held]
            if absent and not held.isdisjoint(related):
                yield Fault("missing-key", f"it has no key {listed(absent)} for {entry!r}.", entry)


def _family(key: str) -> str:
    """The group that repeats, such as `data/demo_`. It is empty where the `*` is in the array's own name."""
    before, group, _ = key.rpartition("*/")
    return before + group


def _key_pattern(key: str) -> re.Pattern[str]:
    pieces = [fnmatch.translate(piece).removesuffix(r"\Z").removesuffix(r"\z") for piece in key.split("*")]
    return re.compile("(.*)".join(pieces), re.DOTALL)


def misfit(field: Field, header: Header) -> Fault | None:
    """How an entry departs from its field."""
    what = repr(header.name) if header.name else "its tensor"
    if header.dtype == OTHER:
        if OTHER in field.dtypes or field.raw or (not field.dtypes and field.shape is None):
            return None
        return Fault("wrong-dtype", f"{what} is not a numeric array.")
    if field.shape is not None and not fits(header.shape, field.shape):
        is_ragged = ANY in header.shape
        found = f"rows of varying length, {shown(header.shape)}" if is_ragged else f"the shape {shown(header.shape)}"
        return Fault("wrong-shape", f"{what} has {found}, not {shown(field.shape)}.")
    if field.dtypes and header.dtype not in field.dtypes:
        return Fault("wrong-dtype", f"{what} is {header.dtype}, not {' or '.join(field.dtypes)}.")
    return None


def faults(finder: FieldFinder, signature: Signature) -> list[Fault]:
    """All the ways in which a file departs from a part."""
    headers = {header.name: header for header in signature}
    matching = finder.match(tuple(headers))
    misfits = ((misfit(field, headers[key]), entry) for field, key, entry in matching.matches)
    return [*matching.faults, *(fault._replace(entry=entry) for fault, entry in misfits if fault)]


def best_part(finders: Sequence[FieldFinder], candidates: Sequence[int], signature: Signature) -> int:
    """Of several parts whose templates match a file, the one that it fits, or else shares most fields with."""
    keys = tuple(header.name for header in signature)

    def distance(position: int) -> tuple[bool, int, int]:
        count = len(faults(finders[position], signature))
        return count > 0, -len(finders[position].match(keys).matches), count

    return min(candidates, key=distance)
