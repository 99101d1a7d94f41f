"""Latents in class folders."""

import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset

from tensormill import storage
from tensormill.datasets import classes, listing
from tensormill.datasets.survey import commonest, survey
from tensormill.engine.settings import Location
from tensormill.errors import DataError, UsageError, changed
from tensormill.files import dtypes, opening
from tensormill.loading import cache
from tensormill.loading.arguments import checked_index
from tensormill.storage import Entry, MemorySource

Transform = Callable[[Any], Any] | None


class LatentDataset(Dataset[tuple[Any, Any]]):
    """`(latent, target)` for each file in `<root>/<split>/<class>/`, local or in gs://.

    Each read checks the CRC, the shape (by default the usual one) and that every value is finite, and an error names
    the file. `strict_check` also compares the stored label and dest_path with where the file is.
    """

    def __init__(
        self,
        root: Location,
        split: str,
        latent_size: Sequence[int] | None = None,
        transform: Transform = None,
        target_transform: Transform = None,
        strict_check: bool = False,
        *,
        key: str = classes.KEY,
    ) -> None:
        self.root, self.split, self.latent_size, self.key = storage.normalize(root), split, latent_size, key
        self.transform, self.target_transform, self.strict_check = transform, target_transform, strict_check
        folder = classes.Split.require(self.root, split)
        found = list(folder.samples())
        if not found:
            raise DataError(f"{folder.uri}: its class folders hold no tensor files.")
        if folder.strays:
            warnings.warn("\n".join(listing.not_read(folder.strays)), stacklevel=2)
        self.classes = folder.classes
        self.class_to_idx = {name: target for target, name in enumerate(self.classes)}
        self.samples = [(entry.uri, target) for entry, target in found]
        self.targets = [target for _, target in found]
        self._survey = [entry for entry, _ in found[:: -(-len(found) // 33)]]
        self._cache: tuple[str, dict[str, Entry]] | None = None

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        uri, target = self.samples[checked_index(index, len(self))]
        file = opening.open_file(MemorySource(uri, self._read(uri)))
        latent = dtypes.to_torch(classes.read_latent(file, self.key, self._shape))
        if self.strict_check:
            classes.check_label(file, [target])
            classes.check_destination(file, self.root)
        return (
            self.transform(latent) if self.transform is not None else latent,
            self.target_transform(target) if self.target_transform is not None else target,
        )

    def _read(self, uri: str) -> bytes:
        data = cache.small_copy(self._cache[1][uri], self._cache[0]) if self._cache else storage.at(uri).read(uri)
        if data is None:
            raise changed(uri)
        return data

    @cached_property
    def _shape(self) -> tuple[int, ...]:
        if self.latent_size is not None:
            return tuple(map(int, np.atleast_1d(self.latent_size)))
        return commonest(survey(self._survey, lambda file: file.tensor(self.key).shape, strict=False).values())


ImageNetLatentDataset = LatentDataset


def usual_shape(dataset: LatentDataset) -> tuple[int, ...]:
    return dataset._shape


def keep_local_copies(dataset: LatentDataset, folder: Location) -> None:
    if storage.at(dataset.root).high_latency:
        entries = storage.at(dataset.root).walk(f"{dataset.root}/{dataset.split}")
        dataset._cache = storage.normalize(folder), {entry.uri: entry for entry in entries}


def sample_latent(x: torch.Tensor, generator: torch.Generator | None, scale: float = 0.18215) -> torch.Tensor:
    """Draw from means and log-variances stacked as `[..., 2C, H, W]`, and scale the draw."""
    if x.ndim < 3 or x.shape[-3] % 2:
        raise UsageError(f"sample_latent needs [..., 2C, H, W], means then log-variances (got {list(x.shape)}).")
    mean, log_variance = x.chunk(2, dim=-3)
    device = x.device if generator is None else generator.device
    noise = torch.randn(mean.shape, generator=generator, dtype=x.dtype, device=device).to(x.device)
    return (mean + torch.exp(log_variance.clamp(-30, 20) / 2) * noise) * scale
