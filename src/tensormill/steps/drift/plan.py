"""Which features are compared, and what stands in the way of comparing others."""

from dataclasses import dataclass

import numpy as np

from tensormill.distributions import counted_files, exports, stats_folder
from tensormill.distributions.bands import Band, bands
from tensormill.distributions.stats_folder import Feature, StatsFolder
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job
from tensormill.engine.place import Place
from tensormill.errors import counted
from tensormill.formats.container import listed
from tensormill.steps.drift import evidence
from tensormill.steps.drift.evidence import Counted
from tensormill.steps.drift.settings import DriftSettings

RESULT = "drift.json"
_COUNTERS = ("index", "episode_index", "task_index")
"""Columns that number a dataset's rows, episodes and tasks. They move whenever it grows."""


@dataclass(frozen=True)
class DriftPlan:
    checked: StatsFolder
    baseline: StatsFolder
    pairs: list[tuple[int, int]]
    """Each compared feature's place among the `gated` ones of the checked statistics, and of the baseline."""
    mismatches: list[str]
    warnings: list[str]
    added_files: int = 0
    """If the checked statistics have counted all of the baseline's files, how many more. Only those are judged."""
    has_grown: bool = False
    """Whether their counts show that they hold the baseline's values, where their files do not."""

    def sides(self, pair: int) -> tuple[Counted, Counted]:
        """What is judged, and the baseline."""
        place, baseline_place = self.pairs[pair]
        checked, baseline = gated(self.checked)[place], gated(self.baseline)[baseline_place]
        subtracts = (self.added_files or self.has_grown) and evidence.includes(checked, baseline)
        return Counted(checked, baseline if subtracts else None), Counted(baseline)


DriftJob = Job[DriftSettings, DriftPlan, Band]


def draft(settings: DriftSettings) -> list[Draft[DriftSettings, DriftPlan, Band]]:
    """A mismatch is no reason to refuse the plan: an earlier run's drift.json would stay, and say that all is well."""
    checked, baseline = stats_folder.locate(settings.input), stats_folder.locate(settings.baseline)
    stats_folder.refuse_other_views(checked, baseline)
    match = stats_folder.match(gated(checked), gated(baseline), "the baseline")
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
    features = gated(checked)
    pairs = [pair for pair in match.pairs if not _is_a_counter(features[pair[0]])] or match.pairs
    if counters := [features[place].name for place, other in match.pairs if (place, other) not in pairs]:
        warnings.append(f"Not compared: {listed(counters)}. Such numbers grow with any dataset.")
    sides = [(features[place], gated(baseline)[other]) for place, other in pairs]
    added_files, doubts = _added_files(checked, baseline)
    if not any(evidence.includes(*own) for own in sides):
        added_files = 0
    has_grown = not added_files and evidence.has_grown(sides)
    warnings += [] if has_grown else doubts
    plan = DriftPlan(checked, baseline, pairs, mismatches, warnings, added_files, has_grown)
    units: list[Band] = []
    for pair in range(len(plan.pairs)):
        feature, before = (side.feature for side in plan.sides(pair))
        units += bands(pair, feature.dims, max(feature.bins, before.bins), settings.unit_size)
    outputs = [RESULT] if settings.no_report else [RESULT, "report.html"]
    return [Draft(Place(settings.out), units, outputs, plan)]


def gated(folder: StatsFolder) -> list[Feature]:
    """Those that only GR00T's export needs would repeat the actions."""
    return [feature for feature in folder.features() if not exports.is_for_groot(feature.name)]


def _added_files(checked: StatsFolder, baseline: StatsFolder) -> tuple[int, list[str]]:
    files, earlier = (counted_files.identities_in(source.uri, counted_files.CONTENTS) for source in (checked, baseline))
    shared = int(np.isin(earlier, files).sum())
    warnings = []
    if 0 < shared < len(earlier) and shared < len(files):
        warnings.append(
            f"{counted(shared, 'file')} on both sides may hide drift in the others. Those could not be judged alone, "
            f"since {len(earlier) - shared:,} of the baseline's changed or left. Take statistics of the new files only."
        )
    return len(files) - shared if 0 < shared == len(earlier) else 0, warnings


def _is_a_counter(feature: Feature) -> bool:
    return feature.key in _COUNTERS and feature.dims == 1
