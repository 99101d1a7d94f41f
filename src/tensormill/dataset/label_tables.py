"""Reads a table of paths and labels, in JSON, CSV or Parquet, and finds the samples' files in it."""

import csv
import io
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from tensormill import storage
from tensormill.dataset import names
from tensormill.dataset.schema import Labels
from tensormill.errors import BadFileError, UsageError
from tensormill.formats import opening
from tensormill.formats.container import TensorFile, listed
from tensormill.formats.lazy import LazyArray

Label = int | str
Row = Sequence[Any]

_MOST_BYTES = 128 << 20
_FIRST_LINES = 20
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,17})(\.0*)?")
_SCIENTIFIC = re.compile(r"-?[0-9](\.[0-9]*)?[eE][-+][0-9]+")
"""As numpy.savetxt and spreadsheets write numbers."""
_ORIGINALS = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".wav", ".flac", ".mp3", ".mp4")
ONE_LABEL = (".cls", ".txt")
"""The text files that hold one label each. Beside a .cls file, a .txt file is a caption."""
_ENDINGS = {suffix.rpartition(".")[2] for suffix in (*opening.EXTENSIONS, *_ORIGINALS, *ONE_LABEL)}


def as_label(uri: str, value: Any) -> Label:
    """A whole number, however it was written, or else a class's name. 007 is a name."""
    if isinstance(value, bytes):
        value = value.decode(errors="surrogateescape")
    if isinstance(value, str):
        value = unicodedata.normalize("NFC", value)  # macOS writes an accent apart from its letter.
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


def as_path(cell: Any) -> str:
    return str(cell).strip().replace("\\", "/").removeprefix("./")


def titles_of(row: Row) -> list[str]:
    return [str(cell).strip().lower() for cell in row]


def read(uri: str, labels: Labels) -> dict[str, Label]:
    """The labels by path. Unless `labels` names the columns, the table has these two and no header."""
    titles = titles_of([labels.path_column, labels.label_column]) if labels.path_column or labels.label_column else []
    rows, columns, width = read_rows(uri, titles), [0, 1], 2
    if titles:
        header = next((at for at, row in enumerate(rows) if set(titles) <= set(titles_of(row))), None)
        if header is None:
            raise UsageError(f"{uri}: it has no header with the columns {listed(titles)}, which the schema names.")
        own = titles_of(rows[header])
        if repeated := [title for title in titles if own.count(title) > 1]:
            raise BadFileError(uri, f"it has several columns called {repeated[0]!r}. Rename the others.", "wrong-label")
        columns, width = [own.index(title) for title in titles], len(own)
        rows = [row for row in rows[header + 1 :] if row != rows[header]]
    table: dict[str, Label] = {}
    for row in _emptying(rows):
        if len(row) > width:
            reason = f"the row {list(row)!r:.200} has {len(row)} columns, not {width}."
            raise BadFileError(uri, f"{reason} Give PATH,LABEL, or a header with the columns `path` and `label`.")
        cell, value = (row[column] if column < len(row) else "" for column in columns)
        path = as_path(cell)
        try:
            label = as_label(uri, value)
        except BadFileError as error:
            raise BadFileError(uri, f"for {path!r:.200}, {error.reason}", "wrong-label") from None
        if table.setdefault(path, label) != label:
            raise BadFileError(uri, f"it gives {path!r} two labels, {table[path]!r} and {label!r}.", "wrong-label")
    return table


def _emptying(items: list[Row]) -> Iterator[Row]:
    """Frees each item once it is used. ImageNet's list takes 200 MB."""
    items.reverse()
    while items:
        yield items.pop()


def read_rows(uri: str, needed: Collection[str] = ()) -> list[Row]:
    """Records and Parquet columns give their titles as the first row. A column that is not `needed` may be unread."""
    entry = storage.at(uri).stat(uri)
    if entry is None:
        raise UsageError(f"{uri}: there is no such file of labels.")
    if entry.size > _MOST_BYTES:
        reason = f"it has {entry.size:,} bytes, over the limit of {_MOST_BYTES:,} for a file of labels."
        raise BadFileError(uri, f"{reason} Give a folder of labels or a field as --labels.", "limit")
    if names.is_tensor_file(uri):
        return _in_table(opening.open_headers(entry), needed)
    text = text_of(uri, storage.at(uri).fetch(entry))
    if uri.lower().endswith(".json"):
        return _in_json(uri, _parsed(uri, text))
    if uri.lower().endswith(".jsonl"):
        return _in_json(uri, [_parsed(uri, line) for line in text.split("\n") if line.strip()])
    return _in_csv(uri, text)


def _in_table(file: TensorFile, needed: Collection[str]) -> list[Row]:
    columns: dict[str, list[Any]] = {}
    for key in file.keys or ():
        if needed and key.strip().lower() not in needed:
            continue
        try:
            value = file.get(key)
            is_numeric = isinstance(value, LazyArray) and len(value.shape) == 1
            columns[key] = value.read().tolist() if is_numeric else file.texts(key) or file.tensor(key).read().tolist()
        except BadFileError:
            if needed:
                raise
            columns[key] = []
    count = max(map(len, columns.values()), default=0)
    return [list(columns), *zip(*(column or [None] * count for column in columns.values()), strict=False)]


def _parsed(uri: str, text: str) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        content: dict[str, Any] = {}
        for name, value in pairs:
            if content.setdefault(name, value) != value:
                raise ValueError(f"{name!r} is given twice, with different values")
        return content

    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise BadFileError(uri, f"it is not valid JSON: {error}. Mend it, or give other --labels.") from None


def _in_json(uri: str, document: Any) -> list[Row]:
    if isinstance(document, dict) and isinstance(document.get("labels"), list | dict):
        document = document["labels"]
    if isinstance(document, dict):
        return list(document.items())
    if isinstance(document, list) and all(isinstance(item, list) for item in document):
        return document
    if isinstance(document, list) and all(isinstance(item, dict) for item in document):
        titles = list(dict.fromkeys(title for record in document for title in record))
        return [titles, *([record.get(title) for title in titles] for record in document)]
    reason = 'it holds neither {"PATH": LABEL, ...} nor a list of [PATH, LABEL], which may be under "labels".'
    raise BadFileError(uri, reason)


def _in_csv(uri: str, text: str) -> list[Row]:
    """Without empty rows, and without the empty cells at the end of a row."""
    text = re.sub(r"\Asep=[,;\t]", "", text)  # Excel's hint.
    first_lines = text[:1_000_000].splitlines()[:_FIRST_LINES]
    counts = {mark: sum(mark in line for line in first_lines) for mark in "\t;,"}
    delimiter = max(counts, key=counts.__getitem__)
    lines: Iterable[str] = io.StringIO(text, newline="")
    if not counts[delimiter]:
        delimiter, lines = " ", map(str.strip, lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows: list[Row] = []
    try:
        for row in reader:
            while row and not row[-1].strip():
                row.pop()
            if row:
                rows.append(row)
    except csv.Error as error:
        raise BadFileError(uri, f"line {reader.line_num} is not CSV: {error}.") from None
    return rows


def fitting_paths(paths: Collection[str], uris: Sequence[str]) -> list[str | None]:
    """For each file, the one of the table's paths that stands for it.

    A path fits if the file's path ends with it. The table may instead name the original pictures, with their own
    extension and leading folders. One way must serve for all, since a looser one would hide a missing label.
    """
    best: list[str | None] = [None] * len(uris)
    most_used = 0
    for spell in (str, stem, _folder_and_stem, _last_stem):
        fitting = _fitting_as_spelled(paths, uris, spell)
        used = len(set(filter(None, fitting)))
        if used > most_used:
            best, most_used = fitting, used
        if most_used == min(len(paths), len(uris)):
            break
    return best


def _fitting_as_spelled(paths: Collection[str], uris: Sequence[str], spell: Callable[[str], str]) -> list[str | None]:
    """Two paths that are spelled alike fit no file, and nor does a path in another split than the file's."""
    by_split: dict[str | None, dict[str, str | None]] = defaultdict(dict)
    for split in set(map(split_in, uris)):
        spelled = by_split[split]
        for path in paths:
            if spell in (str, stem) or split is None or split_in(path) in (None, split):
                spelling = spell(path)
                spelled[spelling] = None if spelling in spelled else path
    return [_longest_ending(spell(uri), by_split[split_in(uri)]) for uri in uris]


def split_in(path: str) -> str | None:
    return _split_of_folder(path.rpartition("/")[0])


@lru_cache(maxsize=64)
def _split_of_folder(folder: str) -> str | None:
    """Among its last three names. Further up, a name such as /dev says nothing about the data."""
    return next(filter(None, map(names.split_of, reversed(folder.split("/")[-3:]))), None)


def _longest_ending(uri: str, spelled: dict[str, str | None]) -> str | None:
    while uri and uri not in spelled:
        uri = uri.partition("/")[2]
    return spelled.get(uri)


def stem(path: str) -> str:
    before, dot, ending = path.rpartition(".")
    return stem(before) if dot and ending.lower() in _ENDINGS else path


def _folder_and_stem(path: str) -> str:
    return "/".join(stem(path).split("/")[-2:])


def _last_stem(path: str) -> str:
    return stem(path).rpartition("/")[2]
