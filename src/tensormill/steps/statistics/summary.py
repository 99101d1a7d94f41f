"""What all units of pass one found together, apart from the counts. It decides what is left to do."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tensormill import storage
from tensormill.distributions import counted_files, exports, sample_spread, state
from tensormill.distributions.moments import Moments
from tensormill.distributions.sample_spread import SampleSpread
from tensormill.distributions.state import Described
from tensormill.engine import chains
from tensormill.engine.records import Record
from tensormill.engine.results import Result
from tensormill.errors import BadFileError, UsageError, raise_all
from tensormill.formats.checksums import Progress
from tensormill.formats.dtypes import Array
from tensormill.steps.statistics import count, plan, reuse
from tensormill.steps.statistics.count import Counted
from tensormill.steps.statistics.features import no_rows
from tensormill.steps.statistics.pieces import pieces_of
from tensormill.steps.statistics.plan import StatsJob
from tensormill.steps.statistics.reuse import Aside

SHARE_VARIABLE = "TENSORMILL_FOLD_BYTES"
_SHARE_BYTES = 256 << 20
"""Of the workers' sums, in one share of a fold."""
_MOST_SHARES = 64
_COLLECTED_SHARE = 1 / 512
"""What pass two usually leaves, for each byte of the input."""
_NAME = "summary"


@dataclass(frozen=True)
class Summary:
    features: list[Described]
    needs_pass_two: list[bool]
    """For each feature."""
    dropped: list[int]
    """The units whose counts are left out, because another span of their file was bad."""
    count_shares: int
    histogram_shares: int


@dataclass(frozen=True)
class Files:
    """Those that gave no rows."""

    skipped: dict[str, str]
    aside: dict[str, Aside]


_SUMMARY = Record("summary", Summary)
_FILES = Record("files", Files)


def load(job: StatsJob) -> Summary:
    return job.result(_NAME, 0, lambda result: result.load(_SUMMARY))


def load_if_made(job: StatsJob) -> Summary | None:
    return load(job) if job.store.stat(job.result_uri(_NAME, 0)) else None


def load_files(job: StatsJob) -> tuple[Files, Array]:
    """Also the sorted identities of the files that were counted."""
    return job.result(_NAME, 0, lambda result: (result.load(_FILES), result.get(count.IDENTITIES)))


def load_spreads(job: StatsJob) -> list[SampleSpread]:
    return job.result(_NAME, 0, partial(_spreads_in, job))


def _spreads_in(job: StatsJob, result: Result | None) -> list[SampleSpread]:
    return [sample_spread.load(result, number, own.dims) for number, own in enumerate(job.plan.selection.features)]


def earlier_state(job: StatsJob) -> Result | None:
    return Result(job.earlier.entry(state.NAME)) if job.plan.reused and job.earlier else None


def make(job: StatsJob) -> None:
    if job.finished(_NAME):
        return
    units = count.units(job)
    spreads = _spreads_in(job, counted_files.members(job.earlier) if job.plan.reused and job.earlier else None)
    found = []
    for unit, own in job.results(count.PASS, lambda result: (found_in(result), _some_spreads(job, result)), units):
        found.append(unit)
        for spread, other in zip(spreads, own, strict=False):
            spread.means.merge(other.means)
    skipped = dict(job.plan.skipped)
    for each, _ in found:
        skipped |= each.read.skipped
    skipped |= _check_shared_files(job, [each for each, _ in found], skipped)
    dropped = [index for index, (each, _) in enumerate(found) if each.part_of in skipped]
    kept = [each for each, _ in found if each.part_of not in skipped]
    identities = [numbers for each, numbers in found if each.part_of not in skipped]
    if job.plan.reused and job.earlier:
        identities.append(reuse.load_counted(job.earlier))
    features, needs_pass_two = _features(job, kept)
    if not any(feature.files for feature in features):
        raise_all([BadFileError(*item) for item in skipped.items()], "No file could be used.")
        raise no_rows(job.settings)
    size = sum(each.entry.size for each in chains.sums(job, count.PASS, units))
    summary = Summary(features, needs_pass_two, dropped, *_shares(job, size, any(needs_pass_two)))
    with job.saving(_NAME, 0) as result:
        result.save(_SUMMARY, summary)
        result.save(_FILES, _files(job, kept, skipped))
        result.put(count.IDENTITIES, _distinct(np.concatenate(identities, axis=1)))
        for name, table in sample_spread.members(spreads).items():
            result.put(name, table)


def _some_spreads(job: StatsJob, result: Result) -> list[SampleSpread]:
    return _spreads_in(job, result) if any(map(sample_spread.is_member, result.names)) else []


def found_in(result: Result) -> tuple[Counted, Array]:
    return result.load(count.COUNTED), result.get(count.IDENTITIES).copy()


def _distinct(numbers: Array) -> Array:
    """A file that several units read is there several times. Each row comes back sorted."""
    _, firsts = np.unique(numbers[0], return_index=True)
    distinct: Array = np.sort(numbers[:, firsts])
    return distinct


def _check_shared_files(job: StatsJob, found: Sequence[Counted], skipped: dict[str, str]) -> dict[str, str]:
    """Finish the checksums of the files that several units read. Returns the bad ones, if they are to be skipped."""
    checks: dict[tuple[str, int], tuple[int, Progress]] = {}
    for index, each in enumerate(found):
        if each.part_of is None or each.part_of in skipped:
            continue
        for progress in each.read.unchecked:
            if (each.part_of, progress.start) in checks:
                checks[each.part_of, progress.start][1].merge(progress)
            else:
                checks[each.part_of, progress.start] = index, progress

    def problem(check: tuple[int, Progress]) -> BadFileError | None:
        index, progress = check
        entry = job.unit(index).files[0]
        is_sound = progress.is_sound(storage.at(entry.uri).open(entry))
        return None if is_sound else BadFileError(entry.uri, progress.reason, "bad-crc")

    problems = [error for _, get in storage.ahead(problem, checks.values(), lambda _: 1 / 16) if (error := get())]
    if job.settings.on_bad == "fail":
        raise_all(problems, plan.REPAIR_OR_SKIP)
    return {error.file: error.reason for error in problems}


def _features(job: StatsJob, kept: Sequence[Counted]) -> tuple[list[Described], list[bool]]:
    earlier = earlier_state(job)
    header = state.header_of(earlier) if earlier else None
    features, needs_pass_two = [], []
    for number, feature in enumerate(job.plan.selection.features):
        old = header.features[number] if header else Described(feature.dims, 0, True, False, samples=0)
        new_files = sum(each.read.files[number] for each in kept)
        exact = old.exact and all(each.exact[number] for each in kept)
        rounded = old.rounded or any(each.rounded[number] for each in kept)
        samples = old.files if job.plan.selection.sample == "file" else old.samples
        if samples is not None and all(each.read.knows_samples for each in kept):
            samples += sum(each.read.samples[number] for each in kept)
        else:
            samples = None
        norms = _added([old.row_norms, *(each.row_norms[number] for each in kept)]) if job.settings.row_norms else None
        features.append(Described(feature.dims, old.files + new_files, exact, rounded, samples, norms))
        needs_pass_two.append(not exact and (new_files > 0 or header is None or not has_the_figures(job, header)))
    return features, needs_pass_two


def _added(moments: Sequence[list[float] | None]) -> list[float]:
    total = Moments.empty(1)
    for own in filter(None, moments):
        total.merge(Moments(np.array(own)[:, None]))
    added: list[float] = total.table[:, 0].tolist()
    return added


def has_the_figures(job: StatsJob, header: state.Header) -> bool:
    """Whether an earlier run's histograms and quantiles are those that are wanted."""
    settings = job.settings
    has_levels = set(exports.needed_quantiles(settings)) <= set(header.levels)
    return has_levels and (header.bins, header.legacy_bins) == (settings.bins, settings.legacy_bins)


def _files(job: StatsJob, kept: Sequence[Counted], skipped: dict[str, str]) -> Files:
    aside: dict[str, Aside] = {}
    if job.plan.reused and job.earlier:
        before, lapsed = reuse.load(job.earlier), set(job.plan.reused.lapsed)
        aside = {uri: each for uri, each in before.aside.items() if uri not in lapsed}
    for each in kept:
        for uri in (*each.read.empty, *each.read.passed_over):
            aside[uri] = Aside(each.aside[uri], each.read.passed_over.get(uri))
    return Files(dict(sorted(skipped.items())), dict(sorted(aside.items())))


def _shares(job: StatsJob, sums_size: int, has_pass_two: bool) -> tuple[int, int]:
    """Into how many shares each fold is cut. That changes no result."""
    text = os.environ.get(SHARE_VARIABLE, str(_SHARE_BYTES)).strip()
    if not text.isdecimal() or not int(text):
        raise UsageError(f"{SHARE_VARIABLE}: it must be a whole number of bytes, at least 1 (got {text!r}).")
    most = min(_MOST_SHARES, len(pieces_of(job.plan.selection.features)))

    def shares(size: float) -> int:
        return max(1, min(most, math.ceil(size / int(text))))

    collected = job.plan.input_bytes * _COLLECTED_SHARE
    return shares(sums_size), shares(sums_size + collected) if has_pass_two else 0
