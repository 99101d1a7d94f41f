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
    "packed": "A pack",
    "index": "A search index",
}
_SAMPLES = {
    "file": "one file",
    "entry": "one entry of a file",
    "row": "one row of a file's first axis",
    "episode": "one episode",
    "utterance": "one utterance",
    "coil": "one passage or query",
    "packed": "one item of the pack",
}
_LABELS = {"field": "the field", "file": "listed in", "files": "a file for each sample in"}
_ROLES = {"data": "", "labels": " (labels)", "summary": " (metadata)"}
_MAX_FIELDS = 30
_MAX_ITEMS = 8


def _option(metavar: str, description: str) -> Any:
    return typer.Option(metavar=metavar, help=description)


def inspect(
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT", help="Files or folders: paths, or URIs in a bucket.")],
    out: Annotated[str | None, _option("FILE", "Write the schema to this file.")] = None,
    schema: Annotated[str | None, _option("FILE", "A schema to obey. By default, it is inferred.")] = None,
    layout: Annotated[str, _option("NAME", "Answers a question: tensors, classes or fields.")] = "auto",
    pattern: Annotated[str | None, _option("GLOB", "Glob that picks the files.")] = None,
    exclude: Annotated[list[str] | None, _option("GLOB", "Globs of files or folders to leave out.")] = None,
    key: Annotated[list[str] | None, _option("FIELD", "The fields to read. One alone becomes the main field.")] = None,
    axis: Annotated[int | None, _option("N", "The channel axis of those fields, or of the main one.")] = None,
    batched: Annotated[bool, typer.Option("--batched", help="Each file's first axis counts samples.")] = False,
    labels: Annotated[str | None, _option("SOURCE", "A field, a file, a folder, `folders` or `none`.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """Show how the steps read files or folders, and the commands to try next."""
    document = functions.inspect(
        inputs,
        out,
        schema=schema,
        layout=layout,
        pattern=pattern,
        exclude=exclude,
        key=key,
        axis=axis,
        batched=batched,
        labels=labels,
    )
    if as_json:
        print(json.dumps(document, indent=1))
    else:
        print("\n\n".join("\n".join(map(_printable, _input(one))) for one in document["inputs"]))


def _printable(line: str) -> str:
    """A name in a file must not start a line of its own, or steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)


def _input(document: Json) -> list[str]:
    root, listed_all = document["uri"], document["listed_all"]
    lines = [f"{root}: {'' if listed_all else 'more than '}{_amount(document)}"]
    if not listed_all:
        lines.append("This is a sample: the listing was cut short. With --out, every file is listed.")
    for dataset in document["datasets"]:
        lines += _dataset(dataset, root)
    if not document["datasets"] and not document["outputs"]:
        lines += ["", "No file that was seen is in a format that tensormill reads."]
        lines.append("`tensormill encode` makes features of pictures, audio and text.")
    lines += _list("Not looked into. Inspect each by itself", [_below(root, uri) for uri in document["other_folders"]])
    lines += _list("Not read", [f"{_amount(row)}: {row['what']}{_such_as(root, row)}" for row in document["not_read"]])
    lines += _list("tensormill's own outputs", [_output(row, root) for row in document["outputs"]])
    saved = ["", f"The schema is in {document['schema_file']}."] if document["schema_file"] else []
    return lines + _problems(document, root) + saved + _commands(document)


def _dataset(dataset: Json, root: str) -> list[str]:
    uri, schema = dataset["uri"], dataset["schema"]
    place = "" if uri == root else f" in {_below(root, uri)}"
    companions = f", and {counted(dataset['companions'], 'companion file')}" if dataset["companions"] else ""
    lines = ["", f"{_LAYOUTS[dataset['layout']]}{place}: {_amount(dataset)}{companions}", _sample(schema)]
    if dataset["opened"] < dataset["files"] and schema["layout"] != "packed":
        lines.append(f"The shapes are those of {counted(dataset['opened'], 'opened file')}. `validate` reads them all.")
    for part in dataset["kinds"]:
        lines += _part(part, uri)
    lines += ["", f"Main field: {schema.get('main', 'none')}", f"Labels: {_labels(dataset)}"]
    if dataset["splits"]:
        lines.append(f"Splits: {_some(dataset['splits'])}")
    lines += dataset["notes"]
    lines += _list("Ignored, as no part of the data", [_below(uri, file) for file in dataset["ignored"]])
    return lines + _problems(dataset, uri) + _list("Questions", dataset["doubts"]) + _commands(dataset)


def _sample(schema: Json) -> str:
    joined = [part["name"] for part in schema["parts"] if part.get("joined", True)]
    if schema["layout"] in _SAMPLES:
        return f"A sample is {_SAMPLES[schema['layout']]}."
    together = f" The files of one id belong together in: {_some(joined)}." if len(joined) > 1 else ""
    return f"A sample is {_SAMPLES[schema['sample']]}.{together}"


def _labels(dataset: Json) -> str:
    labels = dataset["schema"]["labels"]
    if isinstance(labels, dict):
        return next(f"{_LABELS[source]} {where}" for source, where in labels.items() if source in _LABELS)
    return f"the class folders {_some(dataset['classes'])}" if labels == "folders" else "none"


def _part(part: Json, root: str) -> list[str]:
    rows = [_field(field, part["opened"]) for field in part["fields"]]
    rows += [
        (entry["name"] or "(content)", "-", f"not measured: it holds {entry['holds']}") for entry in part["not_read"]
    ]
    shown = rows[:_MAX_FIELDS]
    widths = [max((len(row[column]) for row in shown), default=0) for column in (0, 1)]
    example = _such_as(root, part) if part["example"] else ""
    lines = ["", f"  {part['name']}{_ROLES[part['role']]}: {counted(part['files'], 'file')}{example}"]
    lines += [f"    {name:{widths[0]}}  {dtype:{widths[1]}}  {rest}" for name, dtype, rest in shown]
    if len(rows) > len(shown):
        lines.append(f"    And {len(rows) - len(shown):,} more, which --json lists.")
    return lines


def _field(field: Json, opened: int) -> tuple[str, str, str]:
    facts = []
    if field["shape"] is not None:
        facts.append(f"[{', '.join(map(_length, field['shortest'], field['longest']))}]")
    if isinstance(field["channels"], int):
        facts.append(f"channels on axis {field['channels']}")
    if field["name"] not in ("", field["field"]):
        facts.append(f"stored as {field['name']}")
    if field["files"] < opened:
        facts.append(f"in {field['files']:,} of {opened:,} opened files")
    if field["names"]:
        facts.append(_some(field["names"], 3))
    return field["field"], field["dtype"], "  ".join(facts)


def _length(shortest: int | None, longest: int | None) -> str:
    if shortest is None:
        return "any"
    return str(shortest) if shortest == longest else f"{shortest}..{longest}"


def _output(row: Json, root: str) -> str:
    return f"{_below(root, row['uri'])}: {row['step'] or 'unfinished'}. {row['summary'] or ''}".strip()


def _problems(document: Json, root: str) -> list[str]:
    return _list("Bad files", [f"{_below(root, row['file'])}: {row['reason']}" for row in document["problems"]])


def _commands(document: Json) -> list[str]:
    lines = [line for row in document["commands"] for line in (f"  # {row['why']}", f"  {row['command']}")]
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
