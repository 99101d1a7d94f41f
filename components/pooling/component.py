"""The single-pod `pooling` component, and the tasks of the pipeline of that name."""

from kfp.dsl import HTML, Artifact, Input, Metrics, Output

from tensormill.components.define import GPU, PROCESSES, SMALL, WORKER, component
from tensormill.steps.pooling.settings import PoolSettings


@component(GPU, PoolSettings, workers=PROCESSES)
def pooling(
    input_uri: str,
    output_uri: str,
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    split: str = "train",
    subsample_rate: float = 0.0,
    remove_extra: bool = False,
    windows: str = "uniform",
    cluster_dir: str = "",
    reduce: str = "mean",
    use_gpu: bool = True,
    accelerator_type: str = "nvidia.com/gpu",
    workers: int = 1,
    unit_size: int = 1 << 30,
    no_report: bool = False,
) -> str:
    """Shorten speech features in fairseq's layout, as its mean_pool.py does."""
    parameters = dict(locals())
    from tensormill.components import runtime

    return runtime.whole("pooling", parameters)


@component(SMALL, PoolSettings)
def plan_pooling(
    input_uri: str,
    output_uri: str,
    plan: Output[Artifact],
    split: str = "train",
    subsample_rate: float = 0.0,
    remove_extra: bool = False,
    windows: str = "uniform",
    cluster_dir: str = "",
    reduce: str = "mean",
    use_gpu: bool = True,
    accelerator_type: str = "nvidia.com/gpu",
    workers: int = 1,
    unit_size: int = 1 << 30,
    no_report: bool = False,
) -> list[str]:
    """Check the lengths and sidecars, and divide the utterances among the workers."""
    parameters = dict(locals())
    from tensormill.components import runtime

    return runtime.plan("pooling", parameters)


@component(GPU)
def pool_on_gpu(plan: Input[Artifact], part: str, accelerator_type: str) -> None:
    """Pool one part of the utterances on a GPU."""
    from tensormill.components import runtime

    runtime.work("pool", plan, part, most_workers=1)


@component(WORKER)
def pool_on_cpu(plan: Input[Artifact], part: str) -> None:
    """Pool one part of the utterances on the CPU."""
    from tensormill.components import runtime

    runtime.work("pool", plan, part)


@component(SMALL)
def merge_pooling(
    plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]
) -> str:
    """Join the pooled parts, copy the sidecars, and publish them with a report."""
    parameters = dict(locals())
    from tensormill.components import runtime

    return runtime.merge("pool", plan, parameters)
