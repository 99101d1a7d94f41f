"""Opening the output of `tensormill stats` or `tensormill merge`, and matching the features of two such folders."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from operator import attrgetter

import numpy as np

from tensormill import storage
from tensormill.dataset import references
from tensormill.distributions import counted_files, distribution, merged_state, sample_spread, state, stats_file
from tensormill.distributions.distribution import Distribution, Quantile
from tensormill.distributions.figures import NAME_WITHOUT_KEY
from tensormill.distributions.gaussian import Spread
from tensormill.distributions.merged_state import MergedState
from tensormill.distributions.moments import Moments
from tensormill.distributions.sample_spread import SampleSpread
from tensormill.distributions.stats_file import HISTOGRAM
from tensormill.distributions.view import STORED, View
from tensormill.errors import BadFileError, DataError, UsageError, counted
from tensormill.formats import documents, npy
from tensormill.formats.documents import Json
from tensormill.formats.dtypes import Array
from tensormill.formats.manifest import Manifest
from tensormill.formats.tensor import Tensor
from tensormill.storage import Entry

_STEPS = ("statistics", "merge")


@dataclass(frozen=True)
class StatsFolder:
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

    def __init__(self, folder: StatsFolder, number: int, first_dim: int, name: str, entry: Json) -> None:
        """`first_dim` is its first row in histogram.npy."""
        self._folder, self._number, self._first_dim = folder, number, first_dim
        self.name = name
        self.key: str | None = entry["key"]
        self.names: list[str] | None = entry.get("names")
        self.files: int = entry["files"]
        self.rows: int = entry["rows"]
        self.sample: str | None = entry.get("sample")
        self.samples: int | None = entry.get("samples")
        self.view = View.from_json(entry.get("view"))
        self.row_norms = _row_norms(entry) if "row_norm" in entry else None
        self.dims: int = entry["dims"]
        self.axis: int = entry["axis"]
        self.ndim: int = entry["ndim"]
        self.flatten: bool = entry.get("flatten", False)
        self.gaussian: Spread | None = entry.get("gaussian")
        self.bins: int = entry["bins"]
        self.legacy_bins: bool = entry["legacy_bins"]
        self.rounded: bool = entry["quantiles_rounded_to_float32"]
        self.empty: list[str] = entry["empty"]
        self.skipped: dict[str, str] = {file["file"]: file["reason"] for file in entry["skipped"]}
        self.count, self.nan, self.inf = (_floats(entry[figure]) for figure in ("count", "nan", "inf"))
        self.low, self.high, self.mean, self.std = (_floats(entry[figure]) for figure in ("min", "max", "mean", "std"))
        self.variance = _floats(entry["sampled"]["variance"] if self.gaussian else [])
        self.levels = [float(level) for level in entry["quantiles"]]
        self._listed = [_floats(values) for values in entry["quantiles"].values()] if folder.lacks_state else []
        self.is_weighted = "weighted_count" in entry
        self.weighted_count = _floats(entry["weighted_count"]) if self.is_weighted else self.count
        self.effective_count = _floats(entry["effective_count"]) if self.is_weighted else self.count

    @property
    def has_name(self) -> bool:
        """Bare tensors have none of their own."""
        return self.key is not None or self.name != NAME_WITHOUT_KEY

    @property
    def axis_from_the_end(self) -> int | None:
        """As `Normalizer` counts it. None if there is one dimension, which every axis gives alike."""
        if self.dims == 1:
            return None
        return self.axis - self.ndim if self.axis >= 0 else self.axis

    @cached_property
    def sample_spread(self) -> SampleSpread:
        return sample_spread.load(counted_files.members_in(self._folder.uri), self._number, self.dims)

    def moments(self) -> Moments:
        if self._folder.merged:
            return MergedState(self._folder.merged, self._number).moments
        if self._folder.state:
            return state.load(self._folder.state)[self._number].moments
        moments, known = Moments.empty(self.dims), self.count > 0
        moments.count[:], moments.nan[:], moments.inf[:] = self.count, self.nan, self.inf
        moments.low[known], moments.high[known] = self.low[known], self.high[known]
        moments.mean[known], moments.m2[known] = self.mean[known], (self.std**2 * self.count)[known]
        return moments

    def histograms(self, dims: range) -> Array:
        entry = self._folder.histogram
        table = npy.read(storage.at(entry.uri).open(entry))
        assert isinstance(table, Tensor)
        return table.read(((self._first_dim + dims.start, self._first_dim + dims.stop), (0, self.bins)))

    def quantiles(self, dims: range) -> dict[float, Quantile]:
        """Those that were saved, which need not be the levels that stats.json lists."""
        if self._folder.merged:
            return MergedState(self._folder.merged, self._number).quantiles(dims)
        if self._folder.state:
            stated = state.load(self._folder.state)[self._number].quantiles(dims)
        else:
            stated = {
                level: values[dims.start : dims.stop] for level, values in zip(self.levels, self._listed, strict=True)
            }
        if self.rounded:
            return {level: distribution.rounded_quantile(values) for level, values in stated.items()}
        return {level: Quantile(values, values, values) for level, values in stated.items()}

    def distributions(self, dims: range) -> Iterator[Distribution]:
        if self._folder.merged:
            return MergedState(self._folder.merged, self._number).distributions(dims)
        if self._folder.state is None:
            return map(distribution.narrowest, self._enclosures(dims, rounded=self.rounded))
        saved = state.load(self._folder.state)[self._number]
        if saved.exact:
            return (distribution.of_values(values, counts) for values, counts in saved.counts(dims))
        by_pattern = (distribution.of_buckets(*cells, rounded=saved.rounded) for cells in saved.counts(dims))
        others = self._enclosures(dims, rounded=saved.rounded)
        return (distribution.narrowest([one, *more]) for one, more in zip(by_pattern, others, strict=True))

    def _enclosures(self, dims: range, *, rounded: bool) -> Iterator[list[Distribution]]:
        """From each dimension's histogram and quantiles. With `rounded`, some values are not float32 values."""
        histograms, quantiles = self.histograms(dims), self.quantiles(dims)
        for place, dim in enumerate(dims):
            count, low, high = int(self.count[dim]), self.low[dim], self.high[dim]
            if not count:
                yield [Distribution.empty()]
                continue
            bounds = {level: (stated.low[place], stated.high[place]) for level, stated in quantiles.items()}
            yield [
                distribution.of_histogram(histograms[place], low, high, legacy=self.legacy_bins, rounded=rounded),
                distribution.of_quantiles(count, low, high, bounds),
            ]


def locate(location: str) -> StatsFolder:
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
    return StatsFolder(folder, _unchanged(manifest, stats_file.NAME), _unchanged(manifest, HISTOGRAM), *saved)


def _advice(folder: str) -> str:
    store = storage.at(folder)
    within = [f"{folder}/{branch}/statistics" for branch in store.children(folder)[1]]
    candidates = [uri for uri in within if store.stat(f"{uri}/{stats_file.NAME}")]
    return f"Give {' or '.join(candidates)}." if candidates else "Give an output folder of `tensormill stats`."


def _unchanged(manifest: Manifest, name: str) -> Entry:
    entry = manifest.entry(name)
    if storage.at(entry.uri).digest(entry.uri) != manifest.outputs[name]:
        raise BadFileError(entry.uri, "it is not the file that its manifest lists. Run the step again.")
    return entry._replace(touched=0)  # Its checksum has just vouched for it.


@lru_cache(maxsize=256)
def _features(folder: StatsFolder) -> list[Feature]:
    """Every unit needs them, and parsing them can take longer than a unit's work."""
    document = json.loads(storage.at(folder.uri).fetch(folder.stats))
    documents.refuse_newer(folder.stats.uri, document["format"])
    features, first_dim = [], 0
    for number, (name, entry) in enumerate(stats_file.entries(document).items()):
        features.append(Feature(folder, number, first_dim, name, entry))
        first_dim += entry["dims"]
    return features


def _floats(values: list[float | None]) -> Array:
    return np.array(values, np.float64)


def _row_norms(entry: Json) -> Moments:
    norms, stated = Moments.empty(1), entry["row_norm"]
    if count := entry["row_norm_count"]:
        mean, std, low, high = _floats([stated[figure] for figure in ("mean", "std", "min", "max")])
        norms.count[:], norms.mean[:], norms.m2[:], norms.low[:], norms.high[:] = count, mean, std**2 * count, low, high
    return norms


@dataclass(frozen=True)
class Match:
    pairs: list[tuple[int, int]] = field(default_factory=list)
    """The places, on each side, of the features that go together dimension by dimension."""
    added: list[str] = field(default_factory=list)
    """A sentence for each feature that the other side lacks."""
    lost: list[str] = field(default_factory=list)
    """A sentence for each feature that only the other side has."""
    conflicts: list[str] = field(default_factory=list)
    """A sentence for each feature whose dimensions differ."""


def match(features: Sequence[Feature], others: Sequence[Feature], there: str) -> Match:
    """`there` is what messages call the `others`."""
    result, partners = Match(), _partners(features, others)
    for place, feature in enumerate(features):
        other_place = partners.get(place)
        if other_place is None:
            result.added.append(f"There is nothing in {there} to match {_called(feature)}.")
        elif conflict := _conflict(feature, others[other_place], there):
            result.conflicts.append(conflict)
        else:
            result.pairs.append((place, other_place))
    left = [other for place, other in enumerate(others) if place not in partners.values()]
    result.lost.extend(f"Only {there} has {_called(other)}." for other in left)
    return result


def refuse_other_views(folder: StatsFolder, other: StatsFolder) -> None:
    """Figures of one feature under two views describe different things, whatever the data."""
    features, others = folder.features(), other.features()
    for place, other_place in _partners(features, others).items():
        views = features[place].view, others[other_place].view
        if views[0] != views[1]:
            here, there = ("as it is stored" if view == STORED else f"with {view}" for view in views)
            advice = " --mask none counts padding too." if bool(views[0].mask) != bool(views[1].mask) else ""
            raise UsageError(
                f"{folder.uri}: {_called(features[place])} was measured {here}, but {there} in {other.uri}. "
                f"Run `tensormill stats` on both with the same options.{advice}"
            )


def _partners(features: Sequence[Feature], others: Sequence[Feature]) -> dict[int, int]:
    """By name, and what is left by key, since one side may have been renamed for an export."""
    if len(features) == len(others) == 1:  # `_conflict` compares their names.
        return {0: 0}
    partners: dict[int, int] = {}
    for label in (attrgetter("name"), attrgetter("key")):
        free = {label(other): place for place, other in enumerate(others) if place not in partners.values()}
        for place, feature in enumerate(features):
            if place not in partners and label(feature) in free:
                partners[place] = free.pop(label(feature))
    return partners


def _called(feature: Feature) -> str:
    return f"the feature {feature.name!r}" if feature.has_name else "the feature"


def _conflict(feature: Feature, other: Feature, there: str) -> str | None:
    if feature.dims != other.dims:
        return (
            f"The width of {_called(feature)} is {counted(feature.dims, 'dimension')}, but {other.dims:,} in {there}."
        )
    if feature.has_name and other.has_name and feature.name != other.name and feature.key != other.key:
        return (
            f"The feature is {feature.name!r}, but {other.name!r} in {there}. If they are the same, rename one with "
            "`tensormill merge STATS --name NAME`."
        )
    if feature.axis_from_the_end != other.axis_from_the_end:
        return (
            f"The figures of {_called(feature)} are along axis {feature.axis} of {feature.ndim}, but along axis "
            f"{other.axis} of {other.ndim} in {there}. Take both with one --axis."
        )
    renamed = _first_renamed(feature, other)
    if renamed and sorted(feature.names or ()) == sorted(other.names or ()):
        return f"The dimensions of {_called(feature)} are in another order in {there}: {renamed}."
    if renamed:
        advice = 'If they are the same, give both one list of "names" in a --schema.'
        return f"The dimensions of {_called(feature)} have other names in {there}: {renamed}. {advice}"
    return None


def _first_renamed(feature: Feature, other: Feature) -> str | None:
    for dim, (name, other_name) in enumerate(zip(feature.names or (), other.names or (), strict=False)):
        if name != other_name:
            return f"dimension {dim} is {name!r} here, and {other_name!r} there"
    return None
