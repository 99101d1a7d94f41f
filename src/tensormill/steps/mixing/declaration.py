"""The mixing step: its types, its passes and its Python function."""

from collections.abc import Sequence

from tensormill.engine.job import Types
from tensormill.engine.settings import Location
from tensormill.engine.step import Pass, Step
from tensormill.engine.units import NoUnit
from tensormill.engine.workers import call
from tensormill.steps.mixing import step
from tensormill.steps.mixing.settings import MixSettings

STEP = Step("mixing", Types(MixSettings, step.Mixture, NoUnit), step.draft, (Pass("mix", None, step.merge),))


def mix(
    inputs: Location | Sequence[Location],
    out: Location,
    *,
    weights: Sequence[float] | str | None = None,
    seed: int = 0,
    workers: int | None = None,
    unit_size: int = 1,
    no_report: bool = False,
) -> str:
    """Record packed sources, their weights and a seed, for `open_mixture`. Returns the output's URI."""
    return call(STEP, locals())
