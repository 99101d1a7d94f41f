"""The statistics in other tools' layouts."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal, Protocol

from pydantic import Field

from tensormill.distributions.figures import Figures
from tensormill.engine.settings import Commas
from tensormill.errors import UsageError
from tensormill.formats import limits
from tensormill.formats.documents import Json

QUANTILES = (0.01, 0.5, 0.99)
_LEROBOT = (0.01, 0.1, 0.5, 0.9, 0.99)
_FILES = {"openpi": "norm_stats.json", "lerobot": "meta/stats.json"}
_OPENPI_NAMES = ("state", "actions")

Exports = Annotated[
    tuple[Literal["q01-q99", "openpi", "lerobot"], ...],
    Commas,
    Field(description="Other tools' files to write as well: q01-q99, openpi or lerobot."),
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


def file_names(settings: ExportSettings, names: Sequence[str]) -> list[str]:
    """For features of these names. q01-q99 has a file for each feature, and the others one for all."""
    files = [_FILES[export] for export in dict.fromkeys(settings.export) if export in _FILES]
    if "q01-q99" in settings.export:
        files += map(_q01_q99_file, names)
    if len(set(files)) < len(files):
        raise UsageError("Two features would share one q01-q99 file. Give each a --name of plain letters.")
    return files


def render(settings: ExportSettings, features: Sequence[Figures]) -> dict[str, Json]:
    """Each export's content, by its file name."""
    files: dict[str, Json] = {}
    if "openpi" in settings.export:
        files[_FILES["openpi"]] = {
            "norm_stats": {figures.name: _spread(figures) | _at(figures, 0.01, 0.99) for figures in features}
        }
    if "lerobot" in settings.export:
        files[_FILES["lerobot"]] = {figures.name: _lerobot(figures) for figures in features}
    if "q01-q99" in settings.export:
        files |= {_q01_q99_file(figures.name): {figures.name: _q01_q99(figures, settings.bins)} for figures in features}
    return files


def warnings(settings: ExportSettings, names: Sequence[str]) -> list[str]:
    """openpi passes over entries that it does not know, and then trains on values that are not normalized."""
    near_misses = [name for name in names if re.search("action|state|qpos", name) and name not in _OPENPI_NAMES]
    if "openpi" not in settings.export or not near_misses or set(_OPENPI_NAMES) <= set(names):
        return []
    return [f"openpi looks for 'state' and 'actions', and would ignore {near_misses[0]!r}. Rename it with --name."]


def _q01_q99_file(name: str) -> str:
    return re.sub(r"[/\0*?]", "_", name) + "_q01_q99.json"


def _spread(figures: Figures) -> Json:
    return {"mean": figures.mean, "std": figures.std}


def _at(figures: Figures, *levels: float) -> Json:
    return {f"q{round(level * 100):02d}": figures.quantiles[level] for level in levels}


def _lerobot(figures: Figures) -> Json:
    extremes = {"min": figures.low, "max": figures.high}
    return extremes | _spread(figures) | {"count": [figures.rows]} | _at(figures, *_LEROBOT)


def _q01_q99(figures: Figures, bins: int) -> Json:
    sizes = {"num_files_used": figures.files, "num_samples": figures.rows, "latent_dim": figures.dims}
    return _at(figures, 0.01, 0.99) | sizes | {"num_bins": bins}
