"""The pooling step."""

from tensormill.engine.job import Types
from tensormill.engine.pods import GPU, SMALL, WORKER, Pod
from tensormill.engine.step import Pass, Step
from tensormill.steps.pooling import plan, step
from tensormill.steps.pooling.settings import PoolSettings

STEP = Step(
    name="pooling",
    command="pool",
    description="Shorten speech features in fairseq's layout, as its mean_pool.py does.",
    types=Types(PoolSettings, plan.PoolPlan, plan.PoolUnit),
    draft=plan.draft,
    size=GPU,
    most_workers=step.most_workers,
    plan_pod=Pod("plan_pooling", SMALL, "Check the lengths and sidecars, and divide the utterances among the workers."),
    passes=(
        Pass(
            step.PASS,
            step.work,
            step.merge,
            work_pod=Pod("pool_on_cpu", WORKER, "Pool one part of the utterances on the CPU."),
            gpu_pod=Pod("pool_on_gpu", GPU, "Pool one part of the utterances on a GPU."),
            merge_pod=Pod(
                "merge_pooling", SMALL, "Join the pooled parts, copy the sidecars, and publish them with a report."
            ),
        ),
    ),
)
