"""The drift step."""

from tensormill.distributions.bands import Band
from tensormill.engine.job import Types
from tensormill.engine.pods import WORKER
from tensormill.engine.step import Pass, Step
from tensormill.steps.drift import measure, plan, verdict
from tensormill.steps.drift.settings import DriftSettings

STEP = Step(
    name="drift",
    command="drift",
    description="Compare each dimension's statistics with a baseline, and fail if the data has drifted.",
    types=Types(DriftSettings, plan.DriftPlan, Band),
    draft=plan.draft,
    result_file=plan.RESULT,
    size=WORKER,
    passes=(Pass(measure.PASS, measure.work, verdict.merge),),
    gate=verdict.gate,
)
