"""The statistics step."""

from tensormill.engine.job import Types
from tensormill.engine.pods import SMALL, WORKER, Pod
from tensormill.engine.step import Pass, Step
from tensormill.steps.statistics import count, histogram, plan
from tensormill.steps.statistics.settings import StatsSettings

STEP = Step(
    name="statistics",
    command="stats",
    description="Compute exact per-dimension statistics, quantiles and histograms of tensor files.",
    types=Types(StatsSettings, plan.StatsPlan, plan.StatsUnit),
    draft=plan.draft,
    result_file="stats.json",
    size=WORKER,
    plan_pod=Pod("plan_statistics", SMALL, "List the tensor files, and divide them among the workers."),
    passes=(
        Pass(
            count.PASS,
            count.work,
            count.merge,
            title="pass one",
            work_pod=Pod(
                "count_values", WORKER, "Pass one: take the counts, extremes and moments of one part of the input."
            ),
            merge_pod=Pod("merge_statistics", SMALL, "Merge pass one, and find out where each quantile lies."),
        ),
        Pass(
            histogram.PASS,
            histogram.work,
            histogram.merge,
            title="pass two",
            work_pod=Pod(
                "fill_histogram", WORKER, "Pass two: fill the histograms, and collect the values around each quantile."
            ),
            merge_pod=Pod(
                "merge_histogram",
                SMALL,
                "Merge pass two into the exact quantiles, and publish the statistics and their report.",
            ),
        ),
    ),
)
