"""The statistics step."""

from functools import partial

from tensormill.engine import chains
from tensormill.engine.job import Types
from tensormill.engine.pods import WORKER
from tensormill.engine.step import Fold, Pass, Step
from tensormill.steps.statistics import count, histogram, merge, plan, quantile_fold, summary, totals
from tensormill.steps.statistics.settings import StatsSettings

STEP = Step(
    name="statistics",
    command="stats",
    description="Compute exact per-dimension statistics, quantiles and histograms of tensor files.",
    types=Types(StatsSettings, plan.StatsPlan, plan.StatsUnit),
    draft=plan.draft,
    result_file="stats.json",
    size=WORKER,
    passes=(
        Pass(
            count.PASS,
            count.work,
            units=count.units,
            repair=partial(chains.repair, pass_name=count.PASS),
            fold=Fold(
                totals.FOLD,
                totals.shares,
                totals.work,
                prepare=summary.make,
            ),
        ),
        Pass(
            histogram.PASS,
            histogram.work,
            merge.merge,
            units=histogram.units,
            repair=partial(chains.repair, pass_name=histogram.PASS),
            fold=Fold(
                quantile_fold.FOLD,
                quantile_fold.shares,
                quantile_fold.work,
            ),
        ),
    ),
)
