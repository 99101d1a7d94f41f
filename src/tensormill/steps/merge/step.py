"""Joins the inputs' distributions, a band of dimensions at a time, and publishes their figures as `stats` does."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tensormill.distributions import (
    counted_files,
    exports,
    findings,
    merged_state,
    publishing,
    sample_spread,
    state,
    stats_file,
)
from tensormill.distributions.bands import Band
from tensormill.distributions.distribution import Distribution, Quantile
from tensormill.distributions.figures import Figures
from tensormill.engine import results
from tensormill.engine.publish import Outputs
from tensormill.engine.step import Task
from tensormill.errors import counted
from tensormill.formats.documents import Json
from tensormill.formats.dtypes import Array
from tensormill.steps.merge import weighting
from tensormill.steps.merge.plan import MergeJob, MergePlan
from tensormill.steps.merge.settings import MergeSettings
from tensormill.steps.merge.weighting import WeightedFeature, average

PASS = "combine"
_SAVED_STEPS = 2048
"""For each side of a dimension's bounds. That leaves a quantile's level open by less than 0.001."""
_HELD_STEPS = 1 << 15
"""The same, while many inputs are being joined."""
_WIDE_BOUNDS = 0.02
"""Of the range from q01 to q99."""


def work(task: Task[MergeSettings, MergePlan, Band]) -> None:
    plan, dims = task.job.plan, task.unit.dims
    parts = plan.parts(task.unit.feature)
    if len(parts) == 1:
        joined = saved = list(parts[0].feature.distributions(dims))
        histograms = parts[0].feature.histograms(dims)
    else:
        joined, histograms = _join(parts, dims, plan.layout.bins)
        saved = [values.thinned(_SAVED_STEPS) for values in joined]
    with task.saving() as result:
        result.put(merged_state.QUANTILES, _quantiles(parts, dims, joined, exports.needed_quantiles(plan.layout)))
        result.put("exact", np.array([values.is_exact for values in joined]))
        result.put("histograms", histograms)
        with result.nested(merged_state.STEPS) as piece:
            merged_state.save_steps(piece, saved)


def _quantiles(parts: list[WeightedFeature], dims: range, joined: list[Distribution], levels: list[float]) -> Array:
    weighted = any(part.is_weighted for part in parts)
    bounds = np.array([values.quantile_bounds(levels, weighted=weighted) for values in joined])
    exact = np.array([values.is_exact for values in joined])
    stated = [part.feature.quantiles(dims) for part in parts]
    weights = [part.weight[dims.start : dims.stop] for part in parts]
    quantiles = []
    for level, (low, high) in zip(levels, bounds.T, strict=True):
        is_stated = all(level in by_level for by_level in stated)
        if is_stated and len(parts) == 1:
            quantiles.append(stated[0][level])
            continue
        guess = np.clip(low / 2 + high / 2, low, high)
        if is_stated:  # Where the inputs are alike, their average is much nearer than the middle of the bounds.
            usual = average([by_level[level].value for by_level in stated], weights)
            guess = np.where((low <= usual) & (usual <= high), usual, guess)
        quantiles.append(Quantile(np.where(exact, low, guess), low, high))
    return np.array(quantiles)


def _join(parts: list[WeightedFeature], dims: range, bins: int) -> tuple[list[Distribution], Array]:
    """Each dimension's distribution and histogram."""
    band = slice(dims.start, dims.stop)
    lows = np.fmin.reduce([part.feature.low[band] for part in parts])
    highs = np.fmax.reduce([part.feature.high[band] for part in parts])
    joined = [Distribution.empty()] * len(dims)
    weights = np.zeros((len(dims), bins))
    for part in parts:
        for place, values in enumerate(part.feature.distributions(dims)):
            if values.total:
                scaled = values.scaled(part.factor)
                joined[place] = joined[place].thinned(_HELD_STEPS).joined(scaled)
                weights[place] += _weight_up_to_each_bin(scaled, lows[place], highs[place], bins)
    # In whole numbers that add up to each dimension's count, as in any other histogram.npy.
    counts = np.sum([part.feature.count[band] for part in parts], axis=0)
    totals = np.where(counts > 0, weights[:, -1], 1)
    ends = np.rint(weights * (counts / totals)[:, None]).astype(np.int64)
    return joined, np.diff(ends, prepend=0)


def _weight_up_to_each_bin(values: Distribution, low: float, high: float, bins: int) -> Array:
    if values.is_exact or low == high:
        with np.errstate(all="ignore"):
            positions = np.nan_to_num((values.low.values - low) * (bins / (high - low)))
        return np.cumsum(np.bincount(positions.clip(0, bins - 1).astype(np.int64), values.low.weights, bins))
    shares = np.arange(1, bins + 1) / bins
    edges = low * (1 - shares) + high * shares
    evenly_spread = np.interp(edges, values.high.values, values.high.ends)
    certain, possible = values.high.weight_up_to(edges), values.low.weight_up_to(edges)
    ends: Array = np.maximum.accumulate(np.fmin(np.fmax(evenly_spread, certain), possible))
    return ends


@dataclass(frozen=True)
class _Merged:
    """One feature."""

    parts: list[WeightedFeature]
    units: dict[int, int]
    """Its units by their numbers, each with its first dimension."""
    figures: Figures
    quantiles: dict[float, Quantile]
    """Those that stats.json lists."""
    exact: Array
    """Whether every value of each dimension is known."""


def publish(job: MergeJob) -> None:
    plan, outputs = job.plan, Outputs(job)
    units: list[dict[int, int]] = [{} for _ in plan.names]
    for index in range(job.unit_count):
        band = job.unit(index)
        units[band.feature][index] = band.start
    merged = [_gather(job, number, own) for number, own in enumerate(units)]
    features = [feature.figures for feature in merged]
    own_warnings = [_wide_bounds(feature) + stats_file.warnings(feature.figures) for feature in merged]
    warnings = [
        *plan.warnings,
        *publishing.of_all_features(features, own_warnings),
        *exports.warnings(plan.layout, features, plan.meta),
    ]

    def histograms(number: int) -> Iterator[Array]:
        return _from_units(job, "histograms", units[number])

    shown = publishing.write_histograms(outputs, plan.layout.bins, histograms, features)
    _write_state(job, outputs, merged)
    entries = {
        feature.figures.name: stats_file.entry(feature.figures, plan.layout, lines) | _additions(feature)
        for feature, lines in zip(merged, own_warnings, strict=True)
    }
    outputs.write(stats_file.NAME, stats_file.assemble(entries, warnings))
    publishing.write_exports(outputs, plan.layout, features, plan.meta)
    if not job.settings.no_report:
        publishing.write_report(outputs, _subject(job), features, shown, warnings, title="Merged statistics")
    metrics = {"inputs": len(plan.sources), **publishing.metrics(features), "warnings": len(warnings)}
    files = (
        np.sort(np.concatenate([counted_files.identities_in(source.uri, member) for source in plan.sources]))
        for member in (counted_files.COUNTED, counted_files.CONTENTS)
    )
    spreads = sample_spread.members(weighting.sample_spread(feature.parts) for feature in merged)
    details = counted_files.save(outputs, {**counted_files.identity_members(*files), **spreads})
    summary = " ".join([_summary(job, merged), *exports.remarks(plan.layout, features, plan.meta)])
    outputs.publish(summary, metrics, warnings, **details, **plan.meta.details())


def _from_units(job: MergeJob, name: str, units: Iterable[int]) -> Iterator[Array]:
    return job.results(PASS, lambda result: result.get(name), list(units))


def _gather(job: MergeJob, number: int, units: dict[int, int]) -> _Merged:
    plan = job.plan
    own = plan.parts(number)
    table = np.concatenate(list(_from_units(job, merged_state.QUANTILES, units)), axis=2)
    exact = np.concatenate(list(_from_units(job, "exact", units)))
    needed = exports.needed_quantiles(plan.layout)
    levels = {level: Quantile(*arrays) for level, arrays in zip(needed, table, strict=True)}
    figures = _figures(plan.names[number], own, {level: quantile.value for level, quantile in levels.items()})
    return _Merged(own, units, figures, {level: levels[level] for level in plan.layout.quantiles}, exact)


def _figures(name: str, own: list[WeightedFeature], levels: dict[float, Array]) -> Figures:
    inputs = [part.feature for part in own]
    first, variance = inputs[0], None
    if first.gaussian == "logvar":
        variance = weighting.average(
            [feature.variance for feature in inputs], [part.weight[first.dims // 2 :] for part in own]
        )
    samples = [feature.samples for feature in inputs if feature.samples is not None]
    return Figures(
        key=first.key,
        files=sum(feature.files for feature in inputs),
        skipped={file: reason for feature in inputs for file, reason in feature.skipped.items()},
        empty=[file for feature in inputs for file in feature.empty],
        moments=weighting.moments(own),
        quantiles=levels,
        rounded=len(inputs) == 1 and first.rounded,
        names=next((feature.names for feature in inputs if feature.names), None),
        name=name,
        axis=first.axis,
        ndim=first.ndim,
        flatten=first.flatten,
        gaussian=first.gaussian,
        variance=variance,
        view=first.view,
        sample=first.sample if all(feature.sample == first.sample for feature in inputs) else None,
        samples=sum(samples) if len(samples) == len(inputs) else None,
        row_norms=weighting.row_norms(own),
    )


def _wide_bounds(merged: _Merged) -> list[str]:
    levels = merged.figures.quantiles
    with np.errstate(all="ignore"):
        widest = np.max([quantile.high - quantile.low for quantile in merged.quantiles.values()], axis=0)
        wide = np.flatnonzero(~merged.exact & (widest > _WIDE_BOUNDS * (levels[0.99] - levels[0.01])))
    if not len(wide):
        return []
    return [
        f"Wide quantile bounds: {findings.listed(wide, merged.figures)}. See quantile_bounds in stats.json, "
        "or give all the data to one `tensormill stats`."
    ]


def _additions(merged: _Merged) -> Json:
    """What a feature's entry in stats.json has only after a merge."""
    bounds = {repr(level): {"low": known.low, "high": known.high} for level, known in merged.quantiles.items()}
    if not any(part.is_weighted for part in merged.parts):
        return {"quantile_bounds": bounds}
    counts = {
        "weighted_count": weighting.weighted_count(merged.parts),
        "effective_count": weighting.effective_count(merged.parts),
    }
    return {"quantile_bounds": bounds, **counts}


def _write_state(job: MergeJob, outputs: Outputs, merged: list[_Merged]) -> None:
    with outputs.writing(merged_state.NAME) as path, results.writing(path) as file:
        merged_state.save_format(file)
        for number, feature in enumerate(merged):
            firsts = list(feature.units.values())
            merged_state.save_feature(file, number, feature.figures.moments, list(feature.figures.quantiles), firsts)
            for name in (merged_state.QUANTILES, merged_state.STEPS):
                for first, piece in zip(firsts, _from_units(job, name, feature.units), strict=True):
                    file.put(state.member(number, name, first), piece)


def _subject(job: MergeJob) -> str:
    uris, shares = [source.uri for source in job.plan.sources], job.plan.shares
    if not shares:
        return ", ".join(uris)
    return ", ".join(f"{uri} ({share:.1%})" for uri, share in zip(uris, shares, strict=True))


def _summary(job: MergeJob, merged: list[_Merged]) -> str:
    is_exact = all(
        (feature.exact | (quantile.low == quantile.high)).all()
        for feature in merged
        for quantile in feature.quantiles.values()
    )
    return (
        f"Merged {counted(len(job.plan.sources), 'input')}{' by weight' if job.plan.shares else ''}. "
        f"{stats_file.summary([feature.figures for feature in merged])} "
        f"The quantiles are {'exact' if is_exact else 'estimates, within the quantile_bounds of stats.json'}."
    )
