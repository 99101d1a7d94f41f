"""The output of `tensormill mix`."""

import bisect
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from torch.utils.data import ConcatDataset

from tensormill import storage
from tensormill.datasets import packed, references
from tensormill.engine.settings import Location
from tensormill.errors import DataError
from tensormill.files import documents
from tensormill.files.documents import Json
from tensormill.files.manifest import Manifest
from tensormill.loading.arguments import checked_index
from tensormill.loading.latents import Transform
from tensormill.loading.packed import PackedDataset
from tensormill.loading.sampler import MixtureSampler


class _Joined(ConcatDataset[tuple[Any, int]]):
    """A ConcatDataset that passes each source its share of a batch at once."""

    def __getitems__(self, indices: Sequence[int]) -> list[tuple[Any, int]]:
        firsts = [0, *self.cumulative_sizes]
        wanted: dict[int, dict[int, int]] = defaultdict(dict)
        for place, index in enumerate(checked_index(index, len(self)) for index in indices):
            source = bisect.bisect_right(firsts, index) - 1
            wanted[source][place] = index - firsts[source]
        items: dict[int, tuple[Any, int]] = {}
        for source, rows in wanted.items():
            dataset: Any = self.datasets[source]
            items.update(zip(rows, dataset.__getitems__(list(rows.values())), strict=True))
        return [items[place] for place in range(len(indices))]


def open_mixture(
    uri: references.Pointer,
    *,
    global_batch_size: int,
    rank: int = 0,
    world_size: int = 1,
    start_step: int = 0,
    transform: Transform = None,
    cache_dir: Location | None = None,
) -> tuple[ConcatDataset[tuple[Any, int]], MixtureSampler]:
    """The dataset and batch sampler of a recorded mixture. A source that has changed since is an error."""
    folder, record = _read(references.resolve_here(uri))
    datasets = [PackedDataset(_locate(folder, source), transform, cache_dir) for source in record["sources"]]
    sampler = MixtureSampler(
        map(len, datasets),
        [source["weight"] for source in record["sources"]],
        seed=record["seed"],
        global_batch_size=global_batch_size,
        rank=rank,
        world_size=world_size,
        start_step=start_step,
    )
    return _Joined(datasets), sampler


def _read(uri: str) -> tuple[str | None, Json]:
    """The mixture's folder and record. A component's `result` is a copy of the record, away from its folder."""
    folder = uri.removesuffix(f"/{packed.MIXTURE}")
    copy = documents.load(uri, "mixture") if folder == uri and storage.at(uri).stat(uri) else None
    if copy:
        return None, copy
    Manifest.require(folder, "mixing", "mix")
    record = documents.load(f"{folder}/{packed.MIXTURE}", "mixture")
    if record is None:
        raise DataError(f"{folder}/{packed.MIXTURE}: no such file. Run `tensormill mix` again.")
    return folder, record


def _locate(folder: str | None, source: Json) -> str:
    """Beside the mixture if they were copied together, or else where it was recorded."""
    places = [source["uri"]]
    beside = storage.follow(folder, source["relative"]) if folder and source["relative"] else None
    if beside:
        places.insert(0, beside)
    changed = []
    for manifest in filter(None, map(Manifest.load, places)):
        if manifest.content_hash() == source["content"]:
            return manifest.folder
        changed.append(manifest.folder)
    if changed:
        raise DataError(f"{changed[0]}: this source has changed since it was mixed. Run `tensormill mix` again.")
    raise DataError(f"{source['uri']}: this source of the mixture is missing or unfinished. Pack it again.")
