"""Puts the folds' pieces together, and publishes the state, stats.json, the histograms, the exports and the report."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from tensormill.dataset import schema_file
from tensormill.distributions import exports, publishing, sample_spread, state, stats_file
from tensormill.distributions.figures import Figures
from tensormill.distributions.moments import Moments
from tensormill.distributions.sparse_counts import Cells
from tensormill.engine import results
from tensormill.engine.publish import Outputs
from tensormill.engine.results import Result
from tensormill.errors import BadFileError, counted
from tensormill.formats import documents
from tensormill.formats.documents import Json
from tensormill.formats.dtypes import Array
from tensormill.steps.statistics import bins, count, histogram, plan, quantile_fold, reuse, row_cache, summary, totals
from tensormill.steps.statistics.features import Feature
from tensormill.steps.statistics.pieces import Piece, fetch, pieces_of
from tensormill.steps.statistics.plan import StatsJob
from tensormill.steps.statistics.settings import StatsSettings
from tensormill.steps.statistics.summary import Files, Summary
from tensormill.steps.statistics.totals import BINS, PATTERNS, Totals


class _Folded:
    """The members of both folds' results. No name is in two of them."""

    def __init__(self, job: StatsJob, made: Summary) -> None:
        self._job = job
        self._holders: dict[str, Result] = {}
        self._shares: dict[str, tuple[str, int]] = {}
        for fold, shares in ((totals.FOLD, made.count_shares), (quantile_fold.FOLD, made.histogram_shares)):
            for index, result in enumerate(job.results(fold, lambda result: result, range(shares))):
                self._holders |= dict.fromkeys(result.names, result)
                self._shares[result.uri] = fold, index

    def get(self, pieces: Sequence[Piece], what: str) -> Iterator[Array]:
        try:
            yield from fetch([(self._holders[piece.member(what)], piece.member(what)) for piece in pieces])
        except BadFileError as error:
            fold, index = self._shares[error.file]
            self._job.discard(fold, [index])


def merge(job: StatsJob) -> None:
    row_cache.forget()
    settings, made, found = job.settings, summary.load(job), totals.load(job)
    folded, (files, identities), staged = _Folded(job, made), summary.load_files(job), Outputs(job)
    every_piece = pieces_of(job.plan.selection.features)
    pieces = [[piece for piece in every_piece if piece.feature == number] for number in range(len(found))]
    quantiles = [
        np.concatenate(list(folded.get(own, quantile_fold.FOLD))) if each.quantiles is None else each.quantiles
        for each, own in zip(found, pieces, strict=True)
    ]
    with staged.writing(state.NAME) as path, results.writing(path) as saved:
        levels = exports.needed_quantiles(settings)
        header = state.Header(documents.tag("state"), made.features, levels, settings.bins, settings.legacy_bins)
        saved.save(state.HEADER, header)
        for number, own in enumerate(pieces):
            saved.put(state.member(number, "moments"), found[number].moments.table)
            _save_pieces(saved, folded, own, None if made.features[number].exact else quantiles[number])
    selection = job.plan.selection
    record = reuse.Sources(
        reuse.meaning(selection, settings),
        files.aside,
        [each.extremes.files.tolist() for each in found],
    )
    spreads = sample_spread.members(summary.load_spreads(job))
    _publish(
        staged,
        settings,
        job.plan,
        [_figures(job, files, *each) for each in zip(made.features, found, quantiles, strict=True)],
        partial(_histograms, folded, pieces, settings.bins),
        warnings=job.plan.not_read + job.notes,
        passed_over=job.plan.passed_over | {uri: each.reason for uri, each in files.aside.items() if each.reason},
        note=" ".join([*job.plan.remarks, _what_was_reused(job, made)]),
        details=reuse.save(staged, record, identities, spreads) | _details(job, made) | job.plan.meta.details(),
    )


def _save_pieces(
    saved: results.ResultWriter, folded: _Folded, pieces: Sequence[Piece], quantiles: Array | None
) -> None:
    """`quantiles` are given where they, and the bins, do not follow from the patterns."""
    for what in (PATTERNS,) if quantiles is None else (PATTERNS, BINS):
        for piece, data in zip(pieces, folded.get(pieces, what), strict=True):
            saved.put(piece.member(what), data)
    if quantiles is not None:
        for piece in pieces:
            saved.put(piece.member("quantiles"), quantiles[piece.span])


def _figures(job: StatsJob, files: Files, feature: state.Described, found: Totals, quantiles: Array) -> Figures:
    low_files, high_files = ([uri or None for uri in side] for side in found.extremes.files.tolist())
    variance = None
    if job.settings.gaussian == "logvar":
        variances = Moments(found.tables[:, 1, feature.dims // 2 :])
        variance = np.where(variances.count > 0, variances.mean, np.nan)
    return Figures(
        key=None,
        files=feature.files,
        skipped=files.skipped,
        empty=[uri for uri, each in files.aside.items() if each.reason is None],
        moments=found.moments,
        quantiles=dict(zip(exports.needed_quantiles(job.settings), quantiles.T, strict=True)),
        rounded=False,
        low_files=low_files,
        high_files=high_files,
        variance=variance,
        sample=job.plan.selection.sample,
        samples=feature.samples,
        row_norms=Moments(np.array(feature.row_norms)[:, None]) if feature.row_norms else None,
    )


def _histograms(folded: _Folded, pieces: list[list[Piece]], width: int, feature: int) -> Iterator[Array]:
    return (bins.dense(Cells.of_run(run), width) for run in folded.get(pieces[feature], BINS))


def _what_was_reused(job: StatsJob, made: Summary) -> str:
    reused = job.plan.reused
    if reused is None:
        return f"The earlier run was not reused, because {job.plan.not_reused}." if job.plan.not_reused else ""
    new = counted(reused.new_files, "new file")
    if any(made.needs_pass_two):
        read = "read them once instead of twice" + (f", beside {new}" if reused.new_files else "")
    else:
        read = f"read {new}" if reused.new_files else "read no data"
    return f"Reused the earlier counts of {counted(reused.files, 'file')}, and {read}."


def _details(job: StatsJob, made: Summary) -> documents.Json:
    second = job.unit_count if any(made.needs_pass_two) else 0
    passes = {count.PASS: len(count.units(job)), histogram.PASS: second}
    reused_files = job.plan.reused.files if job.plan.reused else 0
    schema = schema_file.to_json(job.plan.selection.reader.schema)
    return {"reused_files": reused_files, "pass_units": passes, "schema": schema, "remarks": job.plan.remarks}


def _publish(
    outputs: Outputs,
    settings: StatsSettings,
    made: plan.StatsPlan,
    counts: Sequence[Figures],
    histograms: publishing.Histograms,
    *,
    warnings: Sequence[str],
    passed_over: Mapping[str, str],
    note: str,
    details: Json,
) -> None:
    """`counts` need hold only what the passes found."""
    features = [_described(*pair, settings) for pair in zip(counts, made.selection.features, strict=True)]
    own_warnings = [stats_file.warnings(figures) for figures in features]
    all_warnings = [
        *publishing.of_all_features(features, own_warnings),
        *warnings,
        *exports.warnings(settings, features, made.meta),
    ]
    shown = publishing.write_histograms(outputs, settings.bins, histograms, features)
    entries = {
        figures.name: stats_file.entry(figures, settings, lines)
        for figures, lines in zip(features, own_warnings, strict=True)
    }
    unread = [{"file": file, "reason": passed_over[file]} for file in sorted(passed_over)[: plan.PASSED_OVER]]
    outputs.write(stats_file.NAME, stats_file.assemble(entries, all_warnings, {"passed_over": unread}))
    publishing.write_exports(outputs, settings, features, made.meta)
    if not settings.no_report:
        publishing.write_report(outputs, _subject(settings, features), features, shown, all_warnings)
    summary = " ".join([stats_file.summary(features), *exports.remarks(settings, features, made.meta), note]).rstrip()
    outputs.publish(summary, publishing.metrics(features) | {"warnings": len(all_warnings)}, all_warnings, **details)


def _described(figures: Figures, feature: Feature, settings: StatsSettings) -> Figures:
    return dataclasses.replace(
        figures,
        name=feature.name,
        key=feature.key,
        names=feature.names,
        axis=feature.axis,
        ndim=feature.ndim,
        flatten=feature.flatten,
        gaussian=settings.gaussian,
        view=feature.view,
    )


def _subject(settings: StatsSettings, features: Sequence[Figures]) -> str:
    only = features[0]
    key = [f"key {only.key}"] if only.key and len(features) == 1 else []
    axes = dict.fromkeys(f"axis {figures.axis}" for figures in features if not figures.flatten)
    views = dict.fromkeys(str(figures.view) for figures in features)
    return ", ".join([*settings.inputs, *key, *(axes or ["flattened"]), *filter(None, views)])
