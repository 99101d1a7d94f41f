"""The merge step."""

from tensormill.distributions import stats_file
from tensormill.distributions.bands import Band
from tensormill.engine.job import Types
from tensormill.engine.pods import WORKER
from tensormill.engine.step import Pass, Step
from tensormill.steps.merge import plan, step
from tensormill.steps.merge.settings import MergeSettings

STEP = Step(
    name="merge",
    command="merge",
    description="Combine finished statistics without their data, optionally weighted as a training mixture is.",
    types=Types(MergeSettings, plan.MergePlan, Band),
    draft=plan.draft,
    passes=(Pass(step.PASS, step.work, step.publish),),
    result_file=stats_file.NAME,
    size=WORKER,
)
