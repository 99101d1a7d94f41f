"""COIL's encoder output: numbered splits, each with document vectors and token vectors grouped by token."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tensormill import storage
from tensormill.dataset import listing
from tensormill.dataset.layouts import document_ids
from tensormill.errors import BadFileError, Code
from tensormill.formats import limits, opening
from tensormill.formats.dtypes import Array, DType, is_float, name_of
from tensormill.formats.pickles import numpy_arrays, parser
from tensormill.formats.tensor import Tensor
from tensormill.storage import Entry

FILES = ("cls_reps.npy", "cls_pids.npy", "tok_reps.npy", "tok_pids.npy", "offsets.pkl")
SPLIT_NAME = re.compile(r"split[-_]?(\d{1,6})", re.ASCII)
_ALLOWED = re.compile(
    r"collections\.(defaultdict|OrderedDict)|(builtins|__builtin__)\.(list|tuple|int|long|dict)|_codecs\.encode"
    r"|numpy\.dtype|numpy\._?core\.multiarray\.scalar"
)
_TELLING = ("offsets.pkl", "tok_reps.npy")
_AGAIN = "Encode this split again."


class Offsets(NamedTuple):
    """Each token's postings, in the order of the rows."""

    tokens: Array
    starts: Array
    counts: Array


def is_split(folder: str) -> bool:
    """Whether this is a split or a query folder. A flat shard has a tok_reps.npy too, but tensormill wrote that."""
    try:
        if not any(storage.at(folder).stat(f"{folder}/{name}") for name in _TELLING):
            return False
    except PermissionError:
        return False
    tree = listing.Top(folder)
    theirs = [entry.uri for entry in tree.entries if entry.uri not in tree.written.files]
    return any(storage.basename(uri) in _TELLING for uri in theirs)


def holds_splits(root: str) -> bool:
    return any(_numbered(folder) for folder in (root, *(f"{root}/{name}" for name in listing.glance(root)[1])))


def find_splits(root: str) -> tuple[list[str], list[BadFileError]]:
    """The split folders in numeric order, under `root` or under its one subfolder that has any."""
    storage.require_folder(root)
    folders = [f"{root}/{name}" for name in listing.subfolders(root)]
    found = _numbered(root)
    if not found:
        below = list(filter(None, map(_numbered, folders)))
        found = below[0] if len(below) == 1 else []
    if not found:
        return [], list(filter(None, map(listing.denial, folders)))
    problems, expected = [], 0
    for number, uri in found:
        if number < expected:
            problems.append(BadFileError(uri, "another folder has the same split number. Remove one.", "missing-file"))
        elif number > expected:
            reason = f"this split is missing, though {storage.basename(uri)} exists. Did its encoding job finish?"
            problems.append(BadFileError(f"{storage.parent(uri)}/split{expected:02d}", reason, "missing-file"))
        expected = number + 1
    return [uri for _, uri in found], problems


def _numbered(uri: str) -> list[tuple[int, str]]:
    """A broken link counts as a split, so that its files are reported as missing."""
    entries, names = listing.glance(uri)
    names += [storage.basename(entry.uri) for entry in entries if entry.fault in ("broken-link", "denied-folder")]
    return sorted((int(match[1]), f"{uri}/{name}") for name in names if (match := SPLIT_NAME.fullmatch(name)))


def list_split(folder: str) -> list[Entry]:
    """The five files, in the order of `FILES`."""
    present = {storage.basename(entry.uri).lower(): entry for entry in listing.children(folder)[0]}
    for name in FILES:
        if name not in present:
            raise BadFileError(f"{folder}/{name}", f"this file is missing. {_AGAIN}", "missing-file")
    return [present[name] for name in FILES]


class Split:
    """A split or a query folder whose headers agree. Its methods check the rest."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = list(entries)
        self.cls_reps, self.cls_pids = _open_pair(*entries[0:2])
        self.tok_reps, self.tok_pids = _open_pair(*entries[2:4])

    @cached_property
    def ids(self) -> Array:
        """As int64, or as uint64 if one needs it."""
        return document_ids.widened(self.cls_pids.read())

    def offsets(self) -> Offsets:
        uri, rows = self.entries[4].uri, self.tok_reps.shape[0]
        table = _read_offsets(self.entries[4])
        tokens, starts, counts = table[np.lexsort((table[:, 2], table[:, 1]))].T
        if (np.diff(np.sort(tokens)) == 0).any():
            raise BadFileError(uri, f"it lists a token twice. {_AGAIN}", "bad-offsets")
        outside = (starts < 0) | (counts < 0) | (starts > rows) | (counts > rows - starts)
        if outside.any():
            at = outside.argmax()
            reason = f"token {tokens[at]} has {counts[at]:,} postings from row {starts[at]:,}"
            raise BadFileError(uri, f"{reason}, but tok_reps.npy has {rows:,} rows. {_AGAIN}", "bad-offsets")
        used = Offsets(tokens[counts > 0], starts[counts > 0], counts[counts > 0])
        expected, found = np.append(0, used.starts + used.counts), np.append(used.starts, rows)
        if (expected != found).any():
            at = (expected != found).argmax()
            owner = "no token" if found[at] > expected[at] else "two tokens"
            reason = f"row {min(found[at], expected[at]):,} of tok_reps.npy belongs to {owner}. {_AGAIN}"
            raise BadFileError(uri, reason, "bad-offsets")
        return used

    def check_postings(self) -> None:
        """Check the offsets, and that every posting belongs to one of the documents."""
        self.offsets()
        for _ in self.posting_rows():
            pass

    def unknown_document(self, document: int) -> BadFileError:
        reason = f"a posting belongs to document {document}, which is not in this split's cls_pids.npy. {_AGAIN}"
        return BadFileError(self.entries[3].uri, reason, "unknown-document")

    def posting_ids(self, dtype: DType) -> Iterator[Array]:
        """Each posting's document id, in blocks. `dtype` is int64 or uint64, and must hold this split's `ids`."""
        for block in self.tok_pids.blocks():
            misfit = document_ids.first_misfit(block, dtype)
            if misfit is not None:
                raise self.unknown_document(misfit)
            yield block.astype(dtype, copy=False)

    def posting_rows(self) -> Iterator[Array]:
        """Each posting's document as a row of `cls_reps`, in blocks."""
        lookup = document_ids.Documents(self.ids)
        for block in self.posting_ids(self.ids.dtype):
            rows = lookup.rows(block)
            if rows.min() < 0:
                raise self.unknown_document(block[rows.argmin()])
            yield rows


class Outline(NamedTuple):
    """What is needed of a split to compare it with the others, without keeping its files open."""

    entries: list[Entry]
    ids: Array
    postings: int
    kinds: tuple[tuple[str, int], ...]
    """The dtype and width of the document vectors, then of the token vectors."""

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Outline":
        split = Split(entries)
        kinds = tuple((name_of(reps.dtype), reps.shape[1]) for reps in (split.cls_reps, split.tok_reps))
        return cls(split.entries, split.ids, split.tok_reps.shape[0], kinds)


def outline_all(folders: Sequence[str]) -> tuple[list[Outline], list[BadFileError]]:
    """The splits that open, and what is wrong within and between them."""
    outlines, problems = [], []
    for _, get in storage.ahead(lambda folder: Outline.of(list_split(folder)), folders, lambda _: 1 / 16):
        try:
            outlines.append(get())
        except BadFileError as error:
            problems.append(error)
    if outlines:
        usual = tuple(Counter(outline.kinds[side] for outline in outlines).most_common(1)[0][0] for side in (0, 1))
        problems += [problem for outline in outlines for problem in unlike(outline, usual, "the other splits'")]
        problems += list(_ids_of_no_one_type(outlines)) or _repeated_ids(outlines)
    return outlines, problems


def unlike(outline: Outline, usual: Sequence[Sequence[Any]], whose: str) -> Iterator[BadFileError]:
    for entry, (dtype, width), (usual_dtype, usual_width) in zip(
        outline.entries[::2], outline.kinds, usual, strict=False
    ):
        if (dtype, width) != (usual_dtype, usual_width):
            reason = f"its vectors are {dtype}, {width:,} wide, but {whose} are {usual_dtype}, {usual_width:,} wide."
            code: Code = "wrong-dtype" if width == usual_width else "wrong-shape"
            yield BadFileError(entry.uri, f"{reason} Use one model and one precision.", code)


def _ids_of_no_one_type(outlines: Sequence[Outline]) -> Iterator[BadFileError]:
    negative = next((outline for outline in outlines if outline.ids.min(initial=0) < 0), None)
    for outline in outlines:
        if negative and outline.ids.dtype == document_ids.UINT64:
            reason = (
                f"it holds the id {outline.ids.max()}, and {negative.entries[1].uri} holds {negative.ids.min()}. "
                "No integer type holds both. Give every split's ids the same type."
            )
            yield BadFileError(outline.entries[1].uri, reason, "id-too-large")


def _repeated_ids(outlines: Sequence[Outline]) -> Iterator[BadFileError]:
    dtype = document_ids.common_type(outline.ids for outline in outlines)
    ids = np.concatenate([outline.ids.astype(dtype, copy=False) for outline in outlines])
    order = np.argsort(ids, kind="stable")
    repeats = np.flatnonzero(np.diff(ids[order]) == 0)
    ends = np.cumsum([len(outline.ids) for outline in outlines])
    first, again = (np.searchsorted(ends, order[repeats + step], side="right") for step in (0, 1))
    for split, at in zip(*np.unique(again, return_index=True), strict=True):
        document, earlier = ids[order[repeats[at]]], outlines[first[at]].entries[1].uri
        reason = f"document id {document} is repeated: it is already in {earlier}."
        yield BadFileError(outlines[split].entries[1].uri, f"{reason} Ids must be unique.", "repeated-id")


def _open_pair(vectors: Entry, ids: Entry) -> tuple[Tensor, Tensor]:
    reps, pids = opening.open_tensor(vectors), opening.open_tensor(ids)
    if len(reps.shape) != 2 or not reps.shape[1]:
        raise BadFileError(vectors.uri, f"its shape is {list(reps.shape)}, not [vectors, width].", "wrong-shape")
    if reps.shape[1] > limits.WIDTH:
        raise limits.exceeded(vectors.uri, f"its width is {reps.shape[1]:,}", limits.WIDTH)
    if not is_float(reps.dtype) or reps.dtype.itemsize not in (2, 4, 8):
        raise BadFileError(vectors.uri, f"it holds {name_of(reps.dtype)}, but vectors are floats.", "wrong-dtype")
    if pids.dtype.kind not in "iu":
        raise BadFileError(ids.uri, f"it holds {name_of(pids.dtype)}, but ids are integers.", "wrong-dtype")
    if pids.shape != reps.shape[:1]:
        reason = f"its shape is {list(pids.shape)}, but {storage.basename(vectors.uri)} has {reps.shape[0]:,} rows."
        raise BadFileError(ids.uri, f"{reason} {_AGAIN}", "wrong-shape")
    return reps, pids


def _read_offsets(entry: Entry) -> Array:
    """Rows of token, start and count."""
    if entry.size > limits.HEADER_BYTES:
        raise limits.exceeded(entry.uri, f"it has {entry.size:,} bytes", limits.HEADER_BYTES)
    data = storage.at(entry.uri).fetch(entry)
    opening.check_placeholder(entry.uri, data[:64])
    plain = parser.pairs_by_integer(data)
    if plain is None:
        return _parse_offsets(entry, data)
    spans = np.fromiter(itertools.chain.from_iterable(plain.values()), np.int64).reshape(-1, 2)
    return np.column_stack([np.fromiter(plain, np.int64), spans])


def _parse_offsets(entry: Entry, data: bytes) -> Array:
    parsed = parser.parse_whole(entry.uri, data)
    refused = sorted(name for name in parsed.names if not _ALLOWED.fullmatch(name))
    if refused:
        reason = f"refused: it asks for {refused[0]!r}, but may hold only a dict of integers. Nothing was run."
        raise BadFileError(entry.uri, reason, "unsafe-pickle")
    try:
        items = parser.as_dict(parsed.value).items()  # type: ignore[union-attr]
        stored = [number for token, (start, count) in items for number in (token, start, count)]
        numbers = [number if type(number) is int else numpy_arrays.integer_of(number) for number in stored]
        if 2**63 <= max(numbers, default=0) < 2**64:
            reason = f"it holds {max(numbers)}, but an index stores token ids as int64. Use ids below 2^63."
            raise BadFileError(entry.uri, reason, "id-too-large")
        return np.array(numbers, np.int64).reshape(-1, 3)
    except BadFileError:
        raise
    except (AttributeError, TypeError, ValueError, OverflowError):
        reason = f"it is not a dict from token id to (start, count), all integers. {_AGAIN}"
        raise BadFileError(entry.uri, reason, "bad-offsets") from None
