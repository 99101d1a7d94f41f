"""The packing step."""

from tensormill.dataset.layouts import packed
from tensormill.engine.job import Types
from tensormill.engine.pods import WORKER
from tensormill.engine.step import Pass, Step
from tensormill.steps.packing import merge, model, plan, work
from tensormill.steps.packing.settings import PackSettings

STEP = Step(
    name=packed.STEP_NAME,
    command="pack",
    description="Pack a dataset's samples into a few memory-mappable shards.",
    types=Types(PackSettings, model.PackPlan, model.PackUnit),
    draft=plan.draft,
    size=WORKER,
    passes=(Pass(work.PASS, work.work, merge.merge),),
)
