"""The drift step."""

from tensormill.distributions.bands import Band
from tensormill.engine.job import Types
from tensormill.engine.pods import SMALL, WORKER, Pod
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
    plan_pod=Pod("plan_drift", SMALL, "Match the features with the baseline's."),
    passes=(
        Pass(
            measure.PASS,
            measure.work,
            verdict.merge,
            work_pod=Pod("compare_dimensions", WORKER, "Compare some of the dimensions with the baseline."),
            merge_pod=Pod("merge_drift", SMALL, "Publish the verdict and its report."),
        ),
    ),
    gate=verdict.gate,
    gate_pod=Pod("drift_gate", SMALL, "Fail if the data has drifted. The report is on the task before this one."),
)
