"""The fold of pass two: a piece's histogram from all workers, and the exact values at its wanted ranks."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np

from tensormill.distributions import exports
from tensormill.distributions.moments import Moments
from tensormill.distributions.sparse_counts import Cells
from tensormill.engine import chains
from tensormill.engine.results import Result, ResultWriter
from tensormill.errors import DataError
from tensormill.steps.statistics import histogram, quantiles, summary, totals
from tensormill.steps.statistics.pieces import Piece, fetch_nested, share_of
from tensormill.steps.statistics.plan import StatsJob
from tensormill.steps.statistics.quantiles import NO_BUCKET, Targets
from tensormill.steps.statistics.tally import Spool
from tensormill.steps.statistics.totals import BINS, Totals

FOLD = "quantiles"


class _DisagreementError(Exception):
    """The two passes counted differently."""


def shares(job: StatsJob) -> int:
    made = summary.load_if_made(job)
    return made.histogram_shares if made else 0


def work(job: StatsJob, index: int) -> None:
    made, found = summary.load(job), totals.load(job)
    pieces = share_of(histogram.pieces(job, made), index, made.histogram_shares)
    sums = chains.sums(job, histogram.PASS, range(job.unit_count))
    try:
        with chains.reading(job, histogram.PASS, [each.entry for each in sums]), job.saving(FOLD, index) as result:
            parts = fetch_nested([(each.file, piece.member(histogram.PASS)) for piece in pieces for each in sums])
            for piece in pieces:
                own, rounded = itertools.islice(parts, len(sums)), made.features[piece.feature].rounded
                _finish(job, piece, own, found[piece.feature], result, rounded=rounded)
    except _DisagreementError:
        job.store.delete_tree(job.work)
        raise DataError(
            f"{', '.join(job.settings.inputs)}: the two passes saw different values, so a file changed "
            "without a change of size or time. Run again once the input is at rest."
        ) from None


def _finish(
    job: StatsJob, piece: Piece, parts: Iterator[Result], found: Totals, result: ResultWriter, *, rounded: bool
) -> None:
    assert found.targets
    moments, targets = Moments(found.tables[:, 0, piece.span]), Targets(*(each[piece.span] for each in found.targets))
    counts, spool = Cells.empty(piece.dims), Spool()
    for part in parts:
        counts = counts.plus(Cells.of_run(part.get(BINS)))
        for run in histogram.collected_in(part):
            spool.add(0, run)
    counts = counts.where(counts.keys < job.settings.bins)
    pairs = targets.pick(partial(_collected, spool), rounded=rounded)
    if pairs is None or not np.array_equal(counts.totals(), moments.count):
        raise _DisagreementError
    pairs = np.where(targets.buckets == NO_BUCKET, moments.low[:, None], pairs)
    result.put(piece.member(BINS), counts.run())
    result.put(piece.member(FOLD), quantiles.interpolate(pairs, moments.count, exports.needed_quantiles(job.settings)))


def _collected(spool: Spool) -> Iterator[Cells]:
    return map(Cells.of_run, spool.runs(0))
