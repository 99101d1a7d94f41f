"""Datasets, samplers and checkpointable iterators for trainers."""

from tensormill.loading.categorical import CategoricalDataset, open_latents
from tensormill.loading.iterators import NativeCheckpointableIterator, WeightIterator
from tensormill.loading.latents import ImageNetLatentDataset, LatentDataset, sample_latent
from tensormill.loading.mixture import open_mixture
from tensormill.loading.normalizer import Normalizer
from tensormill.loading.packed import PackedDataset
from tensormill.loading.sampler import MixtureSampler
from tensormill.loading.samples import apply_to_sample

__all__ = [
    "CategoricalDataset",
    "ImageNetLatentDataset",
    "LatentDataset",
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
