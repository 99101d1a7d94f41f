"""Opening the output of `tensormill stats` or `tensormill merge`."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tensormill import storage
from tensormill.dataset import references
from tensormill.dataset.fields import NAME_WITHOUT_KEY
from tensormill.distributions import enclosures, merged_state, state, stats_file
from tensormill.distributions.distribution import Distribution, Quantile
from tensormill.distributions.gaussian import Spread
from tensormill.distributions.merged_state import MergedState
from tensormill.distributions.moments import Moments
from tensormill.distributions.stats_file import HISTOGRAM
from tensormill.errors import BadFileError, DataError, UsageError
from tensormill.formats import documents, npy
from tensormill.formats.documents import Json
from tensormill.formats.dtypes import Array
from tensormill.formats.manifest import Manifest
from tensormill.formats.tensor import Tensor
from tensormill.storage import Entry

_STEPS = ("statistics", "merge")


@dataclass(frozen=True)
class Source:
    """A folder of finished statistics as it was when a step planned. Reading fails if its files have changed since."""

    uri: str
    stats: Entry
    histogram: Entry
    state: Entry | None
    """From `stats`, after release 0.1.0."""
    merged: Entry | None
    """From `merge`."""

    def features(self) -> list["Feature"]:
        return _features(self)

    @property
    def lacks_state(self) -> bool:
        return self.state is None and self.merged is None


class Feature:
    """One feature's entry in stats.json. Each array has a value for each dimension, which is NaN for null."""

    def __init__(self, source: Source, number: int, first_dim: int, name: str, entry: Json) -> None:
        """`first_dim` is its first row in histogram.npy."""
        self._source, self._number, self._first_dim = source, number, first_dim
        self.name = name
        self.key: str | None = entry["key"]
        self.names: list[str] | None = entry.get("names")
        self.files: int = entry["files"]
        self.rows: int = entry["rows"]
        self.dims: int = entry["dims"]
        self.axis: int = entry["axis"]
        self.ndim: int = entry["ndim"]
        self.flatten: bool = entry.get("flatten", False)
        self.gaussian: Spread | None = entry.get("gaussian")
        self.bins: int = entry["bins"]
        self.legacy_bins: bool = entry["legacy_bins"]
        self.rounded: bool = entry["quantiles_rounded_to_float32"]
        self.empty: list[str] = entry["empty"]
        self.skipped: dict[str, str] = {each["file"]: each["reason"] for each in entry["skipped"]}
        self.count, self.nan, self.inf = (_floats(entry[figure]) for figure in ("count", "nan", "inf"))
        self.low, self.high, self.mean, self.std = (_floats(entry[figure]) for figure in ("min", "max", "mean", "std"))
        self.variance = _floats(entry["sampled"]["variance"] if self.gaussian else [])
        self.levels = [float(level) for level in entry["quantiles"]]
        self._listed = [_floats(values) for values in entry["quantiles"].values()] if source.lacks_state else []
        self.is_weighted = "weighted_count" in entry
        self.weighted_count = _floats(entry["weighted_count"]) if self.is_weighted else self.count
        self.effective_count = _floats(entry["effective_count"]) if self.is_weighted else self.count

    @property
    def has_name(self) -> bool:
        """Bare tensors have none of their own."""
        return self.key is not None or self.name != NAME_WITHOUT_KEY

    def moments(self) -> Moments:
        if self._source.merged:
            return MergedState(self._source.merged, self._number).moments
        if self._source.state:
            return state.load(self._source.state)[self._number].moments
        moments, known = Moments.empty(self.dims), self.count > 0
        moments.count[:], moments.nan[:], moments.inf[:] = self.count, self.nan, self.inf
        moments.low[known], moments.high[known] = self.low[known], self.high[known]
        moments.mean[known], moments.m2[known] = self.mean[known], (self.std**2 * self.count)[known]
        return moments

    def histograms(self, dims: range) -> Array:
        entry = self._source.histogram
        table = npy.read(storage.at(entry.uri).open(entry))
        assert isinstance(table, Tensor)
        return table.read(((self._first_dim + dims.start, self._first_dim + dims.stop), (0, self.bins)))

    def quantiles(self, dims: range) -> dict[float, Quantile]:
        """Those that were saved, which need not be the levels that stats.json lists."""
        if self._source.merged:
            return MergedState(self._source.merged, self._number).quantiles(dims)
        if self._source.state:
            stated = state.load(self._source.state)[self._number].quantiles(dims)
        else:
            stated = {
                level: values[dims.start : dims.stop] for level, values in zip(self.levels, self._listed, strict=True)
            }
        if self.rounded:
            return {level: enclosures.rounded_quantile(values) for level, values in stated.items()}
        return {level: Quantile(values, values, values) for level, values in stated.items()}

    def distributions(self, dims: range) -> Iterator[Distribution]:
        if self._source.merged:
            return MergedState(self._source.merged, self._number).distributions(dims)
        if self._source.state is None:
            return map(enclosures.narrowest, self._enclosures(dims, rounded=self.rounded))
        saved = state.load(self._source.state)[self._number]
        if saved.exact:
            return (enclosures.of_values(values, counts) for values, counts in saved.counts(dims))
        by_pattern = (enclosures.of_buckets(*cells, rounded=saved.rounded) for cells in saved.counts(dims))
        others = self._enclosures(dims, rounded=saved.rounded)
        return (enclosures.narrowest([one, *more]) for one, more in zip(by_pattern, others, strict=True))

    def _enclosures(self, dims: range, *, rounded: bool) -> Iterator[list[Distribution]]:
        """From each dimension's histogram and quantiles. With `rounded`, some values are not float32 values."""
        histograms, quantiles = self.histograms(dims), self.quantiles(dims)
        for place, dim in enumerate(dims):
            count, low, high = int(self.count[dim]), self.low[dim], self.high[dim]
            if not count:
                yield [Distribution.empty()]
                continue
            bounds = {level: (each.low[place], each.high[place]) for level, each in quantiles.items()}
            yield [
                enclosures.of_histogram(histograms[place], low, high, legacy=self.legacy_bins, rounded=rounded),
                enclosures.of_quantiles(count, low, high, bounds),
            ]


def locate(location: str) -> Source:
    """From a folder, its stats.json, or a `Dataset` that names the folder."""
    uri = references.resolve(location)
    is_file = storage.at(uri).stat(uri) is not None
    folder = storage.parent(uri) if is_file else uri
    storage.require_folder(folder)
    manifest = Manifest.load(folder)
    if manifest is None or (is_file and storage.basename(uri) != stats_file.NAME):
        raise DataError(
            f"{uri}: no finished statistics are here. Give the whole output folder of `tensormill stats` or "
            "`tensormill merge`, with its manifest.json, once that has run to the end."
        )
    if manifest.step not in _STEPS:
        raise UsageError(f"{folder}: it holds the output of the {manifest.step} step. {_advice(folder)}")
    saved = (
        _unchanged(manifest, name) if name in manifest.outputs else None for name in (state.NAME, merged_state.NAME)
    )
    return Source(folder, _unchanged(manifest, stats_file.NAME), _unchanged(manifest, HISTOGRAM), *saved)


def _advice(folder: str) -> str:
    store = storage.at(folder)
    within = [f"{folder}/{branch}/statistics" for branch in store.children(folder)[1]]
    found = [uri for uri in within if store.stat(f"{uri}/{stats_file.NAME}")]
    return f"Give {' or '.join(found)}." if found else "Give an output folder of `tensormill stats`."


def _unchanged(manifest: Manifest, name: str) -> Entry:
    entry = manifest.entry(name)
    if storage.at(entry.uri).digest(entry.uri) != manifest.outputs[name]:
        raise BadFileError(entry.uri, "it is not the file that its manifest lists. Run the step again.")
    return entry


@lru_cache(maxsize=256)
def _features(source: Source) -> list[Feature]:
    """Every unit needs them, and parsing them can take longer than a unit's work."""
    document = json.loads(storage.at(source.uri).fetch(source.stats))
    documents.refuse_newer(source.stats.uri, document["format"])
    features, first_dim = [], 0
    for number, (name, entry) in enumerate(stats_file.entries(document).items()):
        features.append(Feature(source, number, first_dim, name, entry))
        first_dim += entry["dims"]
    return features


def _floats(values: list[float | None]) -> Array:
    return np.array(values, np.float64)
