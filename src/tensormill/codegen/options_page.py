"""The manual's tables of options and parameters, written from the settings that declare them."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from pydantic import ByteSize

from tensormill.engine.options import Option, options_of
from tensormill.steps import NAMES, step_named

_SHARED_FROM = 3
"""An option that so many commands have, with one meaning, is listed once."""
_OPENING = """<!-- Change the settings, and run `make generate`. -->
# Options

Each command takes its input, `--out` and, if it reads data, `--workers`. Its Python function and its component have \
the same options in snake case. Write a list with commas, or repeat its flag.
"""
Row = tuple[str, str, str]


def page() -> dict[Path, str]:
    """This imports the pipelines, so the components are written first."""
    return {Path("docs/options.md"): "\n".join([_OPENING, *_commands(), *_pipelines()])}


def _commands() -> list[str]:
    rows: dict[str, list[Row]] = {}
    users: dict[Row, list[str]] = defaultdict(list)
    for step in map(step_named, NAMES):
        for command, settings in [(step.command, step.settings), *((own.command, own.settings) for own in step.tools)]:
            options = [option for option in options_of(settings) if not option.positional and option.name != "out"]
            rows[command] = list(map(_row, options))
            for row in rows[command]:
                users[row].append(command)
    shared = {row: commands for row, commands in users.items() if len(commands) >= _SHARED_FROM}
    with_users = [(name, default, f"{text} For {', '.join(of)}.") for (name, default, text), of in shared.items()]
    sections = [_section("## Shared options", with_users)]
    return sections + [_section(f"## {name}", [row for row in own if row not in shared]) for name, own in rows.items()]


def _row(option: Option) -> Row:
    default = option.default
    if option.required:
        default = "required"
    elif option.name == "unit_size":
        default = ByteSize(default).human_readable().replace(".0", "")
    elif option.is_list and default:
        default = ",".join(map(str, default))
    choices = f" {'|'.join(option.choices)}" if option.choices else ""
    return f"{option.label}{choices}", _shown(default), option.description


def _pipelines() -> list[str]:
    from tensormill import pipelines

    lists: list[str] = []
    rows: dict[str, Row] = {}
    chains = [name for name in pipelines.__all__ if name not in NAMES]
    for name in sorted(chains, key=lambda name: name != "preprocess"):
        inputs = getattr(pipelines, name).component_spec.inputs
        for parameter, spec in inputs.items():
            rows.setdefault(parameter, (parameter, _shown(spec.default), " ".join(spec.description.split())))
        lists.append(f"- `{name}`: {', '.join(inputs)}\n")
    return [_section("## Parameters of the pipelines that chain steps", list(rows.values())), "".join(lists)]


def _shown(default: Any) -> str:
    return "" if default is None or default is False or default == () else str(default).replace("True", "true")


def _section(heading: str, rows: list[Row]) -> str:
    lines = [heading, "", "| Name | Default | Meaning |", "|---|---|---|"]
    for name, default, text in rows:
        cells = (f"`{name}`", default, text.replace("*", r"\*").replace("<", "&lt;"))
        lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"
