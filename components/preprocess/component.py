"""The tasks of `preprocess` that no step's pipeline has. `run` holds all of the pipeline's parameters."""

# KFP wants several outputs declared as a NamedTuple call within the annotation.
# mypy: disable-error-code="valid-type"

from typing import NamedTuple

from kfp.dsl import HTML, Artifact, Metrics, Output

from tensormill.components.define import component
from tensormill.engine.pods import GPU, SMALL, WORKER


@component(WORKER, retries=0)
def prepare_latents(run: str, metrics: Output[Metrics], report: Output[HTML]) -> None:
    """Validate the latents, take their statistics, and pack and mix them."""
    from tensormill.components.preprocess import tasks

    tasks.in_one_pod(run, "latents", metrics, report)


@component(WORKER, retries=0)
def prepare_speech(run: str, metrics: Output[Metrics], report: Output[HTML]) -> None:
    """Validate and pool the speech features, and take their statistics."""
    from tensormill.components.preprocess import tasks

    tasks.in_one_pod(run, "speech", metrics, report)


@component(WORKER, retries=0)
def prepare_index(run: str, metrics: Output[Metrics], report: Output[HTML]) -> None:
    """Validate the splits, and build and verify the shards."""
    from tensormill.components.preprocess import tasks

    tasks.in_one_pod(run, "index", metrics, report)


@component(WORKER, retries=0)
def validate_speech(run: str, metrics: Output[Metrics], report: Output[HTML]) -> None:
    """Validate the speech features, so that bad data waits for no GPU."""
    from tensormill.components.preprocess import tasks

    tasks.in_one_pod(run, "speech", metrics, report, only="validation")


@component(GPU)
def prepare_speech_on_gpu(run: str, accelerator_type: str, metrics: Output[Metrics], report: Output[HTML]) -> None:
    """Pool the validated speech features on a GPU, and take their statistics."""
    from tensormill.components.preprocess import tasks

    tasks.in_one_pod(run, "speech", metrics, report)


@component(SMALL)
def plan_validation(run: str, branch: str, plan: Output[Artifact]) -> list[str]:
    """List a branch's files, and divide them among the workers."""
    from tensormill.components.preprocess import tasks

    return tasks.plan(run, f"{branch}/validation", plan)


@component(SMALL)
def plan_statistics(run: str, branch: str, plan: Output[Artifact]) -> list[str]:
    """Choose what the statistics cover, and divide it among the workers."""
    from tensormill.components.preprocess import tasks

    return tasks.plan(run, f"{branch}/statistics", plan)


@component(SMALL)
def compare_with_baseline(
    run: str, branch: str, plan: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]
) -> None:
    """Measure how far each dimension has drifted. The next task is the gate."""
    from tensormill.components.preprocess import tasks

    tasks.compare(run, branch, plan, metrics, report)


@component(SMALL)
def plan_pooling(run: str, plan: Output[Artifact]) -> list[str]:
    """Choose the splits to pool, and cut them into runs of utterances."""
    from tensormill.components.preprocess import tasks

    return tasks.plan(run, "speech/pooled", plan)


@component(SMALL)
def plan_sharding(run: str, plan: Output[Artifact]) -> list[str]:
    """Check the splits, and assign them to shards."""
    from tensormill.components.preprocess import tasks

    return tasks.plan(run, "index/shards", plan)


@component(SMALL)
def plan_packing(run: str, plan: Output[Artifact]) -> NamedTuple("Packing", Output=bool, parts=list[str]):
    """Divide every root into shards, if the latents are to be packed."""
    from tensormill.components.preprocess import tasks

    return tasks.plan_if_needed(run, "latents/packed", plan)


@component(SMALL)
def mix_roots(run: str, result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]) -> None:
    """Record the mixture of the packed roots."""
    from tensormill.components.preprocess import tasks

    tasks.mix(run, {"result": result, "metrics": metrics, "report": report})
