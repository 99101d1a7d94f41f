"""Gives `describe` a listing and its headers, once the markers of known formats have had their say."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from tensormill import storage
from tensormill.dataset import listing, schema_file, signature
from tensormill.dataset.describe import first_version, labels, layouts
from tensormill.dataset.describe.description import Answers, Description, describe
from tensormill.dataset.describe.survey import Listed
from tensormill.dataset.edits import Options
from tensormill.dataset.inputs import Inputs
from tensormill.dataset.labels import folder_of, locate
from tensormill.dataset.layouts import fairseq
from tensormill.dataset.reader import Reader, cells_of
from tensormill.dataset.schema import Layout, Schema
from tensormill.dataset.signature import Signature
from tensormill.errors import BadFileError
from tensormill.formats import opening
from tensormill.formats.lazy import BLOCK_BYTES
from tensormill.storage import Entries, Entry

_OF_EACH_PART = 20
_CELLS = 4


class _Opener:
    """Reads headers, and keeps what they showed."""

    def __init__(self) -> None:
        self.signatures: dict[str, Signature] = {}
        self.unreadable: list[BadFileError] = []

    def headers(self, files: Sequence[Entry], positions: Sequence[int]) -> dict[int, Signature]:
        def read(position: int) -> Signature:
            return signature.preview(storage.at(files[position].uri).open(files[position]))

        def share(position: int) -> float:
            """Local files gain nothing from threads, so each takes more than all the room."""
            return files[position].size / BLOCK_BYTES if storage.at(files[position].uri).high_latency else 2

        signatures = {}
        for position, get in storage.ahead(read, positions, share):
            try:
                signatures[position] = self.signatures[files[position].uri] = get()
            except BadFileError as error:
                self.unreadable.append(error)
        return signatures


def describe_inputs(inputs: Inputs, options: Options) -> Description:
    """From the user's schema if there is one. Files that hold only labels are taken out of `inputs`."""
    told = schema_file.read(options.schema) if options.schema else None
    description = _described(inputs, options, told)
    is_guessed = options.labels is None and (told is None or told.lacks_places) and options.layout != "classes"
    if is_guessed:
        labels.guess(description, inputs, options)
    chosen = description.schema.labels
    if options.labels is not None:
        chosen = labels.given(options.labels, description.schema, inputs.roots, options)
    uri = locate(chosen.where, [folder_of(inputs.roots[0]), ""]) if chosen.source in ("file", "files") else None
    if uri and chosen.where not in (options.splits or ["train"]) and _set_aside(inputs, uri):
        description = _described(inputs, options, told)
    description.schema = replace(description.schema, labels=chosen)
    if uri and chosen.source == "file" and not (is_guessed or chosen.path_column or chosen.label_column):
        labels.name_columns(description, uri, inputs)
    return description


def _set_aside(inputs: Inputs, labels_uri: str) -> bool:
    """Returns whether any file was. Where that folder holds all the files, the labels are text files among them."""
    others = Entries(entry for entry in inputs.files if not storage.is_within(entry.uri, labels_uri))
    if len(others) in (0, len(inputs.files)):
        return False
    inputs.files = others
    return True


def _described(inputs: Inputs, options: Options, told: Schema | None) -> Description:
    opener = _Opener()
    if told is None:
        description = _inferred(inputs, options, opener)
    elif told.lacks_places:
        inferred = _inferred(inputs, options, opener)
        whole = first_version.combined(told, inferred.schema, inputs.roots, opener.signatures)
        description = _as_told(inputs, whole or replace(told, splits=tuple(options.folders)), _Opener())
        description.notes = inferred.notes
        doubts = inferred.doubts if whole else [first_version.DOUBT]
        for doubt in doubts:  # The schema itself gives the verdict.
            changes = tuple(result for result in doubt.changes if result != "verdict")
            description.doubts.append(replace(doubt, changes=changes))
    else:
        description = _as_told(inputs, replace(told, splits=(*told.splits, *options.folders)), opener)
    description.unreadable, description.signatures = opener.unreadable, opener.signatures
    _look_into_bytes(description, inputs)
    return description


def _look_into_bytes(description: Description, inputs: Inputs) -> None:
    """A column of bytes has no header of its own, so its tensors' dtype and shape come from its part's example."""
    path_of, headers = Reader(Schema(()), tuple(inputs.roots)).path_of, {}
    for part in description.schema.parts:
        columns = [field for field in part.fields if field.raw]
        if not columns or part.name not in description.examples:
            continue
        example = next(entry for entry in inputs.files if path_of(entry.uri) == description.examples[part.name])
        for field in columns:
            with suppress(BadFileError):  # The step names the file when it reads it.
                cells = cells_of(opening.open_headers(example), field, field.key)
                [column] = signature.of_entries({field.key: cells})
                shapes = [(cells.rows, *cell.shape) for cell in cells.cells(0, _CELLS)]
                headers[field.name] = [column._replace(shape=shape) for shape in shapes] or [column]
    if headers:
        description.headers |= headers
        description.schema = replace(layouts.completed(description.schema, headers), main=description.schema.main)


def _inferred(inputs: Inputs, options: Options, opener: _Opener) -> Description:
    layout = _layout(inputs, options)
    if layout == "packed":
        return layouts.of_packs(inputs.roots[0])
    if layout == "coil" and options.pattern is None:
        return _as_told(inputs, layouts.of_coil(), opener)
    speech = inputs.roots if layout == "fairseq" and options.pattern is None else ()
    files, disowned = inputs.files, layouts.disowned(inputs.files, speech)
    if disowned:
        files = Entries(entry for entry in files if entry.uri not in disowned)
    is_one_part = speech or inputs.robots or (options.pattern == "*" and options.layout == "auto")
    answers = Answers(
        layout="pooled" if is_one_part else options.layout,
        splits=options.folders,
        keys=[*options.keys, *(key for robot in inputs.robots for key in robot.features)],
        batched=options.batched or bool(speech),
        labels=options.labels,
    )
    path_of = Reader(Schema(()), tuple(inputs.roots)).path_of
    paths = (Listed(path_of(entry.uri), entry.size) for entry in files)
    description = describe(paths, len(files), partial(opener.headers, files), answers)
    schema = replace(description.schema, layout=layout)
    if speech:
        splits = [name for root in speech for name in fairseq.Folder(root).split_names()]
        schema = layouts.as_fairseq(schema, splits)
    elif inputs.robots:
        schema = layouts.as_lerobot(description, inputs.robots)
    description.schema = layouts.ignoring(schema, sorted(map(path_of, disowned)))
    return description


def _layout(inputs: Inputs, options: Options) -> Layout:
    if options.layout in ("fairseq", "coil"):
        return "fairseq" if options.layout == "fairseq" else "coil"
    roots = inputs.roots if inputs.has_markers else ()
    marked = {layouts.layout_of(root, options.pattern) for root in roots if not listing.denial(root)}
    layout = marked.pop() if len(marked) == 1 else "files"
    return layout if options.layout == "auto" or layout == "packed" else "files"


def _as_told(inputs: Inputs, schema: Schema, opener: _Opener) -> Description:
    """A few files of each part are opened all the same, for the names of their entries and their usual shapes."""
    if schema.layout == "packed":
        return replace(layouts.of_packs(inputs.roots[0]), schema=schema)
    description, reader = Description(schema), Reader(schema, tuple(inputs.roots))
    positions: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for position, entry in enumerate(inputs.files):
        place = reader.place(entry.uri)
        if place and place.parts and len(positions[place.parts]) < _OF_EACH_PART:
            positions[place.parts].append(position)
    signatures = opener.headers(inputs.files, sorted(itertools.chain(*positions.values())))
    for position, headers in signatures.items():
        uri = inputs.files[position].uri
        finder = reader.finders[reader.part_of(uri, headers)]
        description.examples.setdefault(finder.part.name, reader.path_of(uri))
        by_name = {header.name: header for header in headers}
        for match in finder.match(tuple(by_name)).matches:
            description.headers.setdefault(match.field.name, []).append(by_name[match.key])
    description.schema = layouts.completed(schema, description.headers)
    return description
