"""The `pooling` pipeline."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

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
    unit_size: int = 1073741824,
    no_report: bool = False,
    workers: int = 1,
) -> str:
    """Shorten speech features in fairseq's layout, as its mean_pool.py does."""
    planning_task = plan_pooling(
        input_uri=input_uri,
        output_uri=output_uri,
        split=split,
        subsample_rate=subsample_rate,
        remove_extra=remove_extra,
        windows=windows,
        cluster_dir=cluster_dir,
        reduce=reduce,
        use_gpu=use_gpu,
        accelerator_type=accelerator_type,
        unit_size=unit_size,
        no_report=no_report,
        workers=workers,
    )
    plan, plan_parts = planning_task.outputs["plan"], planning_task.outputs["Output"]
    with dsl.ParallelFor(plan_parts, name="pool") as part:
        # Two Ifs: an Else inside a loop compiles to a dangling reference.
        with dsl.If(use_gpu == True, name="on a GPU"):  # noqa: E712
            pool_on_gpu_task = pool_on_gpu(plan=plan, part=part, accelerator_type=accelerator_type)
        with dsl.If(use_gpu == False, name="on the CPU"):  # noqa: E712
            pool_on_cpu_task = pool_on_cpu(plan=plan, part=part)
    merge_pooling_task = merge_pooling(plan=plan).after(pool_on_gpu_task, pool_on_cpu_task)
    finished_uri: str = merge_pooling_task.outputs["Output"]
    return finished_uri
