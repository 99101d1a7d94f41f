"""The output of `tensormill pack`."""

import itertools
import operator
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import ByteSize, TypeAdapter, ValidationError
from torch.utils.data import Dataset

from tensormill import storage
from tensormill.dataset import references
from tensormill.dataset.layouts import packed
from tensormill.engine.settings import Location
from tensormill.errors import DataError, UsageError
from tensormill.loading import cache
from tensormill.loading.arguments import checked_index
from tensormill.loading.batches import NAME, SOURCE, Batch, Collate, OpenPack, Request
from tensormill.loading.latents import Transform
from tensormill.loading.shards import Shards


class PackedDataset(Dataset[Any]):
    """Samples from memory-mapped shards, each checked against its checksum as it is read.

    A pack of one field with labels gives `(tensor, target)`, and `transform` gets the tensor. Any other gives a dict
    by field name, with `target` if it has labels, and `transform` gets that dict. Give `collate` to the DataLoader.

    From a bucket, a shard is downloaded into `cache_dir` when first needed, once on a machine. The default is
    ~/.cache/tensormill. `cache_limit`, such as "50GiB", bounds the shards that are kept there.

    Text is a `str`, and a sample lacks the optional fields that it lacked when it was packed. With `with_names`, every
    sample is a dict, and has its `name` and its `source`, which is its pack's position in a mixture.

    The dataset stays as it is while its pack grows. `content` opens the earlier state that had that content hash.
    """

    def __init__(
        self,
        uri: references.Pointer,
        transform: Transform = None,
        cache_dir: Location | None = None,
        *,
        cache_limit: int | str | None = None,
        content: str | None = None,
        with_names: bool = False,
    ) -> None:
        self.pack, self.transform = _pack(references.resolve_here(uri), content), transform
        self.uri, self.with_names = self.pack.manifest.folder, with_names
        if with_names:
            _prepare_names(self.pack)
        copies = cache.ShardCache(storage.normalize(cache_dir or cache.default_folder()), _bytes(cache_limit))
        copies.shrink()
        self._shards = Shards(self.pack, copies)
        self._targets = self.pack.targets() if self.pack.has_labels else None
        self._length = len(self.pack.lengths)  # Reading the shapes here shares them with forked workers.
        self.classes = self.pack.classes
        self.class_to_idx = {name: target for target, name in enumerate(self.classes)}
        self.collate = Collate.of([self.pack])

    @cached_property
    def targets(self) -> list[int] | None:
        """None for a pack without labels."""
        return None if self._targets is None else list(self._targets.tolist())

    @cached_property
    def names(self) -> list[str]:
        """Each item's original path below the folder that was packed. `#` adds its row or size, if a file had many."""
        return self.pack.names()

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> Any:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> Sequence[Any]:
        """A whole batch at once. DataLoader calls this."""
        return batch([self], indices)


def batch(datasets: Sequence[PackedDataset], indices: Sequence[int]) -> Sequence[Any]:
    """The items at these positions in the datasets' concatenation."""
    firsts = np.array([0, *itertools.accumulate(map(len, datasets))])
    positions, total = list(map(operator.index, indices)), int(firsts[-1])
    if positions and not 0 <= min(positions) <= max(positions) < total:
        positions = [checked_index(position, total) for position in positions]
    wanted = np.array(positions, np.int64)
    chosen = firsts.searchsorted(wanted, side="right") - 1
    sources = [OpenPack(own.pack, own._shards, own._targets, own.transform, own.with_names) for own in datasets]
    return Batch.of(Request(sources, chosen, wanted - firsts[chosen]))


def _pack(folder: str, content: str | None) -> packed.Pack:
    latest = packed.Pack.require(folder)
    pack = latest if content is None else latest.as_of(content)
    if pack is None:
        raise DataError(f"{folder}: this pack has changed since it had the content {content}, and not just grown.")
    return pack


def _prepare_names(pack: packed.Pack) -> None:
    if taken := sorted({NAME, SOURCE} & pack.fields.keys()):
        raise UsageError(
            f"{pack.manifest.folder}: with_names would hide its field {taken[0]!r}. Use the dataset's `names` "
            "instead, or pack it without that field, with --key."
        )
    _ = pack.name_lines  # Reading them here shares them with forked workers.


def _bytes(limit: int | str | None) -> int | None:
    if limit is None:
        return None
    try:
        return int(TypeAdapter(ByteSize).validate_python(limit))
    except ValidationError:
        raise UsageError(f"cache_limit must be a number of bytes, or a size such as '50GiB' (got {limit!r}).") from None
