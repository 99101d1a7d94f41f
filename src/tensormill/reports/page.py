"""A report's parts, and the one page that shows them. All text is escaped."""

import base64
import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from typing import Any, Literal

from tensormill.errors import counted

Tone = Literal["good", "warning", "bad"]
MAX_ROWS = 50


@dataclass(frozen=True)
class Chart:
    description: str
    data: Mapping[str, Any]
    """What charts.js draws."""
    small: bool = False
    """Small charts stand side by side."""
    alarm: str = ""
    """A word that marks it among the others."""


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    total: int = 0
    """How many rows exist, where `rows` has only the first."""
    rest: str = ""
    """The file that has them all."""


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    charts: Sequence[Chart] = ()
    table: Table | None = None
    notes: Sequence[str] = ()
    figures: Mapping[str, Any] = field(default_factory=dict)
    dimensions: Mapping[str, Any] | None = None
    """What dimensions.js shows."""

    @property
    def has_content(self) -> bool:
        has_rows = self.table is not None and len(self.table.rows) > 0
        return bool(self.text or self.charts or has_rows or self.notes or self.figures or self.dimensions)


@dataclass(frozen=True)
class Item:
    """One step on a summary."""

    name: str
    label: str
    tone: Tone | None
    lines: Sequence[str]
    reports: Mapping[str, bytes]
    """Rendered pages, by name."""


@dataclass(frozen=True)
class Page:
    title: str
    subject: str
    verdict: str
    tone: Tone
    figures: Mapping[str, Any] = field(default_factory=dict)
    sections: Sequence[Section] = ()

    def render(self) -> bytes:
        is_drawn = any(section.charts or section.dimensions for section in self.sections)
        return _render("page.html", page=self, max_rows=MAX_ROWS, script=_script() if is_drawn else "")

    def render_with(self, groups: Mapping[str, Sequence[Item]], lead: Sequence[Section] = ()) -> bytes:
        """This page as a summary that holds other reports, each folded away under its name. `lead` stands above."""
        return _render("summary.html", page=self, max_rows=MAX_ROWS, groups=groups, lead=lead, script=_script())


def warning_verdict(warnings: Sequence[str], otherwise: str) -> tuple[str, Tone]:
    if not warnings:
        return otherwise, "good"
    return f"Finished with {counted(len(warnings), 'warning')}.", "warning"


def shown(value: Any) -> str:
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, float):
        return "none" if math.isnan(value) else f"{value:.5g}"
    return f"{value:,}" if type(value) is int else str(value)


def digits_for(size: float, spread: float) -> int:
    """Enough significant digits to tell apart values of this size that differ by a part of `spread`."""
    if not 0 < spread < abs(size) < math.inf:
        return 5
    return min(17, max(5, 3 + math.ceil(math.log10(abs(size)) - math.log10(spread))))


def combine(pages: Sequence[bytes]) -> bytes:
    """Several rendered reports as one page, each in a frame of its own."""
    if len(pages) == 1:
        return pages[0]
    return _render("frames.html", pages=[page.decode() for page in pages])


def _content(report: bytes) -> str:
    """What a rendered page shows. Its text is already escaped, and it has no ids, styles or scripts of its own."""
    _, _, rest = report.decode(errors="replace").partition("<main>")
    return rest.rpartition("</main>")[0]


def _script() -> str:
    folder = resources.files("tensormill.reports")
    return "\n".join(folder.joinpath(name).read_text("utf-8") for name in ("charts.js", "dimensions.js"))


def _sha256(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _render(template_name: str, **values: Any) -> bytes:
    import jinja2  # Here, so that workers, which write no report, start sooner.

    loader = jinja2.PackageLoader("tensormill.reports", ".")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(shown=shown, content=_content, sha256=_sha256)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    template = environment.get_template(template_name)
    return template.render(values).encode("utf-8", "backslashreplace")
