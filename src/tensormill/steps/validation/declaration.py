"""The validation step: its types, its passes and its Python function."""

from collections.abc import Sequence

from tensormill.engine.job import Types
from tensormill.engine.settings import Location
from tensormill.engine.step import Pass, Step
from tensormill.engine.units import Unit
from tensormill.engine.workers import call
from tensormill.files.documents import Json
from tensormill.steps.validation import plan, scan, step
from tensormill.steps.validation.settings import UNIT_SIZE, Layout, ValidateSettings

STEP = Step(
    "validation", Types(ValidateSettings, Json, Unit), plan.draft, (Pass(scan.STAGE, scan.work, step.merge),), step.gate
)


def validate(
    inputs: Location | Sequence[Location],
    out: Location,
    *,
    layout: Layout = "auto",
    split: Sequence[str] | str | None = None,
    key: str | None = None,
    pattern: str | None = None,
    shape: Sequence[int] | str | None = None,
    strict: bool = False,
    workers: int | None = None,
    unit_size: int = UNIT_SIZE,
    no_report: bool = False,
) -> str:
    """Check a dataset, and return the output's URI. If it fails, the outputs are written and DataError is raised."""
    return call(STEP, locals())
