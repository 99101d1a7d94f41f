"""The k-means step."""

from tensormill.dataset.sequence_reader import Unit
from tensormill.engine import devices
from tensormill.engine.job import Types
from tensormill.engine.pods import GPU
from tensormill.engine.step import Pass, Step
from tensormill.steps.kmeans import fitting, labelling, plan
from tensormill.steps.kmeans.settings import KmeansSettings

STEP = Step(
    name="kmeans",
    command="kmeans",
    description="Fit one codebook on the training split, and label every row with its nearest centroid.",
    types=Types(KmeansSettings, plan.KmeansPlan, Unit),
    draft=plan.draft,
    size=GPU,
    most_workers=lambda settings: devices.most_workers(settings.device),
    passes=(
        Pass(fitting.COUNT, fitting.count, fitting.check_sample, units=lambda job: job.plan.fitted_units),
        Pass(fitting.SAMPLE, fitting.sample, units=fitting.sampling_units),
        Pass(fitting.FIT, fitting.fit, units=lambda job: () if job.plan.codebook else (0,)),
        Pass(labelling.PASS, labelling.work, labelling.merge),
    ),
)
