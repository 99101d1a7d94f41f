"""The pooling step."""

from tensormill.engine.job import Types
from tensormill.engine.pods import GPU
from tensormill.engine.step import Pass, Step
from tensormill.steps.pooling import model, plan, step
from tensormill.steps.pooling.settings import PoolSettings

STEP = Step(
    name="pooling",
    command="pool",
    description="Shorten sequences of features as fairseq's mean_pool.py does, or reduce each to one vector.",
    types=Types(PoolSettings, model.PoolPlan, model.PoolUnit),
    draft=plan.draft,
    size=GPU,
    most_workers=step.most_workers,
    passes=(Pass(step.PASS, step.work, step.merge),),
)
