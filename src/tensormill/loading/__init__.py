"""Datasets, samplers and checkpointable iterators for trainers.

Each name is imported when it is first used, so that `Normalizer` works where torch is not installed.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_MODULES = {
    "CategoricalDataset": "categorical",
    "ImageNetLatentDataset": "latents",
    "LatentDataset": "latents",
    "MixtureLoader": "loader",
    "MixtureSampler": "sampler",
    "NativeCheckpointableIterator": "iterators",
    "Normalizer": "normalizer",
    "PackedDataset": "packed",
    "WeightIterator": "iterators",
    "apply_to_sample": "iterators",
    "open_latents": "categorical",
    "open_mixture": "mixture",
    "sample_latent": "latents",
}

if TYPE_CHECKING:
    from tensormill.loading.categorical import CategoricalDataset, open_latents
    from tensormill.loading.iterators import NativeCheckpointableIterator, WeightIterator, apply_to_sample
    from tensormill.loading.latents import ImageNetLatentDataset, LatentDataset, sample_latent
    from tensormill.loading.loader import MixtureLoader
    from tensormill.loading.mixture import open_mixture
    from tensormill.loading.normalizer import Normalizer
    from tensormill.loading.packed import PackedDataset
    from tensormill.loading.sampler import MixtureSampler
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})


__all__ = [
    "CategoricalDataset",
    "ImageNetLatentDataset",
    "LatentDataset",
    "MixtureLoader",
    "MixtureSampler",
    "NativeCheckpointableIterator",
    "Normalizer",
    "PackedDataset",
    "WeightIterator",
    "apply_to_sample",
    "open_latents",
    "open_mixture",
    "sample_latent",
]
