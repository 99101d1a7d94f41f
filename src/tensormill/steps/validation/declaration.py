"""The validation step."""

from tensormill.engine.job import Types
from tensormill.engine.pods import SMALL, WORKER, Pod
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
    plan_pod=Pod("plan_validation", SMALL, "Detect the layout, list the files, and divide them among the workers."),
    passes=(
        Pass(
            model.PASS,
            scan.work,
            step.merge,
            work_pod=Pod("validate_files", WORKER, "Read every byte of one part of the dataset."),
            merge_pod=Pod(
                "merge_validation", SMALL, "Compare the files with each other, and publish the verdict and its report."
            ),
        ),
    ),
    gate=step.gate,
    gate_pod=Pod("validation_gate", SMALL, "Fail if the validation failed. The report is on the task before this one."),
)
