"""The command that says where a run stands."""

import json
import textwrap
from datetime import UTC, datetime
from typing import Annotated, Any

import typer

from tensormill import functions
from tensormill.errors import counted

_SPANS = (("day", 86_400), ("hour", 3_600), ("minute", 60))


def status(
    out: Annotated[str, typer.Argument(metavar="OUT", help="The run's output folder: a path or a bucket's URI.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """Say where a run stands, from its output folder alone."""
    found = functions.status(out)
    print(json.dumps(found, indent=1) if as_json else "\n".join(_lines(found)))


def _lines(found: dict[str, Any]) -> list[str]:
    lines = [f"State: {found['state']}"]
    if found["message"] and found["message"] not in [step["message"] for step in found["steps"]]:
        lines.append(found["message"])
    if found["run"]:
        lines.append(f"Run: {found['run']}")
    if found["last_activity"]:
        lines.append(f"Last activity: {found['last_activity']} ({_ago(found['last_activity'])})")
    lines.append("")
    for step in found["steps"]:
        lines.append(f"{step['state'] if step['started'] else 'not run':12}{step['folder']}")
        lines += [textwrap.indent(detail, " " * 12) for detail in _details(step) if detail]
    lines += [f"{'left over':12}{folder}" for folder in found["leftovers"]]
    return lines


def _details(step: dict[str, Any]) -> list[str]:
    details = []
    if step["state"] != "done":
        for name, units in step["passes"].items():
            details.append(f"{name}: {units['finished']:,} of {counted(units['total'], 'unit')}")
    details.append(step["message"])
    if step["earlier_outputs"]:
        details.append("The folder holds outputs of an earlier run.")
    return details


def _ago(timestamp: str) -> str:
    seconds = max(0, int((datetime.now(UTC) - datetime.fromisoformat(timestamp)).total_seconds()))
    for noun, length in _SPANS:
        if seconds >= 2 * length:
            return f"{counted(seconds // length, noun)} ago"
    return f"{counted(seconds, 'second')} ago"
