"""The mixing step."""

from tensormill.dataset.layouts import packed
from tensormill.engine.job import Types
from tensormill.engine.step import Pass, Step
from tensormill.engine.units import NoUnit
from tensormill.steps.mixing import step
from tensormill.steps.mixing.settings import MixSettings

STEP = Step(
    name="mixing",
    command="mix",
    description="Record a weighted mixture of packed datasets, for a trainer to open by one URI.",
    types=Types(MixSettings, step.Mixture, NoUnit),
    draft=step.draft,
    passes=(Pass("mix", merge=step.merge),),
    result_file=packed.MIXTURE,
)
