"""The statistics in other tools' layouts."""

from collections.abc import Sequence
from typing import Protocol

from tensormill.distributions.figures import Figures
from tensormill.files.documents import Json

QUANTILES = (0.01, 0.5, 0.99)
_LEROBOT = (0.01, 0.1, 0.5, 0.9, 0.99)
_NAME_WITHOUT_KEY = "latent"


class ExportSettings(Protocol):
    """The settings that the exports use."""

    @property
    def quantiles(self) -> Sequence[float]: ...
    @property
    def export(self) -> Sequence[str]: ...
    @property
    def name(self) -> str | None: ...
    @property
    def bins(self) -> int: ...


def needed_quantiles(settings: ExportSettings) -> list[float]:
    """Those that were asked for, and those that the warnings, the report and the exports use."""
    return sorted({*settings.quantiles, *QUANTILES, *(_LEROBOT if "lerobot" in settings.export else ())})


def file_names(settings: ExportSettings, key: str | None) -> list[str]:
    stem = _name(settings, key).replace("/", "_")
    names = {"q01-q99": f"{stem}_q01_q99.json", "openpi": "norm_stats.json", "lerobot": "meta/stats.json"}
    return [names[export] for export in settings.export]


def render(settings: ExportSettings, figures: Figures) -> dict[str, Json]:
    """Each export's content, by its file name."""
    name, spread = _name(settings, figures.key), {"mean": figures.mean, "std": figures.std}

    def at(*levels: float) -> Json:
        return {f"q{round(level * 100):02d}": figures.quantiles[level] for level in levels}

    def layout(export: str) -> Json:
        if export == "openpi":
            return {"norm_stats": {name: spread | at(0.01, 0.99)}}
        if export == "lerobot":
            return {name: {"min": figures.low, "max": figures.high, **spread, "count": [figures.rows], **at(*_LEROBOT)}}
        sizes = {"num_files_used": figures.files, "num_samples": figures.rows, "latent_dim": figures.dims}
        return {name: at(0.01, 0.99) | sizes | {"num_bins": settings.bins}}

    return dict(zip(file_names(settings, figures.key), map(layout, settings.export), strict=True))


def _name(settings: ExportSettings, key: str | None) -> str:
    return settings.name or key or _NAME_WITHOUT_KEY
