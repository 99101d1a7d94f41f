"""A report's parts, and the one page that shows them. All text is escaped."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import jinja2

from tensormill.errors import counted

Tone = Literal["good", "warning", "bad"]
MAX_ROWS = 50


@dataclass(frozen=True)
class Chart:
    description: str
    data_uri: str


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
        return _render("page.html", page=self, max_rows=MAX_ROWS)

    def render_with(self, groups: Mapping[str, Sequence[Item]]) -> bytes:
        """This page as a summary that holds other reports, each folded away under its name."""
        return _render("summary.html", page=self, max_rows=MAX_ROWS, groups=groups)


def warning_verdict(warnings: Sequence[str], otherwise: str) -> tuple[str, Tone]:
    if not warnings:
        return otherwise, "good"
    return f"Finished with {counted(len(warnings), 'warning')}.", "warning"


def shown(value: Any) -> str:
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, float):
        return "none" if math.isnan(value) else f"{value:.5g}"
    return f"{value:,}" if type(value) is int else str(value)


def combine(pages: Sequence[bytes]) -> bytes:
    """Several rendered reports as one page, each in a frame of its own."""
    if len(pages) == 1:
        return pages[0]
    return _render("frames.html", pages=[page.decode() for page in pages])


def _content(report: bytes) -> str:
    """What a rendered page shows. Its text is already escaped, and it has neither ids nor styles of its own."""
    _, _, rest = report.decode(errors="replace").partition("<main>")
    return rest.rpartition("</main>")[0]


def _render(template_name: str, **values: Any) -> bytes:
    loader = jinja2.PackageLoader("tensormill.reports", ".")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(shown=shown, content=_content)
    template = environment.get_template(template_name)
    return template.render(values).encode("utf-8", "backslashreplace")
