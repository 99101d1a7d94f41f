"""The statistics step."""

from functools import partial

from tensormill.engine import chains
from tensormill.engine.job import Types
from tensormill.engine.pods import SMALL, WORKER, Pod
from tensormill.engine.step import Fold, Pass, Step
from tensormill.steps.statistics import count, finish, histogram, merge, plan, summary, totals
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
            units=count.units,
            repair=partial(chains.repair, pass_name=count.PASS),
            title="pass one",
            work_pod=Pod("count_values", WORKER, "Pass one: count the values of one part of the input."),
            merge_pod=Pod("merge_statistics", SMALL, "Check pass one, and decide what is left to do."),
            fold=Fold(
                totals.FOLD,
                totals.shares,
                totals.work,
                prepare=summary.make,
                title="totals",
                pod=Pod("add_counts", WORKER, "Add up pass one for some of the dimensions."),
            ),
        ),
        Pass(
            histogram.PASS,
            histogram.work,
            merge.merge,
            units=histogram.units,
            repair=partial(chains.repair, pass_name=histogram.PASS),
            title="pass two",
            work_pod=Pod(
                "fill_histogram", WORKER, "Pass two: fill the histograms, and collect the values around each quantile."
            ),
            fold=Fold(
                finish.FOLD,
                finish.shares,
                finish.work,
                title="quantiles",
                pod=Pod("pick_quantiles", WORKER, "Add up pass two for some of the dimensions."),
            ),
            merge_pod=Pod("merge_histogram", SMALL, "Publish the statistics, their state and their report."),
        ),
    ),
)
