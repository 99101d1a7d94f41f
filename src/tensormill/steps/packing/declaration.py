"""The packing step: its types, its passes and its Python function."""

from tensormill.datasets import packed
from tensormill.engine.job import Types
from tensormill.engine.settings import Location
from tensormill.engine.step import Pass, Step
from tensormill.engine.units import Unit
from tensormill.engine.workers import call
from tensormill.files.documents import Json
from tensormill.steps.packing import step
from tensormill.steps.packing.settings import UNIT_SIZE, PackSettings

STEP = Step(packed.STEP_NAME, Types(PackSettings, Json, Unit), step.draft, (Pass(step.STAGE, step.work, step.merge),))


def pack(
    input: Location,
    out: Location,
    *,
    split: str = "train",
    key: str | None = None,
    workers: int | None = None,
    unit_size: int = UNIT_SIZE,
    no_report: bool = False,
) -> str:
    """Pack one split of class folders for `PackedDataset`. Returns the output's URI."""
    return call(STEP, locals())
