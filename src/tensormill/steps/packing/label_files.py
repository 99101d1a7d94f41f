"""Reads a JSON or CSV file of paths and labels, and finds each sample in it."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from tensormill import storage
from tensormill.dataset import names
from tensormill.errors import BadFileError, UsageError
from tensormill.formats.opening import EXTENSIONS
from tensormill.steps.packing.model import Label

TEXT_LABELS = (".cls", ".txt")
"""The files that hold one label, in a folder of labels. Beside a .cls file, a .txt file is a caption."""
_MOST_BYTES = 128 << 20
_PATH_COLUMNS = ("path", "file", "filename", "file_name", "filepath", "file_path", "name", "image", "id")
_LABEL_COLUMNS = ("label", "labels", "class", "target", "class_id", "category")
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,17})(\.0*)?")
_SCIENTIFIC = re.compile(r"-?[0-9](\.[0-9]*)?[eE][-+][0-9]+")
"""As numpy.savetxt and spreadsheets write numbers."""
_PART_OF_A_PATH = re.compile(r"[./0-9]")
_ORIGINALS = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".wav", ".flac", ".mp3", ".mp4")
_ENDINGS = {suffix.rpartition(".")[2] for suffix in (*EXTENSIONS, *_ORIGINALS)}


def as_label(uri: str, value: Any) -> Label:
    """A whole number, however it was written, or else a class's name. 007 is a name."""
    if isinstance(value, bytes):
        value = value.decode(errors="surrogateescape")
    if isinstance(value, str) and _SCIENTIFIC.fullmatch(value.strip()):
        value = float(value)
    if isinstance(value, str) and value.strip():
        number = _WHOLE_NUMBER.fullmatch(value.strip())
        return int(number[1]) if number else value.strip()
    if isinstance(value, int | float) and abs(value) < 1 << 63 and value == int(value):
        return int(value)
    raise BadFileError(uri, f"the label {value!r:.80} is neither a whole number nor a name.", "wrong-label")


def text_of(uri: str, data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BadFileError(uri, "it is not UTF-8 text. Save it as UTF-8.") from None


def read(uri: str) -> dict[str, Label]:
    """The labels by path."""
    text = _text(uri)
    if uri.lower().endswith(".json"):
        return _table(uri, _in_json(uri, _parsed(uri, text)))
    if uri.lower().endswith(".jsonl"):
        return _table(uri, _in_json(uri, [_parsed(uri, line) for line in text.split("\n") if line.strip()]))
    table = _table(uri, _in_csv(uri, text))
    wordy = [path for path in table if not _PART_OF_A_PATH.search(path)]
    if len(table) > 1 and wordy == [next(iter(table))]:  # A header with titles of its own, such as `wav,speaker`.
        del table[wordy[0]]
    return table


def read_dataset_json(uri: str) -> dict[str, Label] | None:
    """None if it gives no labels: other programs use this name too, and an unlabelled set has `"labels": null`."""
    document = _parsed(uri, _text(uri))
    labels = document.get("labels") if isinstance(document, dict) else None
    lists_class_names = isinstance(labels, list) and all(isinstance(item, str) for item in labels)
    if not isinstance(labels, list | dict) or not labels or lists_class_names:
        return None
    return _table(uri, _in_json(uri, labels))


def _text(uri: str) -> str:
    entry = storage.at(uri).stat(uri)
    if entry is None:
        raise UsageError(f"{uri}: no such file. Check --labels.")
    if entry.size > _MOST_BYTES:
        reason = f"it has {entry.size:,} bytes, over the limit of {_MOST_BYTES:,} for a file of labels."
        raise BadFileError(uri, f"{reason} Give a folder of labels or a field as --labels.", "limit")
    return text_of(uri, storage.at(uri).fetch(entry))


def _parsed(uri: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadFileError(uri, f"it is not valid JSON: {error}. Mend it, or give other --labels.") from None


def _in_json(uri: str, document: Any) -> Iterator[Sequence[Any]]:
    if isinstance(document, dict) and isinstance(document.get("labels"), list | dict):
        document = document["labels"]
    if isinstance(document, dict):
        yield from document.items()
        return
    for item in _emptying(document) if isinstance(document, list) else [None]:
        if isinstance(item, dict) and (columns := _columns(list(item))):
            item = [list(item.values())[column] for column in columns]
        if not isinstance(item, list) or len(item) != 2:
            reason = 'it holds neither {"PATH": LABEL, ...} nor a list of [PATH, LABEL], which may be under "labels".'
            raise BadFileError(uri, reason)
        yield item


def _emptying(items: list[Any]) -> Iterator[Any]:
    """Frees each item once it is used. ImageNet's list takes 200 MB."""
    items.reverse()
    while items:
        yield items.pop()


def _in_csv(uri: str, text: str) -> Iterator[Sequence[Any]]:
    text = re.sub(r"\Asep=[,;\t]", "", text)  # Excel's hint.
    first_line = text.lstrip().partition("\n")[0]
    delimiter = max(",\t;", key=first_line.count)
    lines: Iterable[str] = io.StringIO(text, newline="")
    if delimiter not in first_line:
        delimiter, lines = " ", map(str.strip, lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    columns, width = None, 2
    try:
        for number, row in enumerate(row for row in reader if any(map(str.strip, row))):
            if number == 0 and (columns := _columns(row)):
                width = len(row)
            elif len(row) != width:
                reason = f"line {reader.line_num} has {len(row)} columns, not {width}."
                raise BadFileError(uri, f"{reason} Give PATH,LABEL, or a header with columns `path` and `label`.")
            else:
                yield [row[column] for column in columns or (0, 1)]
    except csv.Error as error:
        raise BadFileError(uri, f"line {reader.line_num} is not CSV: {error}.") from None


def _columns(header: Sequence[str]) -> tuple[int, int] | None:
    """Those of the path and the label, if this is a header."""
    titles = [title.strip().lower() for title in header]
    path = next((titles.index(title) for title in _PATH_COLUMNS if title in titles), None)
    label = next((titles.index(title) for title in _LABEL_COLUMNS if title in titles), None)
    if len(titles) == 2 and label is not None:
        return 1 - label, label
    if len(titles) == 2 and path is not None:
        return path, 1 - path
    return None if path is None or label is None else (path, label)


def _table(uri: str, pairs: Iterator[Sequence[Any]]) -> dict[str, Label]:
    table: dict[str, Label] = {}
    for given, value in pairs:
        path = str(given).strip().replace("\\", "/").removeprefix("./")
        try:
            label = as_label(uri, value)
        except BadFileError as error:
            raise BadFileError(uri, f"for {path!r:.200}, {error.reason}", "wrong-label") from None
        if table.setdefault(path, label) != label:
            raise BadFileError(uri, f"it gives {path!r} two labels, {table[path]!r} and {label!r}.", "wrong-label")
    return table


def look_up(table: dict[str, Label], uris: Sequence[str]) -> tuple[list[Label | None], int]:
    """Each file's label, and how many of the table's paths fit no file.

    A path fits if the file's path ends with it. The table may instead name the original pictures, with their own
    extension and leading folders. One way must serve for all, since a looser one would hide a missing label.
    """
    best: list[str | None] = [None] * len(uris)
    most_used = 0
    for spell in (str, _stem, _folder_and_stem, _last_stem):
        found = _fitting_paths(table, uris, spell)
        used = len(set(filter(None, found)))
        if used > most_used:
            best, most_used = found, used
        if most_used == min(len(table), len(uris)):
            break
    if most_used < len(best) - best.count(None):
        _refuse_shared(best, uris)
    return [None if path is None else table[path] for path in best], len(table) - most_used


def _fitting_paths(table: dict[str, Label], uris: Sequence[str], spell: Callable[[str], str]) -> list[str | None]:
    """Two paths that are spelled alike fit no file, and nor does a path in another split than the files'."""
    splits = _splits_in(storage.parent(uris[0]))
    spelled: dict[str, str | None] = {}
    for path in table:
        theirs = _splits_in(path.rpartition("/")[0])
        if spell in (_folder_and_stem, _last_stem) and splits and theirs and theirs[-1] != splits[-1]:
            continue
        spelling = spell(path)
        spelled[spelling] = None if spelling in spelled else path
    return [_longest_ending(spell(uri), spelled) for uri in uris]


@lru_cache(maxsize=64)
def _splits_in(folder: str) -> list[str]:
    """Among its last three names. Further up, a name such as /dev says nothing about the data."""
    return list(filter(None, map(names.split_of, folder.split("/")[-3:])))


def _longest_ending(uri: str, spelled: dict[str, str | None]) -> str | None:
    while uri and uri not in spelled:
        uri = uri.partition("/")[2]
    return spelled.get(uri)


def _refuse_shared(paths: Sequence[str | None], uris: Sequence[str]) -> None:
    owners: dict[str, str] = {}
    for path, uri in zip(paths, uris, strict=True):
        if path is not None and owners.setdefault(path, uri) != uri:
            reason = f"the label of {path!r} fits both it and {owners[path]}. Give paths that tell them apart."
            raise BadFileError(uri, reason, "wrong-label")


def _stem(path: str) -> str:
    stem, dot, ending = path.rpartition(".")
    return _stem(stem) if dot and ending.lower() in _ENDINGS else path


def _folder_and_stem(path: str) -> str:
    return "/".join(_stem(path).split("/")[-2:])


def _last_stem(path: str) -> str:
    return _stem(path).rpartition("/")[2]
