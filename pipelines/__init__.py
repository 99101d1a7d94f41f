"""KFP pipelines: one for each step, and those that chain steps."""

from tensormill.pipelines.prepare import prepare_index, prepare_latents, prepare_robot, prepare_speech
from tensormill.pipelines.preprocess import preprocess
from tensormill.pipelines.speech_units import speech_units
from tensormill.pipelines.steps import drift, encoding, kmeans, packing, pca, pooling, sharding, statistics, validation

__all__ = [
    "drift",
    "encoding",
    "kmeans",
    "packing",
    "pca",
    "pooling",
    "prepare_index",
    "prepare_latents",
    "prepare_robot",
    "prepare_speech",
    "preprocess",
    "sharding",
    "speech_units",
    "statistics",
    "validation",
]
