"""Guesses where the labels are if they lie outside the samples' files, and which columns of a table hold them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tensormill import storage
from tensormill.dataset import label_tables, labels, listing, names
from tensormill.dataset.describe.description import Description
from tensormill.dataset.describe.doubts import SAMPLES, Doubt
from tensormill.dataset.edits import Options
from tensormill.dataset.inputs import Inputs
from tensormill.dataset.label_tables import Row, as_path, titles_of
from tensormill.dataset.reader import Reader
from tensormill.dataset.schema import Labels, Schema
from tensormill.errors import DataError, UsageError
from tensormill.formats import opening
from tensormill.formats.container import listed

_DATASET_JSON = "dataset.json"
_FIRST_PATH = re.compile(rb'"labels"\s*:\s*(?:\[\s*\Z|\[\s*\[\s*"([^"]*)|\{\s*"([^"]*[./][^"]*))')
"""Other programs use that file's name too, for a list or a table of class names, or with `"labels": null`."""
_HEAD_BYTES = 1 << 16
_OVERRULE = "--labels chooses others, or none."
_PATH_TITLES = ("path", "file", "filename", "file_name", "filepath", "file_path", "name", "image", "id")
_LABEL_TITLES = ("label", "labels", "class", "target", "class_id", "category")
_PART_OF_A_PATH = re.compile(r"[./0-9]")
_ROWS_ABOVE_A_HEADER = 20


def given(text: str, schema: Schema, roots: Sequence[str], options: Options) -> Labels:
    """What --labels names. A field comes before a path."""
    if text in ("none", "folders"):
        return Labels("none" if text == "none" else "folders")
    if name := labels.field_named(text, schema):
        return Labels("field", name)
    root = labels.folder_of(roots[0])
    splits = [f"{root}/{name}" for name in options.splits or ["train"] if name]
    uri = labels.locate(text, ["", *splits, root])
    if uri is None:
        known = listed([field.name for field in schema.fields])
        raise UsageError(f"--labels {text!r} is no file, folder or field. The fields: {known}.")
    entry = storage.at(uri).stat(uri)
    is_table = entry is not None
    if entry and names.is_tensor_file(uri):
        file = opening.open_headers(entry)
        is_table = file.is_table and len(file.keys or ()) > 1
    return Labels("file" if is_table else "files", uri.removeprefix(f"{root}/"))


def guess(description: Description, inputs: Inputs, options: Options) -> None:
    """Takes a dataset.json before the class folders, and after them a folder `X_labels` beside `X_features`."""
    schema = description.schema
    if schema.layout != "files" or schema.labels.source == "field" or not inputs.files or len(inputs.roots) > 1:
        return
    guessed = _dataset_json(inputs, options)
    if guessed and schema.labels.source == "folders":
        try:
            if _agrees_with_the_folders(schema, inputs):
                return
        except DataError as error:
            problem = str(error).partition("\n")[0]
            description.notes.append(f"The class folders give the labels, since {_DATASET_JSON} cannot: {problem}")
            return
        description.notes[:] = [f"The subfolders would give other labels than {_DATASET_JSON} does."]
    elif guessed:
        description.notes.clear()
    elif schema.labels.source == "none" and len(options.splits) == 1:
        guessed = _beside_the_split(inputs.roots[0], options.splits[0])
    if guessed:
        description.schema = replace(schema, labels=guessed)
        description.notes.append(f"The labels are those in {guessed.where}. {_OVERRULE}")


def _dataset_json(inputs: Inputs, options: Options) -> Labels | None:
    """The nearest one above the first file. One above a split's folder counts only if its paths begin with splits."""

    def is_split(name: str) -> bool:
        return name in options.splits or names.is_split(name)

    root = labels.folder_of(inputs.roots[0])
    folders = inputs.files[0].uri[len(root) + 1 :].split("/")[:-1]
    for depth in range(len(folders), -1, -1):
        uri = "/".join([root, *folders[:depth], _DATASET_JSON])
        entry = storage.at(uri).stat(uri)
        if entry is None or entry.fault:
            continue
        first = _FIRST_PATH.search(bytes(storage.at(uri).open(entry).read(0, min(entry.size, _HEAD_BYTES))))
        if first is None:
            continue
        top = (first[1] or first[2] or b"").decode(errors="replace").partition("/")[0]
        if depth == 0 and folders and is_split(folders[0]) and not is_split(top):
            continue
        is_above_all = storage.is_within(inputs.files[-1].uri, storage.parent(uri))
        return Labels("file", uri[len(root) + 1 :] if is_above_all else labels.NEAREST + _DATASET_JSON)
    return None


def _agrees_with_the_folders(schema: Schema, inputs: Inputs) -> bool:
    """Whether each label in a dataset.json is the name of its file's folder, or that folder's position."""
    reader, root = Reader(schema, tuple(inputs.roots)), inputs.roots[0]
    places = ((entry.uri, reader.place(entry.uri)) for entry in inputs.files)
    folders = {uri: place.class_name for uri, place in places if place and place.class_name}
    table = labels.nearest_tables(Labels("file", labels.NEAREST + _DATASET_JSON), folders, root)
    targets = {name: target for target, name in enumerate(sorted(set(folders.values())))}
    paths = label_tables.fitting_paths(table, list(folders))
    pairs = [(table[path], name) for path, name in zip(paths, folders.values(), strict=True) if path]
    return all(label in (name, targets[name]) for label, name in pairs)


def _beside_the_split(root: str, split: str) -> Labels | None:
    stem = re.sub(r"[^\W_]+$", "", split)
    wanted = {f"{stem}labels".lower(), *(f"{split}{mark}labels".lower() for mark in "_-.")}
    folders = (name for name in listing.glance(root)[1] if name.lower() in wanted and name != split)
    return next((Labels("files", name) for name in folders), None) if split else None


def name_columns(description: Description, uri: str, inputs: Inputs) -> None:
    """Puts the titles of the table's two columns into the schema, or asks. Two without a header need none."""
    rows = label_tables.read_rows(uri)
    header = _header(rows)
    if header is None:
        return
    titles, cells = titles_of(rows[header]), [str(cell).strip() for cell in rows[header]]
    paths, targets = (_titled(titles, usual) for usual in (_PATH_TITLES, _LABEL_TITLES))
    if len(titles) == 2:
        path = 1 - targets[0] if targets else paths[0] if paths else 0
        paths, targets = [path], [1 - path]
    elif "path" not in titles and len(targets) == 1:
        others = [at for at in range(len(titles)) if at not in targets]
        fitting = _columns_that_fit(rows[header + 1 :], others, [entry.uri for entry in inputs.files])
        paths = fitting or paths[:1]
    if len(paths) == len(targets) == 1:
        named = replace(description.schema.labels, path_column=cells[paths[0]], label_column=cells[targets[0]])
        description.schema = replace(description.schema, labels=named)
        return
    what, rivals = ("labels", targets) if len(targets) != 1 else ("paths", paths)
    question = (
        f"In {uri}, the {what} may be in any of the columns {listed([cells[at] for at in rivals] or cells)}. "
        "Give it a header in which the two columns are called `path` and `label`, or name them in a --schema, "
        'as "labels": {"file": FILE, "path": COLUMN, "label": COLUMN}.'
    )
    description.doubts.append(Doubt(question, SAMPLES))


def _titled(titles: Sequence[str], usual: Sequence[str]) -> list[int]:
    """The columns with one of the usual titles. The first of those leaves no doubt."""
    return [titles.index(title) for title in (usual[:1] if usual[0] in titles else usual) if title in titles]


def _header(rows: Sequence[Row]) -> int | None:
    """The position of the row of titles. Above it there may be a caption, which has one cell."""
    first = next((at for at, row in enumerate(rows[:_ROWS_ABOVE_A_HEADER]) if len(row) > 1), None)
    if first is None:
        return None
    for at, row in enumerate(rows[:_ROWS_ABOVE_A_HEADER]):
        known = [not set(usual).isdisjoint(titles_of(row)) for usual in (_PATH_TITLES, _LABEL_TITLES)]
        if all(known) or (any(known) and at == first and not any(map(_is_path, row))):
            return at
    has_own_titles = not _is_path(rows[first][0]) and all(_is_path(row[0]) for row in rows[first + 1 :] if row)
    return first if len(rows[first]) > 2 or (has_own_titles and len(rows) > first + 1) else None


def _is_path(cell: object) -> bool:
    return _PART_OF_A_PATH.search(str(cell)) is not None


def _columns_that_fit(rows: Sequence[Row], columns: Sequence[int], uris: Sequence[str]) -> list[int]:
    """Those whose cells name many of the files. Of columns that give each file the same row, one is enough."""
    matchings: dict[int, dict[int, int]] = {}
    for column in columns:
        by_path = {as_path(row[column]): at for at, row in enumerate(rows) if column < len(row)}
        paths = label_tables.fitting_paths(by_path, uris)
        matchings[column] = {file: by_path[path] for file, path in enumerate(paths) if path}
    ranked = sorted(matchings, key=lambda column: -len(matchings[column]))
    best = matchings[ranked[0]]
    rivals = [column for column in ranked[1:] if 2 * len(matchings[column]) >= len(best)]
    return [ranked[0], *(at for at in rivals if not matchings[at].items() <= best.items())] if best else []
