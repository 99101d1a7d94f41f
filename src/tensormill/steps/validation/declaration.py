"""The validation step."""

from tensormill.engine.job import Types
from tensormill.engine.pods import WORKER
from tensormill.engine.step import Pass, Step
from tensormill.steps.validation import model, plan, scan, step
from tensormill.steps.validation.settings import ValidateSettings

STEP = Step(
    name="validation",
    command="validate",
    description="Read every byte of a dataset, report all that is wrong, and fail if it has errors.",
    types=Types(ValidateSettings, model.ValidatePlan, model.ValidateUnit),
    draft=plan.draft,
    size=WORKER,
    passes=(Pass(model.PASS, scan.work, step.merge),),
    gate=step.gate,
)
