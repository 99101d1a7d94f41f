"""The command that shows what a folder holds."""

import json
from typing import Annotated, Any

import typer

from tensormill import functions
from tensormill.errors import counted

Json = dict[str, Any]

_LAYOUTS = {
    "tensors": "Tensor files",
    "classes": "Class folders",
    "lerobot": "A LeRobot dataset",
    "fairseq": "Speech features in fairseq's layout",
    "coil": "COIL's encodings",
}
_ROLES = {"data": "", "labels": " (labels)", "summary": " (an index or statistics)"}
_MAX_FIELDS = 30
_MAX_ITEMS = 8


def inspect(
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT", help="Files or folders: paths, or URIs in a bucket.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """Show what files or folders hold, and the commands to try next."""
    found = functions.inspect(inputs)
    if as_json:
        print(json.dumps(found, indent=1))
    else:
        print("\n\n".join("\n".join(map(_printable, _input(each))) for each in found["inputs"]))


def _printable(line: str) -> str:
    """A name in a file must not start a line of its own, or steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)


def _input(found: Json) -> list[str]:
    root, listed_all = found["uri"], found["listed_all"]
    lines = [f"{root}: {'' if listed_all else 'more than '}{_amount(found)}"]
    if not listed_all:
        lines.append("This is a sample: the listing was cut short. The counts below are of the listed files.")
    for dataset in found["datasets"]:
        lines += _dataset(dataset, root)
    if not found["datasets"] and not found["outputs"]:
        lines += ["", "No file that was seen is in a format that tensormill reads."]
    lines += _list("Not looked into. Inspect each by itself", [_below(root, uri) for uri in found["other_folders"]])
    lines += _list("Not read", [f"{_amount(row)}: {row['what']}{_such_as(root, row)}" for row in found["not_read"]])
    lines += _list("tensormill's own outputs", [_output(row, root) for row in found["outputs"]])
    return lines + _problems(found, root) + _commands(found)


def _dataset(found: Json, root: str) -> list[str]:
    place = "" if found["uri"] == root else f" in {_below(root, found['uri'])}"
    companions = f", and {counted(found['companions'], 'companion file')}" if found["companions"] else ""
    lines = ["", f"{_LAYOUTS[found['layout']]}{place}: {_amount(found)}{companions}"]
    if found["splits"]:
        lines.append(f"Splits: {_some(found['splits'])}")
    is_sample = found["opened"] < found["files"]
    if is_sample:
        lines.append(f"This is a sample: {found['opened']:,} of them were opened. `validate` reads them all.")
    for kind in found["kinds"]:
        lines += _kind(kind, found["uri"], is_sample)
    slow = [_below(found["uri"], uri) for uri in found["too_slow_to_open"]]
    lines += _list("Gzipped, and too large to open quickly", slow)
    return lines + _problems(found, found["uri"]) + _commands(found)


def _kind(kind: Json, root: str, is_sample: bool) -> list[str]:
    count = f"{'about ' if is_sample else ''}{counted(kind['files'], 'file')}"
    rows = [_field(field, kind["opened"]) for field in kind["fields"]]
    rows += [(entry["name"] or "(content)", "-", f"not read: it holds {entry['holds']}") for entry in kind["not_read"]]
    shown = rows[:_MAX_FIELDS]
    widths = [max((len(row[column]) for row in shown), default=0) for column in (0, 1)]
    lines = ["", f"  {kind['name']}{_ROLES[kind['role']]}: {count}{_such_as(root, kind)}"]
    lines += [f"    {name:{widths[0]}}  {dtype:{widths[1]}}  {rest}" for name, dtype, rest in shown]
    if len(rows) > len(shown):
        lines.append(f"    And {len(rows) - len(shown):,} more, which --json lists.")
    if kind["doubt"]:
        lines.append(f"    This may be a fault, and no kind of its own: {kind['doubt']}")
    return lines


def _field(field: Json, opened: int) -> tuple[str, str, str]:
    ranges = zip(field["shortest"], field["longest"], strict=True)
    text = f"[{', '.join(str(low) if low == high else f'{low}..{high}' for low, high in ranges)}]"
    if field["files"] < opened:
        text += f"  in {field['files']:,} of {opened:,} opened files"
    if field["names"]:
        text += f"  {_some(field['names'], 3)}"
    return field["name"] or "(tensor)", field["dtype"], text


def _output(row: Json, root: str) -> str:
    return f"{_below(root, row['uri'])}: {row['step'] or 'unfinished'}. {row['summary'] or ''}".strip()


def _problems(found: Json, root: str) -> list[str]:
    return _list("Cannot be read", [f"{_below(root, each['file'])}: {each['reason']}" for each in found["problems"]])


def _commands(found: Json) -> list[str]:
    lines = [line for each in found["commands"] for line in (f"  # {each['why']}", f"  {each['command']}")]
    return ["", "Try next:", *lines] if lines else []


def _list(title: str, items: list[str]) -> list[str]:
    lines = [f"  {item}" for item in items[:_MAX_ITEMS]]
    if len(items) > _MAX_ITEMS:
        lines.append(f"  And {len(items) - _MAX_ITEMS:,} more, which --json lists.")
    return ["", f"{title}:", *lines] if items else []


def _some(names: list[str], most: int = _MAX_ITEMS) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _such_as(root: str, row: Json) -> str:
    return f", {'such as ' if row['files'] > 1 else ''}{_below(root, row['example'])}"


def _below(root: str, uri: str) -> str:
    return uri.removeprefix(f"{root}/") if uri != root else uri.rpartition("/")[2]


def _amount(row: Json) -> str:
    from pydantic import ByteSize

    return f"{counted(row['files'], 'file')}, {ByteSize(row['bytes']).human_readable(separator=' ')}"
