"""Latents in class folders."""

import dataclasses
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch
from torch.utils.data import Dataset

from tensormill import storage
from tensormill.dataset import classes, references
from tensormill.engine.settings import Location
from tensormill.errors import UsageError
from tensormill.formats import dtypes
from tensormill.loading import cache
from tensormill.loading.arguments import checked_index

Transform = Callable[[Any], Any] | None


class LatentDataset(Dataset[tuple[Any, Any]]):
    """`(latent, target)` for each file in `<root>/<split>/<class>/`, local or in a bucket.

    Each read checks the CRC, the shape (by default the usual one) and that every value is finite, and an error names
    the file. `strict_check` also compares the stored label and dest_path with where the file is.
    """

    def __init__(
        self,
        root: references.Pointer,
        split: str,
        latent_size: Sequence[int] | None = None,
        transform: Transform = None,
        target_transform: Transform = None,
        strict_check: bool = False,
        *,
        key: str | None = classes.KEY,
    ) -> None:
        self.root = references.resolve_here(root)
        self.split, self.latent_size, self.key = split, latent_size, key
        self.transform, self.target_transform, self.strict_check = transform, target_transform, strict_check
        found = classes.require_split(self.root, split)
        unread = found.omitted.warnings() + found.omitted.notes()
        if unread:
            warnings.warn("\n".join(unread), stacklevel=2)
        entries = found.files()
        self.classes, self.targets = found.classes, found.targets()
        self.class_to_idx = {name: target for target, name in enumerate(self.classes)}
        self.samples = [(entry.uri, target) for entry, target in zip(entries, self.targets, strict=True)]
        self._surveyed = classes.even_sample(entries)
        self._cache: cache.SmallCopies | None = None

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        uri, target = self.samples[checked_index(index, len(self))]
        file = classes.open_sample(uri, self._cache.read(uri) if self._cache else None)
        latent = dtypes.to_torch(self._latent.read(file))
        if self.strict_check:
            classes.check_label(file, [target])
            classes.check_destination(file, self.root)
        return (
            self.transform(latent) if self.transform is not None else latent,
            self.target_transform(target) if self.target_transform is not None else target,
        )

    @cached_property
    def _latent(self) -> classes.Latent:
        """Without a key, a survey chooses the name, so that it does not depend on the order of reading."""
        if self.latent_size is None:
            return classes.Latent.usual(self._surveyed, self.key)
        usual = classes.Latent(self.key, ()) if self.key else classes.Latent.usual(self._surveyed, None)
        return dataclasses.replace(usual, shape=tuple(map(int, np.atleast_1d(self.latent_size))), is_shape_given=True)


ImageNetLatentDataset = LatentDataset


def usual_shape(dataset: LatentDataset) -> tuple[int, ...]:
    return dataset._latent.shape


def keep_local_copies(dataset: LatentDataset, folder: Location) -> None:
    if storage.at(dataset.root).high_latency:
        entries = classes.list_split(dataset.root, dataset.split).files()
        dataset._cache = cache.SmallCopies(entries, storage.normalize(folder))


def sample_latent(
    x: torch.Tensor,
    generator: torch.Generator | None,
    scale: float,
    spread: Literal["logvar", "std"],
) -> torch.Tensor:
    """Draw from means and spreads stacked as `[..., 2C, H, W]`, and scale the draw.

    `spread` says what follows the means: log-variances, or standard deviations as in EDM2's and REPA's files.
    `scale` belongs to the autoencoder, such as 0.18215 for Stable Diffusion 1. The values show neither.
    """
    if spread not in ("logvar", "std"):
        raise UsageError(f"spread must be 'logvar' or 'std' (got {spread!r}).")
    if x.ndim < 3 or x.shape[-3] % 2:
        raise UsageError(f"sample_latent needs [..., 2C, H, W], means and then spreads (got {list(x.shape)}).")
    mean, stored = x.chunk(2, dim=-3)
    deviation = stored if spread == "std" else torch.exp(stored.clamp(-30, 20) / 2)
    device = x.device if generator is None else generator.device
    noise = torch.randn(mean.shape, generator=generator, dtype=x.dtype, device=device).to(x.device)
    return (mean + deviation * noise) * scale
