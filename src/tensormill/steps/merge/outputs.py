"""Gathers the bands into each feature's figures, and publishes them as `stats` does."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tensormill.distributions import exports, findings, merged_state, publishing, state, stats_file
from tensormill.distributions.distribution import Quantile
from tensormill.distributions.figures import Figures
from tensormill.engine import results
from tensormill.engine.publish import Outputs
from tensormill.errors import counted
from tensormill.formats.documents import Json
from tensormill.formats.dtypes import Array
from tensormill.steps.merge import parts
from tensormill.steps.merge.combine import PASS
from tensormill.steps.merge.parts import Part
from tensormill.steps.merge.plan import MergeJob

_WIDE_BOUNDS = 0.02
"""Of the range from q01 to q99."""


@dataclass(frozen=True)
class _Merged:
    """One feature."""

    parts: list[Part]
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
    features = [each.figures for each in merged]
    own_warnings = [_wide_bounds(each) + stats_file.warnings(each.figures) for each in merged]
    warnings = [
        *plan.warnings,
        *publishing.of_all_features(features, own_warnings),
        *exports.warnings(plan.layout, plan.names),
    ]

    def histograms(number: int) -> Iterator[Array]:
        return _from_units(job, "histograms", units[number])

    shown = publishing.write_histograms(outputs, plan.layout.bins, histograms, len(merged))
    _write_state(job, outputs, merged)
    entries = {
        each.figures.name: stats_file.entry(each.figures, plan.layout, lines) | _additions(each)
        for each, lines in zip(merged, own_warnings, strict=True)
    }
    outputs.write(stats_file.NAME, stats_file.assemble(entries, warnings))
    publishing.write_exports(outputs, plan.layout, features)
    if not job.settings.no_report:
        publishing.write_report(outputs, _subject(job), features, shown, warnings, title="Merged statistics")
    metrics = {"inputs": len(plan.sources), **publishing.metrics(features), "warnings": len(warnings)}
    outputs.publish(_summary(job, merged), metrics, warnings)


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


def _figures(name: str, own: list[Part], levels: dict[float, Array]) -> Figures:
    inputs = [part.feature for part in own]
    first, variance = inputs[0], None
    if first.gaussian == "logvar":
        variance = parts.average([each.variance for each in inputs], [part.weight[first.dims // 2 :] for part in own])
    return Figures(
        key=first.key,
        files=sum(each.files for each in inputs),
        skipped={file: reason for each in inputs for file, reason in each.skipped.items()},
        empty=[file for each in inputs for file in each.empty],
        moments=parts.moments(own),
        quantiles=levels,
        rounded=len(inputs) == 1 and first.rounded,
        names=next((each.names for each in inputs if each.names), None),
        name=name,
        axis=first.axis,
        ndim=first.ndim,
        flatten=first.flatten,
        gaussian=first.gaussian,
        variance=variance,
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
    bounds = {repr(level): {"low": each.low, "high": each.high} for level, each in merged.quantiles.items()}
    if not any(part.is_weighted for part in merged.parts):
        return {"quantile_bounds": bounds}
    counts = {
        "weighted_count": parts.weighted_count(merged.parts),
        "effective_count": parts.effective_count(merged.parts),
    }
    return {"quantile_bounds": bounds, **counts}


def _write_state(job: MergeJob, outputs: Outputs, merged: list[_Merged]) -> None:
    with outputs.writing(merged_state.NAME) as path, results.writing(path) as file:
        merged_state.save_format(file)
        for number, each in enumerate(merged):
            firsts = list(each.units.values())
            merged_state.save_feature(file, number, each.figures.moments, list(each.figures.quantiles), firsts)
            for name in (merged_state.QUANTILES, merged_state.STEPS):
                for first, piece in zip(firsts, _from_units(job, name, each.units), strict=True):
                    file.put(state.member(number, name, first), piece)


def _subject(job: MergeJob) -> str:
    uris, shares = [source.uri for source in job.plan.sources], job.plan.shares
    if not shares:
        return ", ".join(uris)
    return ", ".join(f"{uri} ({share:.1%})" for uri, share in zip(uris, shares, strict=True))


def _summary(job: MergeJob, merged: list[_Merged]) -> str:
    is_exact = all(
        (each.exact | (quantile.low == quantile.high)).all() for each in merged for quantile in each.quantiles.values()
    )
    return (
        f"Merged {counted(len(job.plan.sources), 'input')}{' by weight' if job.plan.shares else ''}. "
        f"{stats_file.summary([each.figures for each in merged])} "
        f"The quantiles are {'exact' if is_exact else 'estimates, within the quantile_bounds of stats.json'}."
    )
