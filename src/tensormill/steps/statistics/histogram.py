"""Pass two, for types wider than 16 bits: the histogram's bins, and the values in the wanted buckets."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np

from tensormill.distributions import sparse_counts, state
from tensormill.distributions.sparse_counts import Cells
from tensormill.distributions.state import piece_dims
from tensormill.engine import chains
from tensormill.engine.results import Result, ResultWriter
from tensormill.formats import dtypes
from tensormill.formats.dtypes import Array
from tensormill.steps.statistics import bins, count, quantiles, row_cache, summary, totals
from tensormill.steps.statistics.kernels import coding, picking
from tensormill.steps.statistics.pieces import Piece, fetch_nested, pieces_of
from tensormill.steps.statistics.plan import StatsJob, StatsTask
from tensormill.steps.statistics.quantiles import NO_BUCKET, Targets
from tensormill.steps.statistics.selection import Location, SampledFile
from tensormill.steps.statistics.summary import Summary
from tensormill.steps.statistics.tally import Blocks, Room, Spool, Tally, block_rows, read_only
from tensormill.steps.statistics.totals import BINS, Totals

_RUN_VALUES = 1 << 21
_COMPARED_AT_ONCE = 1024
PASS = "histogram"
_VALUES = "values-"


class Collector:
    """Gathers the values in the wanted buckets into sorted runs, in bounded memory. Call `flush` at the end."""

    def __init__(self, targets: Targets, *, rounded: bool, share: float) -> None:
        """With `rounded` it keeps float64 patterns, and otherwise float32 ones."""
        buckets, _ = targets.distinct()
        padding = -buckets.shape[1] % picking.HALVES_AT_ONCE
        buckets = np.pad(buckets, ((0, 0), (0, padding)), constant_values=NO_BUCKET)
        self._dims, self._rounded = len(buckets), rounded
        halves = np.ascontiguousarray(quantiles.top_halves(buckets).T)
        self._halves = np.tile(halves, max(1, _COMPARED_AT_ONCE // self._dims))
        self._is_wanted = np.ascontiguousarray(buckets.T != NO_BUCKET)
        plain = halves.astype(np.uint32) << 16
        with np.errstate(invalid="ignore"):
            self._plain = plain.view(np.float32).astype(np.float64).view(np.uint64) if rounded else plain
        self._plain_counts = np.zeros(self._plain.shape, np.int64)
        capacity = max(int(_RUN_VALUES * share), 2 * block_rows(self._dims) * self._dims)
        self._found, self._owners = np.empty(capacity, self._plain.dtype), np.empty(capacity, np.uint32)
        self._size = 0
        self._spool = Spool(share)

    def add(self, values: Array, bits: Array) -> None:
        if self._size + bits.size > len(self._found):
            self._sort()
        whole = read_only(values.astype(np.float64, copy=False).view(np.uint64)) if self._rounded else bits
        wanted = self._halves, self._is_wanted, self._plain, self._plain_counts
        self._size = picking.collect(bits, whole, *wanted, self._found, self._owners, self._size)

    def flush(self) -> None:
        self._sort()
        used = self._plain_counts.T > 0
        keys = quantiles.keys_of(self._plain.T[used]).astype(np.uint64)
        self._put_aside(Cells(keys, self._plain_counts.T[used], np.append(0, np.cumsum(used.sum(axis=1)))))

    def runs(self, first: int) -> Iterator[Array]:
        """Of the piece that starts at this dimension."""
        return self._spool.runs(first)

    def _sort(self) -> None:
        size, self._size = self._size, 0
        keys, edges = picking.by_dimension(quantiles.keys_of(self._found[:size]), self._owners[:size], self._dims)
        for dim in np.flatnonzero(np.diff(edges) > 1).tolist():
            keys[edges[dim] : edges[dim + 1]].sort()
        self._put_aside(Cells(*picking.count_equals(keys, edges)))

    def _put_aside(self, cells: Cells) -> None:
        step = piece_dims(self._dims)
        for first in range(0, self._dims, step):
            edges = cells.edges[first : first + step + 1]
            if edges[-1] > edges[0]:
                part = slice(edges[0], edges[-1])
                self._spool.add(first, Cells(cells.keys[part], cells.counts[part], edges - edges[0]).run())


class _Filler:
    """Takes the rows of one feature."""

    def __init__(self, job: StatsJob, found: Totals, room: Room, *, rounded: bool) -> None:
        assert found.targets
        dims, self._legacy = len(found.moments.count), job.settings.legacy_bins
        self._rule = bins.rule(found.moments, job.settings.bins, legacy=self._legacy)
        self.tally = Tally(dims, job.settings.bins + 1, room)  # The spare bin takes NaN and Inf.
        self.collector = Collector(found.targets, rounded=rounded, share=dims / room.dims)
        self.blocks = Blocks(dims, self._take)

    def finish(self) -> None:
        self.blocks.flush()
        del self.blocks  # It refers back to this filler, whose memory would then wait for the garbage collector.
        self.tally.flush()
        self.collector.flush()

    def _take(self, block: Array) -> None:
        values = read_only(dtypes.widen(block))
        bits, _rounded = quantiles.float32_bits(values)
        coding.bin_codes(bits.view(np.float32) if self._legacy else values, *self._rule, self.tally.codes)
        self.tally.add(len(values))
        self.collector.add(values, bits)


def units(job: StatsJob) -> range:
    made = summary.load_if_made(job)
    return range(job.unit_count if (any(made.needs_pass_two) if made else _seems_needed(job)) else 0)


def _seems_needed(job: StatsJob) -> bool:
    earlier, reused = summary.earlier_state(job), job.plan.reused
    if earlier is None or reused is None or reused.new_units:
        return job.plan.seems_wide
    header = state.header_of(earlier)
    return not all(feature.exact for feature in header.features) and not summary.has_the_figures(job, header)


def pieces(job: StatsJob, made: Summary) -> list[Piece]:
    return [piece for piece in pieces_of(job.plan.selection.features) if made.needs_pass_two[piece.feature]]


def collected_in(piece: Result) -> Iterator[Array]:
    return (piece.get(name) for name in piece.names if name.startswith(_VALUES))


def work(task: StatsTask) -> None:
    job = task.job
    if job.store.stat(job.result_uri(PASS, task.index)):
        return
    made = summary.load(job)
    wanted = [number for number, is_needed in enumerate(made.needs_pass_two) if is_needed]
    found = totals.load(job)
    room = Room(sum(made.features[number].dims for number in wanted), task.threads)
    fillers = {number: _Filler(job, found[number], room, rounded=made.features[number].rounded) for number in wanted}
    if task.index not in made.dropped:
        _fill(task, fillers)
    for filler in fillers.values():
        filler.finish()
    chains.save(task, partial(_add, pieces(job, made), fillers), lambda result: None)


def _fill(task: StatsTask, fillers: dict[int, _Filler]) -> None:
    job = task.job
    if (parts := row_cache.take(task)) is not None:
        for feature, part in parts:
            if feature in fillers:
                fillers[feature].blocks.add(part, part.nbytes)
        return
    entries = task.unit.files
    known: dict[str, Location] = {}
    if task.index in count.units(job):
        left_out, known = job.result(
            count.PASS,
            task.index,
            lambda result: (result.load(count.COUNTED).read.left_out(), count.load_locations(result, task.unit.files)),
        )
        entries = [entry for entry in entries if entry.uri not in left_out]
    for rows in job.plan.selection.read_again(entries, task.unit.partners, known):
        if isinstance(rows, SampledFile):
            for block in count.blocks(task, rows._replace(features=[own for own in rows.features if own in fillers])):
                fillers[block.feature].blocks.add(block.rows, block.held_bytes)
        elif rows.feature in fillers:
            for part in count.parts(task, rows):
                fillers[rows.feature].blocks.add(part, rows.held_bytes)


def _add(wanted: list[Piece], fillers: dict[int, _Filler], before: chains.Sum | None, result: ResultWriter) -> None:
    earlier = fetch_nested([(before.file, piece.member(PASS)) for piece in wanted] if before else [])
    for piece in wanted:
        filler = fillers[piece.feature]
        counts, collected = filler.tally.take(piece.first), sparse_counts.merged(filler.collector.runs(piece.first))
        if before:
            saved = next(earlier)
            counts = counts.plus(Cells.of_run(saved.get(BINS)))
            collected = sparse_counts.merged(itertools.chain(collected_in(saved), collected))
        with result.nested(piece.member(PASS)) as nested:
            nested.put(BINS, counts.run())
            for number, run in enumerate(collected):
                nested.put(f"{_VALUES}{number}", run)
