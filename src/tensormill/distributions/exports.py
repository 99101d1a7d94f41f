"""The statistics in other tools' layouts."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal, Protocol

import numpy as np
from pydantic import Field

from tensormill.dataset.layouts.lerobot_meta import NO_META, Meta
from tensormill.distributions import findings
from tensormill.distributions.figures import Figures
from tensormill.distributions.view import ranges
from tensormill.engine.settings import Commas
from tensormill.errors import UsageError
from tensormill.formats import limits
from tensormill.formats.container import listed
from tensormill.formats.documents import Json

QUANTILES = (0.01, 0.5, 0.99)
ACTIONS = ("action", "actions")
STATES = ("state", "states", "qpos", "proprio")
STORED, BY_STEP = " (stored)", " (by step)"
"""What the names end in of the two features that are measured only for GR00T, beside chunks of actions."""
_LEROBOT = (0.01, 0.1, 0.5, 0.9, 0.99)
_GROOT_FIGURES = ("mean", "std", "min", "max", "q01", "q99")
_OPENPI, _STATS, _RELATIVE = "norm_stats.json", "meta/stats.json", "meta/relative_stats.json"
_OPENPI_WORDS = {"state": STATES, "actions": ACTIONS}

Exports = Annotated[
    tuple[Literal["q01-q99", "openpi", "lerobot", "groot"], ...],
    Commas,
    Field(description="Other tools' files to write as well: q01-q99, openpi, lerobot or groot."),
]
Quantiles = Annotated[
    tuple[Annotated[float, Field(ge=0, le=1)], ...],
    Commas,
    Field(min_length=1, max_length=limits.QUANTILES, description="Quantiles to compute, comma-separated."),
]


class ExportSettings(Protocol):
    """The settings that the exports and stats.json use."""

    @property
    def quantiles(self) -> Sequence[float]: ...
    @property
    def export(self) -> Sequence[str]: ...
    @property
    def bins(self) -> int: ...
    @property
    def legacy_bins(self) -> bool: ...


def needed_quantiles(settings: ExportSettings) -> list[float]:
    """Those that were asked for, and those that the warnings, the report and any export use.

    So asking for another export later reads no data.
    """
    return sorted({*settings.quantiles, *QUANTILES, *_LEROBOT})


def need_meta(settings: ExportSettings) -> bool:
    return not {"lerobot", "groot"}.isdisjoint(settings.export)


def is_for_groot(name: str) -> bool:
    return name.endswith((STORED, BY_STEP))


def file_names(settings: ExportSettings, names: Sequence[str], meta: Meta = NO_META) -> list[str]:
    """For features of these names. It refuses names that an export cannot use."""
    own = [name for name in names if not is_for_groot(name)]
    files = [_STATS] if "lerobot" in settings.export else []
    if "openpi" in settings.export:
        _openpi_names(own)
        files.append(_OPENPI)
    if "groot" in settings.export:
        has_steps = meta.groups and any(name.endswith(BY_STEP) for name in names)
        files += [_groot_file(settings, name) for name in ([_STATS, _RELATIVE] if has_steps else [_STATS])]
    if "q01-q99" in settings.export:
        files += map(_q01_q99_file, own)
    if len(set(files)) < len(files):
        raise UsageError("Two features would share one q01-q99 file. Give each a --name of plain letters.")
    return files


def render(settings: ExportSettings, features: Sequence[Figures], meta: Meta = NO_META) -> dict[str, Json]:
    """Each export's content, by its file name."""
    own = _by_name(features)
    files: dict[str, Json] = {}
    if "openpi" in settings.export:
        files[_OPENPI] = {"norm_stats": {name: _openpi(figures) for name, figures in _for_openpi(own).items()}}
    if "lerobot" in settings.export:
        files[_STATS] = meta.stats | {name: _lerobot(figures) for name, figures in own.items()}
    if "groot" in settings.export:
        kept = {name: entry for name, entry in meta.stats.items() if _suits_groot(entry)}
        entries = kept | {name: _lerobot(_as_stored(figures, features)) for name, figures in own.items()}
        files[_groot_file(settings, _STATS)] = {name: _groot(entry) for name, entry in entries.items()}
        for figures in features if meta.groups else ():
            if figures.view.by_step:
                files[_groot_file(settings, _RELATIVE)] = _by_group(figures, meta)
    if "q01-q99" in settings.export:
        files |= {_q01_q99_file(name): {name: _q01_q99(figures, settings.bins)} for name, figures in own.items()}
    return files


def remarks(settings: ExportSettings, features: Sequence[Figures], meta: Meta = NO_META) -> list[str]:
    """Sentences for the summary."""
    own = _by_name(features)
    sentences, actions = [], [figures for figures in own.values() if figures.view.has_chunks]
    if "openpi" in settings.export:
        entries = _for_openpi(own)
        if held := [f"{figures.name!r} as {name}" for name, figures in entries.items() if figures.name != name]:
            sentences.append(f"{_OPENPI} has {' and '.join(held)}.")
        actions = [entries["actions"]] if "actions" in entries else actions
    if {"openpi", "lerobot"} & set(settings.export):
        sentences += map(_kind_of_actions, actions)
    if "lerobot" in settings.export and (kept := [name for name in meta.stats if name not in own]):
        sentences.append(f"{_STATS} keeps the dataset's own figures for {listed(kept)}.")
    if "groot" in settings.export:
        sentences.append(f"GR00T's figures, of the stored values, are in {_groot_file(settings, _STATS)}.")
        if groups := [name for figures in features if figures.view.by_step for name in _by_group(figures, meta)]:
            sentences.append(f"{_groot_file(settings, _RELATIVE)} has {listed(groups)}.")
        if any(figures.view.relative_to for figures in features):
            sentences.append("GR00T computes the relative figures that it lacks.")
    return sentences


def warnings(settings: ExportSettings, features: Sequence[Figures], meta: Meta = NO_META) -> list[str]:
    """About the figures that a tool would miss, which none of them reports."""
    lines = []
    if "openpi" in settings.export:
        found = _for_openpi(_by_name(features))
        if lacking := [name for name in _OPENPI_WORDS if name not in found]:
            what = " or ".join(map(repr, lacking))
            lines.append(f"{_OPENPI} has no {what}, which openpi then does not normalize. Check --key and --name.")
    if "lerobot" in settings.export and (cameras := [name for name in meta.cameras if name not in meta.stats]):
        lines.append(f"{_STATS} has no figures for {listed(cameras)}, since the dataset's own meta/ has none.")
    if "groot" in settings.export:
        known = {*_by_name(features), *(name for name, entry in meta.stats.items() if _suits_groot(entry))}
        if lacking := [name for name in meta.floats if name not in known]:
            lines.append(
                f"{_groot_file(settings, _STATS)} has no figures for {listed(lacking)}, so GR00T would replace the "
                "whole file with its own. Leave out --key and --name."
            )
    return lines


def _by_name(features: Sequence[Figures]) -> dict[str, Figures]:
    return {figures.name: figures for figures in features if not is_for_groot(figures.name)}


def _kind_of_actions(figures: Figures) -> str:
    view = figures.view
    chunks = f", in chunks of {view.horizon:,}" if view.horizon > 1 else ""
    if view.relative_to:
        return f"The actions are relative to {view.relative_to!r} in dimensions {ranges(view.relative_dims)}{chunks}."
    if view.transform:
        return f"The actions are as the transform gives them{chunks}."
    return f"The actions are absolute, as they are stored{chunks}. A config with DeltaActions needs --relative-to."


def _openpi_names(names: Sequence[str]) -> dict[str, str]:
    """Which features are the state and the actions. openpi passes over other names in silence."""
    words = {name: re.findall("[a-z]+", name.lower()) for name in names}
    found: dict[str, str] = {}
    for wanted, usual in _OPENPI_WORDS.items():
        free = [name for name in names if name not in found.values()]
        for matching in (
            [name for name in free if name == wanted],
            [name for name in free if re.split("[./]", name.lower())[-1] in usual],
            [name for name in free if name not in _OPENPI_WORDS and not set(words[name]).isdisjoint(usual)],
        ):
            if len(matching) > 1:
                raise _which(wanted, matching)
            if matching:
                found[wanted] = matching[0]
                break
    if len(found) == 1 and len(names) > 1:
        raise _which(
            "state" if "actions" in found else "actions", [name for name in names if name not in found.values()]
        )
    return found


def _which(wanted: str, names: Sequence[str]) -> UsageError:
    return UsageError(
        f"--export openpi: which of {listed(names)} is openpi's {wanted!r}? Give it that --name. "
        "Several can be joined into one by a --transform."
    )


def _for_openpi(features: dict[str, Figures]) -> dict[str, Figures]:
    """At inference, openpi refuses figures that its model has no output for. So others need a name from the user."""
    chunked = [name for name, own in features.items() if own.view.has_chunks]
    found = _openpi_names(list(features)) or dict(zip(["actions"], chunked, strict=False))
    others = {name: own for name, own in features.items() if name not in found.values()}
    named = {name: own for name, own in others.items() if not found or own.key not in (name, None)}
    return {wanted: features[name] for wanted, name in found.items()} | named


def _safe_quantiles(figures: Figures) -> Json:
    """The tools divide by the gap between a pair. Where there is none, the next wider pair takes its place."""
    levels, is_seldom_used = figures.quantiles, findings.is_seldom_used(figures)
    q01, q99 = np.where(is_seldom_used, figures.low, levels[0.01]), np.where(is_seldom_used, figures.high, levels[0.99])
    is_closed = is_seldom_used | (levels[0.1] == levels[0.9])
    q10, q90 = np.where(is_closed, q01, levels[0.1]), np.where(is_closed, q99, levels[0.9])
    return {"q01": q01, "q10": q10, "q50": levels[0.5], "q90": q90, "q99": q99}


def _openpi(figures: Figures) -> Json:
    entry = _lerobot(figures)
    return {name: entry[name] for name in ("mean", "std", "q01", "q99")}


def _lerobot(figures: Figures) -> Json:
    plain = {"min": figures.low, "max": figures.high, "mean": figures.mean, "std": figures.std}
    return plain | {"count": [figures.rows]} | _safe_quantiles(figures)


def _groot_file(settings: ExportSettings, name: str) -> str:
    """LeRobot's file has the same name."""
    return f"groot/{name}" if "lerobot" in settings.export else name


def _groot(entry: Json) -> Json:
    """GR00T indexes every figure by dimension, so a count breaks it."""
    return {name: entry[name] for name in _GROOT_FIGURES}


def _suits_groot(entry: Json) -> bool:
    return all(name in entry and np.ndim(entry[name]) == 1 for name in _GROOT_FIGURES)


def _as_stored(figures: Figures, features: Sequence[Figures]) -> Figures:
    if not figures.view.has_chunks:
        return figures
    for other in features:
        if other.name.endswith(STORED):
            return other
    raise UsageError(
        f"--export groot needs the stored values of {figures.name!r}, which was measured with {figures.view}. "
        "Give --export groot to `tensormill stats` too."
    )


def _by_group(figures: Figures, meta: Meta) -> Json:
    """`[horizon, dimensions]` for each group of joints that is wholly relative, as GR00T would take it."""
    view = figures.view
    by_step = {name: values.reshape(view.horizon, -1) for name, values in _groot(_lerobot(figures)).items()}
    return {
        name: {figure: values[:, group.start : group.stop] for figure, values in by_step.items()}
        for name, group in meta.groups.items()
        if (group.action, group.state) == (figures.key, view.relative_to)
        and set(range(group.start, group.stop)) <= set(view.relative_dims)
        and figures.rows
    }


def _q01_q99_file(name: str) -> str:
    return re.sub(r"[/\0*?]", "_", name) + "_q01_q99.json"


def _q01_q99(figures: Figures, bins: int) -> Json:
    sizes = {"num_files_used": figures.files, "num_samples": figures.rows, "latent_dim": figures.dims}
    return {"q01": figures.quantiles[0.01], "q99": figures.quantiles[0.99]} | sizes | {"num_bins": bins}
