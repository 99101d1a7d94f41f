"""The pooling step."""

from tensormill.engine.job import Types
from tensormill.engine.pods import GPU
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
    passes=(Pass(step.PASS, step.work, step.merge),),
)
