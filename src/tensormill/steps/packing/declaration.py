"""The packing step."""

from tensormill.datasets import packed
from tensormill.engine.job import Types
from tensormill.engine.pods import SMALL, WORKER, Pod
from tensormill.engine.step import Pass, Step
from tensormill.steps.packing import plan, step
from tensormill.steps.packing.settings import PackSettings

STEP = Step(
    name=packed.STEP_NAME,
    command="pack",
    description="Pack class folders of latents into a few memory-mappable shards.",
    types=Types(PackSettings, plan.PackPlan, plan.PackUnit),
    draft=plan.draft,
    size=WORKER,
    plan_pod=Pod("plan_packing", SMALL, "List the classes and samples, and divide them into shards."),
    passes=(
        Pass(
            step.PASS,
            step.work,
            step.merge,
            work_pod=Pod("pack_shards", WORKER, "Pack this pod's shards."),
            merge_pod=Pod("merge_packing", SMALL, "Publish the shards with their targets and names."),
        ),
    ),
)
