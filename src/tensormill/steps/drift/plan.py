"""Which features are compared, and what stands in the way of comparing others."""

from dataclasses import dataclass

from tensormill.distributions import stats_folder
from tensormill.distributions.bands import Band, bands
from tensormill.distributions.stats_folder import Feature, StatsFolder
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job
from tensormill.engine.place import Place
from tensormill.formats.container import listed
from tensormill.steps.drift.settings import DriftSettings

RESULT = "drift.json"
_COUNTERS = ("index", "episode_index")
"""Columns that number a dataset's rows and episodes. They move whenever it grows."""


@dataclass(frozen=True)
class DriftPlan:
    checked: StatsFolder
    baseline: StatsFolder
    pairs: list[tuple[int, int]]
    """Each compared feature's place in the checked statistics, and in the baseline."""
    mismatches: list[str]
    warnings: list[str]

    def features(self, pair: int) -> tuple[Feature, Feature]:
        checked, baseline = self.pairs[pair]
        return self.checked.features()[checked], self.baseline.features()[baseline]


DriftJob = Job[DriftSettings, DriftPlan, Band]


def draft(settings: DriftSettings) -> list[Draft[DriftSettings, DriftPlan, Band]]:
    """A mismatch is no reason to refuse the plan: an earlier run's drift.json would stay, and say that all is well."""
    checked, baseline = stats_folder.locate(settings.input), stats_folder.locate(settings.baseline)
    match = stats_folder.match(checked.features(), baseline.features(), "the baseline")
    mismatches = match.conflicts + match.lost + ([] if match.pairs else match.added)
    warnings = [f"{line} It was not compared." for line in match.added if match.pairs]
    warnings += [
        f"{source.uri} is from an earlier release, so only its histogram was compared, which a huge outlier blurs. "
        "For a sharper check, run `tensormill stats` on its data again."
        for source in (checked, baseline)
        if source.lacks_state
    ]
    if checked.uri == baseline.uri:
        warnings.append("The baseline is the very statistics that were checked, so no drift can show.")
    features = checked.features()
    pairs = [pair for pair in match.pairs if not _is_a_counter(features[pair[0]])] or match.pairs
    if counters := [features[place].name for place, other in match.pairs if (place, other) not in pairs]:
        warnings.append(f"Not compared: {listed(counters)}. Numbers of rows and episodes grow with any dataset.")
    plan = DriftPlan(checked, baseline, pairs, mismatches, warnings)
    units: list[Band] = []
    for pair in range(len(plan.pairs)):
        feature, before = plan.features(pair)
        units += bands(pair, feature.dims, max(feature.bins, before.bins), settings.unit_size)
    outputs = [RESULT] if settings.no_report else [RESULT, "report.html"]
    return [Draft(Place(settings.out), units, outputs, plan)]


def _is_a_counter(feature: Feature) -> bool:
    return feature.key in _COUNTERS and feature.dims == 1
