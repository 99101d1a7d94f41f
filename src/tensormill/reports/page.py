"""A report's parts, and the one page that shows them. All text is escaped."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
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
class Page:
    title: str
    subject: str
    verdict: str
    tone: Tone
    figures: Mapping[str, Any] = field(default_factory=dict)
    sections: Sequence[Section] = ()

    def render(self) -> bytes:
        return _render("page.html", page=self, max_rows=MAX_ROWS)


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


def _render(template_name: str, **values: Any) -> bytes:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["shown"] = shown
    template = environment.from_string(resources.files(__package__).joinpath(template_name).read_text("utf-8"))
    return template.render(values).encode("utf-8", "backslashreplace")
