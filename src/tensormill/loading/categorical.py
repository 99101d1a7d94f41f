"""Several datasets as one, with each item's source drawn by probability."""

import bisect
import itertools
import os
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch.utils.data import Dataset

from tensormill.dataset import classes
from tensormill.dataset.references import Artifact, Pointer
from tensormill.engine.settings import Location
from tensormill.errors import DataError, UsageError
from tensormill.loading.arguments import checked_index, checked_integer, checked_weights
from tensormill.loading.latents import LatentDataset, Transform, keep_local_copies, usual_shape
from tensormill.loading.streams import keyed

_NO_EPOCH = -1
_MOST_COUNTERS = 1 << 24
"""They take a byte each of shared memory, of which a container may have only 64 MiB."""


class CategoricalDataset(Dataset[Any]):
    """Each index picks one of the sources at random, and reads item `index % len(source)` from it.

    After `set_epoch`, the pick depends only on the seed, the epoch and the index. Until then, each read of an index
    picks anew. The dataset is as long as the longest source. No seed means 0, so that all ranks agree.
    """

    def __init__(self, datasets: Iterable[Any], probs: Iterable[float] | None = None, seed: int | None = None) -> None:
        self.datasets = list(datasets)
        if not self.datasets:
            raise UsageError("CategoricalDataset needs at least one dataset.")
        count = len(self.datasets)
        self.probs = checked_weights([1 / count] * count if probs is None else probs, count, "probabilities")
        if abs(sum(self.probs) - 1) > 0.02:
            raise UsageError(f"The probabilities add up to {sum(self.probs):g}, not 1.")
        for source, (dataset, prob) in enumerate(zip(self.datasets, self.probs, strict=True)):
            if prob and not len(dataset):
                raise UsageError(f"Dataset {source} is empty, but has the probability {prob:g}.")
        self.seed = checked_integer("seed", 0 if seed is None else seed, None)
        self._cumulative = list(itertools.accumulate(self.probs))
        self._length = max(map(len, self.datasets))
        counters = min(self._length, _MOST_COUNTERS)
        self._shared = torch.tensor([_NO_EPOCH]), torch.zeros(counters, dtype=torch.uint8)
        self._share()

    def _share(self) -> None:
        """Put the epoch and the counts of reads where workers see them. Views are quicker to index than tensors."""
        self._epoch, self._reads = (tensor.share_memory_().numpy().data for tensor in self._shared)

    def __init_subclass__(cls) -> None:
        """A DataLoader prefers `__getitems__`, and would pass over a subclass's own `__getitem__`."""
        if "__getitem__" in vars(cls) and "__getitems__" not in vars(cls):
            cls.__getitems__ = None  # type: ignore[assignment]

    def set_epoch(self, epoch: int) -> None:
        """Call it before iterating. The epoch is in shared memory, so it reaches persistent workers."""
        self._epoch[0] = checked_integer("epoch", epoch)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> Any:
        return self._item(checked_index(index, self._length), 0)

    def __getitems__(self, indices: Sequence[int]) -> list[Any]:
        """A whole batch at once. DataLoader calls this."""
        indices = [checked_index(index, self._length) for index in indices]
        total = sum(indices)
        return [self._item(index, total - index) for index in indices]

    def _item(self, index: int, others: int) -> Any:
        """`others` is the sum of the batch's other indices.

        Without an epoch, the reads of this index by the process and its workers stand in for it. One rank of many
        seldom reads an index twice, and a restarted run has read none, so the rest of the shuffled batch counts too.
        Nothing depends on the rank, and ranks that read the same batches get the same items.
        """
        epoch = self._epoch[0]
        if epoch == _NO_EPOCH:
            reads = self._reads[index % _MOST_COUNTERS]
            self._reads[index % _MOST_COUNTERS] = (reads + 1) % 256
            epoch = 256 * others + reads
        draw = ((keyed(self.seed, epoch, index) >> 12) + 1) / (1 << 52)
        dataset = self.datasets[bisect.bisect_left(self._cumulative, draw * self._cumulative[-1])]
        return dataset[index % len(dataset)]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_epoch": None, "_reads": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._share()  # A copy starts out private. A worker's is already shared, and stays so.


def open_latents(
    roots: Pointer | Sequence[Pointer],
    split: str,
    latent_size: Sequence[int] | None = None,
    *,
    seed: int | None = None,
    transform: Transform = None,
    target_transform: Transform = None,
    cache_dir: Location | None = None,
    key: str | None = classes.KEY,
) -> CategoricalDataset:
    """Roots with the same classes, mixed equally. With `cache_dir`, each file in a bucket is downloaded once."""
    listed = [roots] if isinstance(roots, str | os.PathLike | Artifact) else roots
    datasets = [LatentDataset(root, split, latent_size, transform, target_transform, key=key) for root in listed]
    for dataset in datasets:
        if difference := classes.difference(dataset.classes, datasets[0].classes):
            raise DataError(
                f"{dataset.root}/{split}: compared with {datasets[0].root}/{split}, it {difference}, so one class "
                "would get different targets. Give every root the same class folders."
            )
        shape, usual = usual_shape(dataset), usual_shape(datasets[0])
        if shape != usual:
            raise DataError(
                f"{dataset.root}/{split}: its latents are {list(shape)}, but those of {datasets[0].root}/{split} are "
                f"{list(usual)}. They cannot share a batch."
            )
        if cache_dir is not None:
            keep_local_copies(dataset, cache_dir)
    return CategoricalDataset(datasets, seed=seed)
