"""The output of `tensormill pack`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from torch.utils.data import Dataset

from tensormill import storage
from tensormill.datasets import packed, references
from tensormill.engine.settings import Location
from tensormill.files import dtypes
from tensormill.files.dtypes import Array
from tensormill.loading import cache
from tensormill.loading.arguments import checked_index
from tensormill.loading.latents import Transform


class PackedDataset(Dataset[tuple[Any, int]]):
    """The items of `LatentDataset` in the same order, from memory-mapped shards.

    From a bucket, a shard is downloaded into `cache_dir` when first needed, once on a machine, and checked against the
    manifest. The default is ~/.cache/tensormill.
    """

    def __init__(self, uri: references.Pointer, transform: Transform = None, cache_dir: Location | None = None) -> None:
        self.uri, self.transform = references.resolve_here(uri), transform
        self._pack = packed.Pack.require(self.uri)
        self._cache = f"{storage.normalize(cache_dir or cache.default_folder())}/{self._pack.manifest.content_hash()}"
        self._firsts = np.cumsum([0, *self._pack.rows])
        # Pinned now, so that packing again during training is an error and never a mix of old and new.
        self._entries, self._listed = self._pack.shard_entries(), self._pack.shards()
        self._shards: dict[int, Array] = {}
        self._targets = self._pack.targets()
        self.classes = self._pack.classes
        self.class_to_idx = {name: target for target, name in enumerate(self.classes)}

    @cached_property
    def targets(self) -> list[int]:
        return list(self._targets.tolist())

    @cached_property
    def names(self) -> list[str]:
        """Each item's original path below its split folder."""
        return self._pack.names()

    def __len__(self) -> int:
        return len(self._targets)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[tuple[Any, int]]:
        """A whole batch in one gather for each shard. DataLoader calls this."""
        wanted = np.array([checked_index(index, len(self)) for index in indices], np.int64)
        shards = np.searchsorted(self._firsts, wanted, side="right") - 1
        latents: list[Any] = [None] * len(wanted)
        for shard in np.unique(shards).tolist():
            places = np.flatnonzero(shards == shard)
            rows = dtypes.to_torch(self._shard(shard).take(wanted[places] - self._firsts[shard], axis=0))
            for place, latent in zip(places.tolist(), rows.unbind(), strict=True):
                latents[place] = latent
        if self.transform is not None:
            latents = list(map(self.transform, latents))
        return list(zip(latents, self._targets[wanted].tolist(), strict=True))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_shards": {}}  # Pickling a mapped shard would copy it.

    def _shard(self, number: int) -> Array:
        if number not in self._shards:
            entry = self._entries[number]
            shard = self._listed[entry.uri]
            if not storage.is_path(entry.uri):
                entry = cache.checked_copy(entry, shard.digest, f"{self._cache}/{packed.shard_name(number)}")
            self._shards[number] = shard.mapped(entry)
        return self._shards[number]
