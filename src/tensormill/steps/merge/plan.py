"""Which features of the inputs are joined, and with what weights."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tensormill.dataset.layouts import lerobot_meta
from tensormill.dataset.layouts.lerobot_meta import NO_META, Meta
from tensormill.distributions import counted_files, exports, merged_state, stats_file, stats_folder
from tensormill.distributions.bands import Band, bands
from tensormill.distributions.stats_folder import Feature, StatsFolder
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job
from tensormill.engine.place import Place
from tensormill.errors import DataError, UsageError, counted
from tensormill.formats import limits
from tensormill.steps.merge import weighting
from tensormill.steps.merge.settings import MergeSettings
from tensormill.steps.merge.weighting import WeightedFeature


@dataclass(frozen=True)
class Layout:
    """What the outputs hold. `stats` takes the same from its settings."""

    quantiles: list[float]
    export: list[str]
    bins: int
    legacy_bins: bool


@dataclass(frozen=True)
class MergePlan:
    sources: list[StatsFolder]
    shares: list[float]
    """Of the sources. Empty if every row counts the same."""
    names: list[str]
    """Of the merged features."""
    places: list[list[int]]
    """For each source, where it has each of the merged features."""
    layout: Layout
    warnings: list[str]
    meta: Meta

    def parts(self, number: int) -> list[WeightedFeature]:
        features = [source.features()[places[number]] for source, places in zip(self.sources, self.places, strict=True)]
        return weighting.weighted(features, self.shares)


MergeJob = Job[MergeSettings, MergePlan, Band]


def draft(settings: MergeSettings) -> list[Draft[MergeSettings, MergePlan, Band]]:
    given = [stats_folder.locate(uri) for uri in settings.inputs]
    if any(source.uri == settings.out for source in given):
        raise UsageError(
            f"{settings.out}: the output folder is also an input, so a retry would count the others twice. "
            "Choose another folder."
        )
    weights = dict(enumerate(settings.weights))
    sources = [source for index, source in enumerate(given) if weights.get(index) != 0]
    warnings = [f"{given[index].uri} has the weight 0, and was left out." for index in weights if not weights[index]]
    places = _match(sources)
    _refuse_shared_files(sources)
    features = sources[0].features()
    names, layout = _names(features, settings.name), _layout(sources, settings)
    shares, metas = _shares(settings.weights), [lerobot_meta.recorded(source.uri) for source in sources]
    meta = lerobot_meta.merged([own or NO_META for own in metas], shares)
    _check_meta(meta, layout, features)
    if "lerobot" in layout.export:
        warnings += [
            f"{source.uri} is from an earlier release, which kept no figures for cameras. If its data has any, "
            "run `tensormill stats` on it again."
            for source, own in zip(sources, metas, strict=True)
            if own is None
        ]
    plan = MergePlan(sources, shares, names, places, layout, warnings + _caveats(sources), meta)
    units: list[Band] = []
    for number, feature in enumerate(features):
        units += bands(number, feature.dims, layout.bins, settings.unit_size)
    outputs = [stats_file.NAME, stats_file.HISTOGRAM, merged_state.NAME, *exports.file_names(layout, names, meta)]
    if not settings.no_report:
        outputs.append("report.html")
    return [Draft(Place(settings.out), units, outputs, plan)]


def _check_meta(meta: Meta, layout: Layout, features: Sequence[Feature]) -> None:
    if meta.fault and exports.need_meta(layout):
        raise DataError(f"{meta.fault} Then run `tensormill stats` again, since --export needs that file.")
    if "groot" in layout.export and not meta.groups and any(feature.view.by_step for feature in features):
        raise DataError(
            "--export groot: the datasets' meta/modality.json have different groups of joints, so their relative "
            "figures cannot be merged. Use each dataset's own export."
        )


def _shares(weights: Sequence[float]) -> list[float]:
    """A lone input needs no weight."""
    relative = [weight / max(weights) for weight in weights if weight]
    return [weight / sum(relative) for weight in relative] if len(relative) > 1 else []


def _match(sources: Sequence[StatsFolder]) -> list[list[int]]:
    """Where each source has the first one's features."""
    first, places = sources[0], []
    for source in sources:
        stats_folder.refuse_other_views(source, first)
        match = stats_folder.match(source.features(), first.features(), first.uri)
        differences = match.added + match.lost + match.conflicts
        for place, first_place in match.pairs:
            feature, model = source.features()[place], first.features()[first_place]
            if feature.gaussian != model.gaussian:
                differences.append(f"Its --gaussian was {feature.gaussian or 'not given'}, unlike that of {first.uri}.")
        if differences:
            raise DataError(f"{source.uri}: it cannot be merged. {' '.join(dict.fromkeys(differences))}")
        places.append([place for place, _ in sorted(match.pairs, key=lambda pair: pair[1])])
    return places


def _refuse_shared_files(sources: Sequence[StatsFolder]) -> None:
    """Statistics cannot be taken apart again, so a file that two of them counted would count twice."""
    for source, times in Counter(source.uri for source in sources).items():
        if times > 1:
            raise UsageError(f"{source}: it is given {times} times. Give it once, and --weights to make it count more.")
    files = [counted_files.identities_in(source.uri) for source in sources]
    identities, counts = np.unique(np.concatenate(files), return_counts=True)
    if len(shared := identities[counts > 1]):
        first, second, *_ = (source for source, own in zip(sources, files, strict=True) if shared[0] in own)
        raise DataError(
            f"{second.uri}: it counted files that {first.uri} counted too, so {counted(len(shared), 'file')} would "
            "count twice. If one holds all of the other's files, use that one alone. Otherwise give all the data to "
            "one `tensormill stats`."
        )


def _caveats(sources: Sequence[StatsFolder]) -> list[str]:
    return [
        f"{source.uri} is from an earlier release, and has only a histogram to bound its quantiles with. "
        "For tighter bounds, and exact quantiles of 16-bit types, run `tensormill stats` on its data again."
        for source in sources
        if source.lacks_state
    ]


def _names(features: Sequence[Feature], new_names: Sequence[str]) -> list[str]:
    if len(new_names) > len(features):
        raise UsageError(f"--name: there are {len(new_names)} names for {counted(len(features), 'feature')}.")
    names = [*new_names, *(feature.name for feature in features[len(new_names) :])]
    if any(exports.is_for_groot(feature.name) for feature in features[: len(new_names)]):
        raise UsageError(f"--name: {features[len(new_names) - 1].name!r} is only for GR00T, and keeps its name.")
    if len(set(names)) < len(names):
        raise UsageError(f"--name: two features would have the same name, in {', '.join(names)}.")
    return names


def _layout(sources: Sequence[StatsFolder], settings: MergeSettings) -> Layout:
    features = [feature for source in sources for feature in source.features()]
    levels = sorted(set(settings.quantiles or (level for feature in features for level in feature.levels)))
    dims = sum(feature.dims for feature in sources[0].features())
    if dims * len(levels) > limits.QUANTILE_CELLS:
        raise UsageError(
            f"{dims:,} dimensions times {len(levels):,} quantiles is over the limit of {limits.QUANTILE_CELLS:,}. "
            "Ask for fewer --quantiles."
        )
    is_copy = len(sources) == 1
    bins = max(feature.bins for feature in features)
    return Layout(levels, list(settings.export), bins, legacy_bins=is_copy and features[0].legacy_bins)
