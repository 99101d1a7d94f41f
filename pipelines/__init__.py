"""KFP pipelines: one for each step, and those that chain steps."""

from tensormill.pipelines.prepare import prepare_index, prepare_latents, prepare_robot, prepare_speech
from tensormill.pipelines.preprocess import preprocess
from tensormill.pipelines.steps import drift, packing, pooling, sharding, statistics, validation

__all__ = [
    "drift",
    "packing",
    "pooling",
    "prepare_index",
    "prepare_latents",
    "prepare_robot",
    "prepare_speech",
    "preprocess",
    "sharding",
    "statistics",
    "validation",
]
