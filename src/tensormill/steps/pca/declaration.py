"""The PCA step."""

from tensormill.dataset.sequence_reader import Unit
from tensormill.engine import devices
from tensormill.engine.job import Types
from tensormill.engine.pods import GPU
from tensormill.engine.step import Pass, Step
from tensormill.steps.pca import plan, step
from tensormill.steps.pca.settings import PcaSettings

STEP = Step(
    name="pca",
    command="pca",
    description="Find the principal components of the training split, and project every split onto them.",
    types=Types(PcaSettings, plan.PcaPlan, Unit),
    draft=plan.draft,
    size=GPU,
    most_workers=lambda settings: devices.most_workers(settings.device),
    passes=(
        Pass(step.SUM, step.add_up, step.solve, units=lambda job: job.plan.fitted_units),
        Pass(step.PROJECT, step.project, step.merge),
    ),
)
