"""Reads every value of one unit, and notes what is wrong with each file by itself."""

import fnmatch
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import xxhash

from tensormill import storage
from tensormill.dataset import classes, signature, written
from tensormill.dataset.layouts import coil, lerobot
from tensormill.dataset.layouts.lerobot import Episode
from tensormill.dataset.reader import cells_of
from tensormill.dataset.schema import ANY, OTHER, Shape
from tensormill.dataset.signature import Header
from tensormill.engine.results import ResultWriter
from tensormill.errors import BadFileError
from tensormill.formats import dtypes, opening, values
from tensormill.formats.container import BARE, Cells, TensorFile, Unread
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import BLOCK_BYTES, LazyArray
from tensormill.steps.validation import measures, saved
from tensormill.steps.validation.model import (
    PROBLEMS,
    REUSED,
    Output,
    Postings,
    RowRange,
    Samples,
    Utterances,
    ValidateJob,
    ValidateTask,
    class_parent,
    class_root,
    main_fields,
)
from tensormill.steps.validation.problems import Problem
from tensormill.steps.validation.saved import NO_HASH, Batch, Checked, Flaw, Scanned
from tensormill.storage import Entry

_NAMED_ENTRIES = 5
_WAITING = 1024


def work(task: ValidateTask) -> None:
    part = task.unit.part
    with task.saving() as result:
        if isinstance(part, Samples):
            _scan_samples(task, part, result)
            return
        known = saved.known_part(task.job, task.unit)
        scanned = known or _scan_part(part)
        result.save(PROBLEMS, scanned.problems)
        scanned.put(result)
        result.save(REUSED, int(known is not None))


def _scan_part(part: RowRange | Utterances | Postings | Output) -> Scanned:
    try:
        if isinstance(part, Utterances):
            return _scan_utterances(part)
        if isinstance(part, RowRange):
            check_rows(part.file, part.start, part.stop)
        elif isinstance(part, Postings):
            coil.Split(part.files).check_postings()
        elif part.shard:
            part.shard.check(part.file)
        else:
            written.check_digest(part.file, part.digest)
    except BadFileError as error:
        count = len(part.lengths) if isinstance(part, Utterances) else 0
        return Scanned([Problem.of(error)], np.full((count, 2), NO_HASH, np.uint64))
    return Scanned([])


def _scan_utterances(part: Utterances) -> Scanned:
    """Blank utterances get no hash, since they are equal without being copies."""
    array = opening.open_tensor(part.file)
    step, is_float = max(1, BLOCK_BYTES // (array.shape[1] * array.dtype.itemsize)), dtypes.is_float(array.dtype)
    edges = list(itertools.accumulate(part.lengths, initial=part.first_row))
    problems, hashes, measured = [], np.full((len(part.lengths), 2), NO_HASH, np.uint64), measures.Queue()
    block_start = block_stop = 0
    for number, (row, stop) in enumerate(itertools.pairwise(edges), part.first):
        digest, piece_values, pieces = xxhash.xxh3_128(), set(), []
        try:
            while row < stop:
                if row >= block_stop:
                    block_start, block_stop = row, min(row + step, edges[-1])
                    block = array.rows(block_start, block_stop)
                rows = block[row - block_start : stop - block_start]
                values.check_finite(array.uri, rows, [row])
                flat = rows.ravel()
                digest.update(flat.view(np.uint8).data)
                piece_values.add(_only_value(flat))
                pieces.append(measures.piece_of(rows, flat, is_float=is_float, is_series=True))
                row = min(stop, block_stop)
        except BadFileError as error:
            if error.code != "non-finite":
                raise
            problems.append(Problem.of(error)._replace(within=str(number)))
            continue
        if None in piece_values or len(piece_values) > 1:
            hashes[number - part.first] = divmod(digest.intdigest(), 1 << 64)
        if pieces:
            measured.add(0, number, pieces)
    return Scanned(problems, hashes, measured.take())


def check_rows(entry: Entry, start: int, stop: int) -> None:
    """Refuse NaN and Inf in a range of a matrix's rows."""
    array = opening.open_tensor(entry)
    step = max(1, BLOCK_BYTES // (array.shape[1] * array.dtype.itemsize))
    for first in range(start, stop, step):
        values.check_finite(array.uri, array.rows(first, min(first + step, stop)), [first])


def _scan_samples(task: ValidateTask, part: Samples, result: ResultWriter) -> None:
    scanner = Scanner(task.job)
    files = saved.Files(task.job, part, scanner.reading)
    known = files.known()
    fresh = scanner.check_each([entry for position, entry in enumerate(part.files) if position not in known])
    files.save(result, Batch.of(known.get(position) or next(fresh) for position in range(len(part.files))))
    result.save(REUSED, len(known))


class Scanner:
    """Of the schema, it heeds only the entries that --key chose, and the columns that hold tensors as bytes."""

    def __init__(self, job: ValidateJob) -> None:
        self._reader = reader = job.plan.reader
        self._raw = {field.key: field for field in reader.schema.fields if field.raw}
        chosen = [field for field in reader.schema.fields if field.name in reader.chosen]
        self._keys = {field.key for field in chosen if "*" not in field.key}
        self._globs = [reader.chosen[field.name] or field.key for field in chosen if "*" in field.key]
        self._has_classes = job.plan.layout == "classes"
        self._checks_paths = self._has_classes and job.settings.strict
        raw = sorted((key, field.raw) for key, field in self._raw.items())
        roots = reader.roots if self._checks_paths else None
        self._sample, main = reader.schema.sample, main_fields(reader.schema)
        self._batched = sorted(own.key for own in reader.schema.fields if own.name in main and self._sample == "row")
        """The keys of the arrays whose rows are compared."""
        self._queue = measures.Queue()
        is_cut = self._sample in ("row", "episode") and self._sample
        options = ascii((raw, sorted(self._keys), sorted(self._globs), self._has_classes, roots, is_cut, self._batched))
        self._options = xxhash.xxh3_64_hexdigest(options.encode())

    def reading(self, uri: str) -> str:
        """Text that stands for all that changes what a file shows, apart from the file."""
        lists = self._reader.episode_lists
        return f"{self._options}{lerobot.listed_episodes(lists, uri)}" if lists else self._options

    def check_each(self, entries: Sequence[Entry]) -> Iterator[Checked]:
        """A file waits for the next few hundred, since their measures are worked out together."""
        waiting = []
        for position, (_, open_source) in enumerate(storage.open_each(entries), 1):
            start = self._queue.count
            try:
                checked = self._check(opening.open_file(open_source()))
                waiting.append((checked, start, self._queue.count))
            except BadFileError as error:
                waiting.append((Checked(None, [Flaw(error.code, error.reason)]), 0, 0))
            if len(waiting) + self._queue.count > _WAITING or position == len(entries):
                measured, size = self._queue.take().tobytes(), measures.MEASURE.itemsize
                for (description, flaws, number, label, rows), start, stop in waiting:
                    yield Checked(description, flaws, number, label, measured[start * size : stop * size] + rows)
                waiting = []

    def _check(self, file: TensorFile) -> Checked:
        """Its measures are only those of odd rows. The others are in the queue."""
        entries: dict[str, Any] = {BARE: file.tensor()} if file.keys is None else file.entries()
        for key, field in self._raw.items():
            if key in entries and self._is_chosen(key):
                entries[key] = cells_of(file, field, key)
        headers = signature.of_entries(entries)
        file.verify()
        contents = _Contents(file.uri)
        episodes = self._episodes(file.uri) if self._sample == "episode" else ()
        odd_rows, chooses = b"", bool(self._reader.chosen)
        for position, header in enumerate(headers):
            entry = entries[header.name]
            if chooses and not self._is_chosen(header.name):
                if header.dtype != OTHER and isinstance(entry, LazyArray) and not entry.read_verifies:
                    contents.add(header, entry, None, is_compared=False)  # Decoding other columns is what a key saves.
            elif header.dtype == OTHER:
                if not (isinstance(entry, LazyArray) and entry.dtype.kind in "SUmM"):  # Text and times hide no NaN.
                    contents.unread[header.name] = entry
            elif header.shape:
                meter = self._meter(position, header, entry, episodes)
                if contents.add(header, entry, meter) and meter:
                    odd_rows += meter.finish(self._queue)
            elif "float" in header.dtype:
                contents.add(header, entry, None)
        flaws = list(contents.flaws)
        if contents.unread:
            flaws += itertools.islice(_unread_numbers(file, contents.unread), _NAMED_ENTRIES)
        if contents.shapes:
            headers = tuple(header._replace(shape=contents.shapes.get(header.name, header.shape)) for header in headers)
        if self._reader.episode_lists:
            flaws += self._wrong_episodes(file, headers)
        if self._checks_paths:
            flaws += self._wrong_path(file)
        label = classes.as_label(entries.get("label")) if self._has_classes else None
        return Checked(saved.encode(headers, tuple(contents.constants)), flaws, contents.hash(), label, odd_rows)

    def _episodes(self, uri: str) -> Sequence[Episode]:
        """Those of a file that has several."""
        episodes = lerobot.listed_episodes(self._reader.episode_lists, uri)
        return episodes if len(episodes) > 1 else ()

    def _meter(self, position: int, header: Header, entry: Any, episodes: Sequence[Episode]) -> measures.Meter | None:
        is_float = "float" in header.dtype
        is_series = self._sample != "row" and not isinstance(entry, Cells)
        if not is_float and not (is_series and math.prod(header.shape[1:]) == 1):
            return None
        if episodes:
            return measures.EpisodeMeter(position, is_float, episodes) if is_series else None
        is_batch = self._batched and any(fnmatch.fnmatchcase(header.name, key or "*") for key in self._batched)
        if is_batch and isinstance(entry, LazyArray) and measures.RowMeter.suits(entry):
            return measures.RowMeter(position, entry, saved.most_rows(header.shape))
        return measures.Meter(position, is_float, is_series)

    def _is_chosen(self, key: str) -> bool:
        if not self._reader.chosen or key == BARE or key in self._keys:
            return True
        return any(fnmatch.fnmatchcase(key, glob) for glob in self._globs)

    def _wrong_episodes(self, file: TensorFile, headers: Sequence[Header]) -> list[Flaw]:
        episodes = lerobot.listed_episodes(self._reader.episode_lists, file.uri)
        rows = next((header.shape[0] for header in headers if header.shape), None)
        try:
            if episodes and rows is not None:
                lerobot.check_rows(file, rows, episodes)
        except BadFileError as error:
            return [Flaw(error.code, error.reason)]
        return []

    def _wrong_path(self, file: TensorFile) -> list[Flaw]:
        place = self._reader.place(file.uri)
        try:
            if place and place.class_name:
                classes.check_destination(file, class_root(class_parent(file.uri, place), place))
        except BadFileError as error:
            return [Flaw(error.code, error.reason)]
        return []


def _unread_numbers(file: TensorFile, entries: dict[str, Any]) -> Iterator[Flaw]:
    reasons = None
    for key, entry in entries.items():
        holds_numbers = isinstance(entry, Unread) and entry.holds_numbers
        if isinstance(entry, float) and math.isnan(entry):
            yield Flaw("nan-number", f"its number {key!r} is NaN.", key)
        elif holds_numbers or isinstance(entry, LazyArray):
            reasons = reasons or file.unread()
            yield Flaw("unread-field", f"{key!r} was not checked: it holds {reasons[key].reason}.", key)


class _Contents:
    """What the values of one file's arrays show."""

    def __init__(self, uri: str) -> None:
        self._uri = uri
        self.flaws: list[Flaw] = []
        self.constants: list[tuple[str, float]] = []
        self.unread: dict[str, Any] = {}
        """The entries that are no arrays."""
        self.shapes: dict[str, Shape] = {}
        """Of the ragged columns, now that every cell was seen."""
        self._digest = xxhash.xxh3_128()
        self._varies: dict[bool, bool] = {}
        """Whether any array has several values, among those of floats and among the others."""

    def hash(self) -> int:
        """Blank files are equal without being copies. Integers beside floats, such as sizes, do not fill a blank."""
        varies = self._varies.get(True, self._varies.get(False))
        return (self._digest.intdigest() or 1) if varies and not self.flaws else NO_HASH

    def add(self, header: Header, entry: Any, meter: measures.Meter | None, *, is_compared: bool = True) -> bool:
        """Returns whether its measures are worth keeping. An episode's are, though another episode has NaN."""
        key, is_float = header.name, "float" in header.dtype
        is_compared = is_compared and (math.prod(header.shape) > 1 or ANY in header.shape)
        if not (is_compared or is_float):  # Single values are constant, and often equal, in healthy data.
            return False
        block_values: set[float | None] = set()  # Each block's one value, or None for a block with several.
        fault = None
        try:
            for corner, block in self._cell_blocks(key, entry) if isinstance(entry, Cells) else _blocks(entry):
                try:
                    values.check_finite(self._uri, block, corner, key)
                except BadFileError as error:
                    if not (meter and meter.has_several):
                        raise
                    fault = fault or error
                if is_compared and block.size:
                    flat = block.ravel()
                    self._digest.update(flat.view(np.uint8).data)
                    block_values.add(_only_value(flat))
                    if meter:
                        meter.add(corner, block, flat)
        except BadFileError as error:
            self.flaws.append(_flaw(error, key, entry))
            return False
        if fault:
            self.flaws.append(_flaw(fault, key, entry))
        if block_values:
            self._digest.update(_shape_bytes(header.shape))
            value = next(iter(block_values)) if len(block_values) == 1 else None
            self._varies[is_float] = value is None or self._varies.get(is_float, False)
            if value is not None:
                self.constants.append((key, value))
        return bool(block_values)

    def _cell_blocks(self, key: str, cells: Cells) -> Iterator[tuple[list[int], Array]]:
        shape = list(cells.shape)
        for block in cells.joined(0, cells.rows):
            for axis in range(1, len(shape) if block.size else 0):
                shape[axis] = shape[axis] if shape[axis] == block.shape[axis] else ANY
            yield [], block
        self.shapes[key] = (cells.rows, *shape)


def _flaw(error: BadFileError, key: str, entry: LazyArray | Cells) -> Flaw:
    """For NaN and Inf the array is read again, to name its rows."""
    if error.code != "non-finite":
        return Flaw(error.code, error.reason, key if error.code in ("wrong-shape", "wrong-dtype") else None)
    runs: list[tuple[int, int]] = []
    most = saved.most_rows((entry.rows, *entry.shape) if isinstance(entry, Cells) else entry.shape)
    for row in _non_finite_rows(entry):
        if runs and row <= runs[-1][1]:
            runs[-1] = runs[-1][0], row + 1
        elif len(runs) > most:
            break
        else:
            runs.append((row, row + 1))
    reason = error.reason
    if isinstance(entry, Cells):
        reason = f"NaN or Inf in row {runs[0][0]:,} of {key!r}. Compute it again."
    return Flaw(error.code, reason, key, tuple(runs) if len(runs) <= most else ())


def _non_finite_rows(entry: LazyArray | Cells) -> Iterator[int]:
    if isinstance(entry, Cells):
        cells = enumerate(entry.cells(0, entry.rows))
        yield from (row for row, cell in cells if not np.isfinite(dtypes.widen(cell)).all())
        return
    for corner, block in _blocks(entry) if entry.shape else ():
        is_finite = np.isfinite(dtypes.widen(block)).reshape(len(block), -1).all(axis=1)
        yield from (np.flatnonzero(~is_finite) + (corner[0] if corner else 0)).tolist()


@lru_cache(maxsize=256)
def _shape_bytes(shape: tuple[int, ...]) -> bytes:
    return repr(shape).encode()


def _blocks(array: LazyArray) -> Iterable[tuple[list[int], Array]]:
    """Each block in C order, with the position of its first value."""
    size = array.nbytes
    if size <= BLOCK_BYTES:
        return [([], array.read())] if size else []
    return (([start for start, _ in box], array.read(box)) for box in array.tiles(BLOCK_BYTES, stored_order=False))


def _only_value(flat: Array) -> float | None:
    if flat.dtype.kind in "biuf":
        might_be_constant = flat.item(0) == flat.item(-1) == flat.item(len(flat) // 2)
        return float(flat[0]) if might_be_constant and (flat == flat[0]).all() else None
    ends = dtypes.widen(flat[[0, len(flat) // 2, -1]])
    return _only_value(dtypes.widen(flat)) if ends[0] == ends[1] == ends[2] else None
