"""Opening the output of `tensormill stats` or `tensormill merge`."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tensormill import storage
from tensormill.datasets import references
from tensormill.distributions import enclosures
from tensormill.distributions.distribution import Distribution
from tensormill.errors import BadFileError, DataError, UsageError
from tensormill.files import npy
from tensormill.files.documents import Json
from tensormill.files.dtypes import Array
from tensormill.files.manifest import Manifest
from tensormill.storage import Entry

STATS = "stats.json"
HISTOGRAM = "histogram.npy"
_STEPS = ("statistics", "merge")


@dataclass(frozen=True)
class Source:
    """A folder of finished statistics as it was when a step planned. Reading fails if its files have changed since."""

    uri: str
    entries: tuple[Entry, ...]

    def entry(self, name: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.uri == f"{self.uri}/{name}"), None)

    def features(self) -> list["Feature"]:
        return _features(self)


class Feature:
    """One feature's entry in stats.json. Each array has a value for each dimension, which is NaN for null."""

    def __init__(self, source: Source, name: str | None, entry: Json) -> None:
        self.source, self.name = source, name
        self.key: str | None = entry["key"]
        self.names: list[str] | None = entry.get("names")
        self.rows: int = entry["rows"]
        self.dims: int = entry["dims"]
        self.bins: int = entry["bins"]
        self.count, self.low, self.high, self.mean, self.std = (
            np.array(entry[figure], float) for figure in ("count", "min", "max", "mean", "std")
        )
        self.quantiles = {float(level): np.array(values, float) for level, values in entry["quantiles"].items()}
        self.rounded: bool = entry["quantiles_rounded_to_float32"]
        self.legacy_bins: bool = entry["legacy_bins"]
        self.effective_count = self.count
        self.is_weighted = False

    def distributions(self, dims: range) -> Iterator[Distribution]:
        for dim, counts in zip(dims, self.histograms(dims), strict=True):
            if not self.count[dim]:
                yield Distribution.empty()
                continue
            low, high = self.low[dim], self.high[dim]
            quantiles: Mapping[float, float] = {level: values[dim] for level, values in self.quantiles.items()}
            yield enclosures.narrowest(
                [
                    enclosures.of_histogram(counts, low, high, legacy=self.legacy_bins, rounded=self.rounded),
                    enclosures.of_quantiles(int(self.count[dim]), low, high, quantiles, rounded=self.rounded),
                ]
            )

    def histograms(self, dims: range) -> Array:
        entry = self.source.entry(HISTOGRAM)
        assert entry
        table = npy.read(storage.at(entry.uri).open(entry))
        assert table
        return table.read(((dims.start, dims.stop), (0, self.bins)))


def locate(location: str) -> Source:
    """From a folder, its stats.json, or a `Dataset` that names the folder."""
    folder = references.resolve(location)
    store = storage.at(folder)
    if store.stat(folder):
        folder = storage.parent(folder)
    storage.require_folder(folder)
    manifest = Manifest.load(folder)
    if manifest is None:
        raise DataError(
            f"{folder}: no finished statistics are here. Give the whole output folder of `tensormill stats` or "
            "`tensormill merge`, with its manifest.json, once that has run to the end."
        )
    if manifest.step not in _STEPS:
        raise UsageError(f"{folder}: it holds the output of the {manifest.step} step. Give a folder with a {STATS}.")
    names = [name for name in manifest.outputs if name == STATS or name.endswith((".npy", ".npz"))]
    return Source(folder, tuple(_unchanged(manifest, name) for name in sorted(names)))


def _unchanged(manifest: Manifest, name: str) -> Entry:
    entry = manifest.entry(name)
    if storage.at(entry.uri).digest(entry.uri) != manifest.outputs[name]:
        raise BadFileError(entry.uri, "it is not the file that its manifest lists. Run the step again.")
    return entry


@lru_cache(maxsize=256)
def _features(source: Source) -> list[Feature]:
    entry = source.entry(STATS)
    assert entry
    document = json.loads(storage.at(entry.uri).fetch(entry))
    return [Feature(source, document["key"], document)]
