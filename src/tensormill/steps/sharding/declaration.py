"""The sharding step."""

from tensormill.dataset.layouts import index
from tensormill.engine.job import Types
from tensormill.engine.pods import WORKER
from tensormill.engine.step import Pass, Step, Tool
from tensormill.steps.sharding import build, plan, search, verify
from tensormill.steps.sharding.settings import SearchSettings, ShardSettings


def _is_shard(job: plan.ShardJob) -> bool:
    return job.role == "shard"


def _is_index(job: plan.ShardJob) -> bool:
    return not _is_shard(job)


SEARCH = Tool(
    command="search",
    description="Rank an index's documents for each query, exactly. Ties go to the lower id.",
    settings=SearchSettings,
    run=search.rank,
)

STEP = Step(
    name=index.STEP_NAME,
    command="shard",
    description="Build the shards of a COIL index, and verify that they hold every posting once.",
    types=Types(ShardSettings, plan.ShardPlan, plan.ShardUnit),
    draft=plan.draft,
    size=WORKER,
    passes=(
        Pass(
            build.PASS,
            build.work,
            takes=_is_shard,
        ),
        Pass(
            verify.PASS,
            verify.work,
            verify.merge,
            takes=_is_index,
        ),
    ),
    tools=(SEARCH,),
)
