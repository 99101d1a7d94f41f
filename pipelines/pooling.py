"""The `pooling` pipeline."""

from kfp import dsl

from tensormill.components.define import pipeline
from tensormill.components.pooling.component import merge_pooling, plan_pooling, pool_on_cpu, pool_on_gpu
from tensormill.steps.pooling.settings import PoolSettings


@pipeline(PoolSettings)
def pooling(
    input_uri: str,
    output_uri: str,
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
    planned = plan_pooling(**locals())
    plan, parts = planned.outputs["plan"], planned.outputs["Output"]
    with dsl.ParallelFor(parts, name="pool") as part:
        # Two Ifs: an Else inside a loop compiles to a dangling reference.
        with dsl.If(use_gpu == True, name="on a GPU"):  # noqa: E712
            on_gpu = pool_on_gpu(plan=plan, part=part, accelerator_type=accelerator_type)
        with dsl.If(use_gpu == False, name="on the CPU"):  # noqa: E712
            on_cpu = pool_on_cpu(plan=plan, part=part)
    uri: str = merge_pooling(plan=plan).after(on_gpu, on_cpu).outputs["Output"]
    return uri
