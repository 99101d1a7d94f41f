"""The sharding step."""

from tensormill.dataset.layouts import index
from tensormill.engine.job import Types
from tensormill.engine.pods import SMALL, WORKER, Pod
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
    plan_pod=Pod("plan_sharding", SMALL, "Check the splits, and assign them to shards."),
    passes=(
        Pass(
            build.PASS,
            build.work,
            takes=_is_shard,
            work_pod=Pod("build_shard", WORKER, "Build and publish this pod's shards."),
        ),
        Pass(
            verify.PASS,
            verify.work,
            verify.merge,
            takes=_is_index,
            merge_pod=Pod(
                "verify_shards",
                WORKER,
                "Prove that every document and posting is in the shards exactly once, and report their balance.",
            ),
        ),
    ),
    tools=(SEARCH,),
)
