"""The sharding step."""

from tensormill.engine.job import Job, Types
from tensormill.engine.settings import Location
from tensormill.engine.step import Pass, Step
from tensormill.engine.units import Unit
from tensormill.engine.workers import call
from tensormill.files.documents import Json
from tensormill.steps.sharding import build, layout, plan, verify
from tensormill.steps.sharding.settings import UNIT_SIZE, ShardSettings


def _is_shard(job: Job) -> bool:
    return job.role == "shard"


def _is_index(job: Job) -> bool:
    return not _is_shard(job)


STEP = Step(
    layout.STEP_NAME,
    Types(ShardSettings, Json, Unit),
    plan.draft,
    (
        Pass(build.STAGE, build.work, takes=_is_shard),
        Pass(verify.STAGE, verify.work, verify.merge, _is_index),
    ),
)


def shard(
    input: Location,
    out: Location,
    *,
    shards: int,
    shard_id: int | None = None,
    use_torch: bool = False,
    workers: int | None = None,
    unit_size: int = UNIT_SIZE,
    no_report: bool = False,
) -> str:
    """Build the shards of a COIL index, and verify them unless only one is built. Returns the output's URI."""
    return call(STEP, locals())
