"""The fold of pass one: a piece's counts from all workers, and all that follows from them."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tensormill.distributions import exports, gaussian, patterns, state
from tensormill.distributions.moments import Moments
from tensormill.distributions.patterns import WIDE, Values
from tensormill.engine import chains
from tensormill.engine.results import Result, ResultWriter
from tensormill.formats.dtypes import Array
from tensormill.steps.statistics import bins, count, quantiles, reuse, summary
from tensormill.steps.statistics.kernels import summing
from tensormill.steps.statistics.pieces import EARLIER, Counts, Extremes, Piece, fetch_nested, pieces_of, share_of
from tensormill.steps.statistics.plan import StatsJob
from tensormill.steps.statistics.quantiles import Targets

FOLD = "totals"
PATTERNS, BINS, FIGURES = "patterns", "bins", "figures"


@dataclass(frozen=True)
class Totals:
    """Of a piece, or of a whole feature."""

    tables: Array
    """`[8, 1 or 2, dims]`: the moments of the values, and perhaps of a Gaussian's variances."""
    extremes: Extremes
    quantiles: Array | None
    """`[dims, levels]`, unless they are left to pass two."""
    targets: Targets | None

    @property
    def moments(self) -> Moments:
        return Moments(self.tables[:, 0])

    def save(self, result: ResultWriter) -> None:
        result.put("moments", self.tables)
        self.extremes.save(result)
        if self.quantiles is not None:
            result.put("quantiles", self.quantiles)
        if self.targets is not None:
            result.put("targets", np.stack(self.targets))

    @classmethod
    def load(cls, result: Result) -> Self:
        found = result.get("quantiles") if "quantiles" in result.names else None
        targets = Targets(*result.get("targets")) if "targets" in result.names else None
        return cls(result.get("moments"), Extremes.load(result), found, targets)

    @classmethod
    def joined(cls, parts: Sequence["Totals"]) -> Self:
        found = [part.quantiles for part in parts if part.quantiles is not None]
        targets = [np.stack(part.targets) for part in parts if part.targets is not None]
        return cls(
            np.concatenate([part.tables for part in parts], axis=2),
            Extremes.joined([part.extremes for part in parts]),
            np.concatenate(found) if found else None,
            Targets(*np.concatenate(targets, axis=1)) if targets else None,
        )


def shares(job: StatsJob) -> int:
    made = summary.load_if_made(job)
    return made.count_shares if made else 0


def load(job: StatsJob) -> list[Totals]:
    """Of each feature."""
    pieces = pieces_of(job.plan.selection.features)
    found: dict[str, Totals] = {}
    for figures in job.results(FOLD, lambda result: result.nested(FIGURES), range(summary.load(job).count_shares)):
        found |= {name: Totals.load(figures.nested(name)) for name in figures.names}
    by_feature = itertools.groupby(pieces, lambda piece: piece.feature)
    return [Totals.joined([found[piece.member(FIGURES)] for piece in group]) for _, group in by_feature]


def work(job: StatsJob, index: int) -> None:
    made, earlier = summary.load(job), summary.earlier_state(job)
    pieces = share_of(pieces_of(job.plan.selection.features), index, made.count_shares)
    sums = [each for each in chains.sums(job, count.PASS, count.units(job)) if each.units[0] not in made.dropped]
    with (
        chains.reading(job, count.PASS, [each.entry for each in sums]),
        job.saving(FOLD, index) as result,
        result.nested(FIGURES) as figures,
    ):
        parts = fetch_nested([(each.file, piece.member(count.PASS)) for piece in pieces for each in sums])
        for piece, counts in zip(pieces, _earlier_counts(job, earlier, pieces), strict=True):
            for part in itertools.islice(parts, len(sums)):
                counts.merge(Counts.load(part))
            counts.settle()
            with result.nested(piece.member(PATTERNS)) as nested:
                counts.save(nested, with_extremes=False)
            if made.features[piece.feature].exact:
                totals = _of_exact(job, piece, counts, result)
            elif made.needs_pass_two[piece.feature]:
                totals = _with_targets(job, piece, counts)
            else:
                assert earlier
                totals = _as_earlier(job, piece, counts, earlier, result)
            with figures.nested(piece.member(FIGURES)) as nested:
                totals.save(nested)


def _earlier_counts(job: StatsJob, earlier: Result | None, pieces: Sequence[Piece]) -> Iterator[Counts]:
    if earlier is None or job.earlier is None:
        yield from (Counts(Extremes.empty(piece.dims)) for piece in pieces)
        return
    extremes = {}
    for number, files in enumerate(reuse.load(job.earlier).extreme_files):
        moments = Moments(earlier.get(state.member(number, "moments")))
        extremes[number] = Extremes.of(moments.low, moments.high, np.array(files, object))
    for piece, saved in zip(pieces, fetch_nested([(earlier, piece.member(PATTERNS)) for piece in pieces]), strict=True):
        yield Counts.load(saved, extremes[piece.feature].part(piece.span))


def _of_exact(job: StatsJob, piece: Piece, counts: Counts, result: ResultWriter) -> Totals:
    settings, values = job.settings, patterns.values_of(counts.by_kind, piece.dims)
    tables = _counted_moments(job, piece, values)
    moments = Moments(tables[:, 0])
    result.put(piece.member(BINS), bins.of_values(values, moments, settings.bins, legacy=settings.legacy_bins).run())
    found = quantiles.of_values(values, moments.count, exports.needed_quantiles(settings))
    return Totals(tables, counts.extremes, found, None)


def _with_targets(job: StatsJob, piece: Piece, counts: Counts) -> Totals:
    tables = _all_moments(job, piece, counts)
    moments = Moments(tables[:, 0])
    wanted, _ = quantiles.ranks(moments.count, exports.needed_quantiles(job.settings))
    targets = Targets.locate(patterns.buckets_of(counts.by_kind, piece.dims), wanted, moments.high > moments.low)
    return Totals(tables, counts.extremes, None, targets)


def _as_earlier(job: StatsJob, piece: Piece, counts: Counts, earlier: Result, result: ResultWriter) -> Totals:
    """For a wide feature that has gained no rows."""
    levels = state.header_of(earlier).levels
    columns = [levels.index(level) for level in exports.needed_quantiles(job.settings)]
    result.put(piece.member(BINS), earlier.get(piece.member(BINS)))
    found = earlier.get(piece.member("quantiles"))[:, columns]
    return Totals(_all_moments(job, piece, counts), counts.extremes, found, None)


def _all_moments(job: StatsJob, piece: Piece, counts: Counts) -> Array:
    """Of a wide feature, some of whose files may have a narrow type."""
    moments = Moments(counts.moments[EARLIER].copy())
    if narrow := {kind: cells for kind, cells in counts.by_kind.items() if kind != WIDE}:
        moments.merge(Moments(_counted_moments(job, piece, patterns.values_of(narrow, piece.dims))))
    return moments.table


def _counted_moments(job: StatsJob, piece: Piece, found: Values) -> Array:
    moments = Moments.empty(piece.dims)
    summing.counted_moments(found.values, found.counts, found.edges, moments.table)
    moments.nan[:], moments.inf[:] = found.nan, found.inf
    tables = [moments.table]
    if job.settings.gaussian == "logvar":
        tables.append(Moments.empty(piece.dims).table)
        summing.counted_moments(gaussian.variances(found.values), found.counts, found.edges, tables[1])
    return np.stack(tables, axis=1)
