"""Exact COIL scoring over all shards."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tensormill import storage
from tensormill.dataset.layouts import coil, index, index_shard
from tensormill.engine import downloads, lone_file, progress
from tensormill.errors import DataError, counted, explained, raise_all
from tensormill.formats import dtypes, values
from tensormill.formats.dtypes import Array
from tensormill.steps.sharding.settings import SearchSettings

_SCORES = 1 << 24
"""Scores held at once."""


class Queries(NamedTuple):
    ids: Array
    vectors: Array
    tokens: Array
    """Each token occurrence's token, with its query's row in `owners` and its vector in `token_vectors`."""
    owners: Array
    token_vectors: Array

    def part(self, first: int, stop: int) -> "Queries":
        kept = (self.owners >= first) & (self.owners < stop)
        occurrences = self.tokens[kept], self.owners[kept] - first, self.token_vectors[kept]
        return Queries(self.ids[first:stop], self.vectors[first:stop], *occurrences)


class Ranking(NamedTuple):
    ids: Array
    scores: Array

    def joined(self, other: "Ranking") -> "Ranking":
        return Ranking(np.append(self.ids, other.ids), np.append(self.scores, other.scores))

    def top(self, count: int) -> "Ranking":
        """The best documents, in order. Ties go to the lower id."""
        ids, scores = self
        if len(scores) > count:
            kept = scores >= np.partition(scores, -count)[-count]
            ids, scores = ids[kept], scores[kept]
        order = np.lexsort((ids, -scores))[:count]
        return Ranking(ids[order], scores[order])


def rank(settings: SearchSettings) -> str:
    with explained(), downloads.watched():
        lone_file.check_replaceable(settings.out)
        manifests = index.finished_shards(settings.index)
        queries = _read_queries(settings.queries, manifests[0]["kinds"])
        best: dict[int, Ranking] = {}
        is_indexed = np.zeros(len(queries.tokens), bool)
        with progress.bar("search", len(manifests)) as advance:
            for manifest in manifests:
                shard = index_shard.Shard(manifest)
                is_indexed |= np.isin(queries.tokens, shard.tokens)
                for row, ranking in enumerate(_rank_shard(shard, queries, settings.top)):
                    best[row] = best[row].joined(ranking).top(settings.top) if row in best else ranking
                advance(1)
        downloads.check()
        with lone_file.writing(settings.out) as path, path.open("w") as file:
            for row, query in enumerate(queries.ids.tolist()):
                file.writelines(_lines(query, best[row], settings.format))
    if unmatched := len(queries.ids) - len(np.unique(queries.owners[is_indexed])):
        print(
            f"warning: no token of {unmatched:,} of the {counted(len(queries.ids), 'query', 'queries')} is in the "
            "index, so only document vectors rank those. Did queries and documents have the same tokenizer?",
            file=sys.stderr,
        )
    return f"Ranked {counted(len(best), 'query', 'queries')} over {counted(len(manifests), 'shard')}: {settings.out}"


def _rank_shard(shard: index_shard.Shard, queries: Queries, count: int) -> Iterator[Ranking]:
    """Each query's best documents in one shard."""
    ids = shard.ids.read()
    step = max(1, _SCORES // max(1, len(ids)))
    for first in range(0, len(queries.ids), step):
        for scores in _score(shard, queries.part(first, first + step)):
            yield Ranking(ids, scores).top(count)


def _read_queries(folder: str, kinds: list[list[int | str]]) -> Queries:
    storage.require_folder(folder)
    outlines, problems = coil.outline_all([folder])
    raise_all(problems)
    raise_all([found for found in coil.unlike(outlines[0], kinds, "the index's") if found.code == "wrong-shape"])
    split = coil.Split(outlines[0].entries)
    tokens, _, counts = split.offsets()
    vectors, token_vectors = (_wide(reps.read()) for reps in (split.cls_reps, split.tok_reps))
    values.check_finite(split.entries[0].uri, vectors)
    values.check_finite(split.entries[2].uri, token_vectors)
    owners = np.concatenate([np.zeros(0, np.int32), *split.posting_rows()])
    return Queries(split.ids, vectors, np.repeat(tokens, counts), owners, token_vectors)


def _score(shard: index_shard.Shard, queries: Queries) -> Array:
    """Summed in float64 and then rounded, since BLAS gives equal documents last bits that depend on their rows."""
    scores, at = np.empty((len(queries.ids), shard.cls_reps.shape[0])), 0
    with np.errstate(all="ignore"):
        for block in shard.cls_reps.blocks():
            scores[:, at : at + len(block)] = queries.vectors @ _wide(block).T
            at += len(block)
        wanted, positions, _ = np.intersect1d(shard.tokens, queries.tokens, return_indices=True)
        for token, position in zip(wanted, positions, strict=True):
            _add_token(scores, shard, position, queries, np.flatnonzero(queries.tokens == token))
        rounded = scores.astype(np.float32)
    if not np.isfinite(rounded).all():
        raise DataError(f"{storage.parent(shard.cls_reps.source.uri)}: it holds NaN or Inf. Validate its splits.")
    return rounded


def _add_token(scores: Array, shard: index_shard.Shard, position: int, queries: Queries, occurrences: Array) -> None:
    """For each occurrence, add each document's best match with the same token, if that is positive."""
    start, end = shard.offsets[position : position + 2].tolist()
    step = max(1, _SCORES // 4 // (len(occurrences) + queries.token_vectors.shape[1]))
    while start < end:
        rows = shard.document_rows(start, min(start + step, end))
        runs = np.flatnonzero(np.diff(rows, prepend=-1))
        taken = len(rows) if start + step >= end else int(runs[-1])  # The last run may go on in the next block.
        if not taken:
            step *= 2
            continue
        runs = runs[runs < taken]
        vectors = _wide(shard.tok_reps.rows(start, start + taken))
        matches = np.maximum.reduceat(queries.token_vectors[occurrences] @ vectors.T, runs, axis=1)
        for owner, best in zip(queries.owners[occurrences], np.maximum(matches, 0), strict=True):
            scores[owner, rows[runs]] += best
        start += taken


def _lines(query: int, ranking: Ranking, format: str) -> Iterator[str]:
    """Each score has five decimals, or as many as give its float32 back, so different scores never tie."""
    for place, (document, value) in enumerate(zip(ranking.ids.tolist(), ranking.scores, strict=True), 1):
        score = np.format_float_positional(value, min_digits=5)
        if format == "coil":
            yield f"{query}\t{document}\t{score}\n"
        else:
            yield f"{query} Q0 {document} {place} {score} tensormill\n"


def _wide(array: Array) -> Array:
    return dtypes.widen(array).astype(np.float64)
