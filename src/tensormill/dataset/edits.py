"""The options of a step that say what its input means. Each is an edit of the schema."""

import difflib
import fnmatch
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from tensormill.dataset import names
from tensormill.dataset.schema import ANY, Field, Labels, Schema, Shape, fits
from tensormill.dataset.signature import Header
from tensormill.errors import UsageError
from tensormill.formats.container import BARE, listed

Seen = Mapping[str, Sequence[Header]]
"""What a few files showed of each field, by its name."""


@dataclass(frozen=True, kw_only=True)
class Options:
    schema: str | None = None
    """The URI of a schema to obey. Without one, it is inferred."""
    layout: str = "auto"
    pattern: str | None = None
    exclude: Sequence[str] = ()
    exclude_from: str | None = None
    """The URI of a list of samples to leave out. See `Exclusions`."""
    splits: Sequence[str] = ()
    keys: Sequence[str] = ()
    shape: Shape = ()
    axis: int | None = None
    flatten: bool = False
    batched: bool | None = None
    """None in a step that has no such option. Rows are then samples if `exclude_from` names any."""
    labels: str | None = None

    @property
    def folders(self) -> list[str]:
        """Those of the splits whose names are more than a split's usual word."""
        return [name for name in self.splits if names.after_split(name)]


def chosen_by(key: str, schema: Schema, seen: Seen) -> dict[str, str]:
    """The fields that a key stands for, each with a glob that narrows its entries, or with nothing.

    A key is a field's name, an entry's name in the files, or a glob of either. A bare tensor goes with any key.
    """
    key = key.removeprefix("/")
    fields = list(schema.fields)
    entries = {field.name: {header.name for header in seen.get(field.name, ())} for field in fields}
    ways: list[tuple[Callable[[Field], bool], str]] = [
        (lambda field: key in entries[field.name], key.replace("[", "[[]")),
        (lambda field: any(fnmatch.fnmatchcase(entry, key) for entry in entries[field.name] if entry), key),
        (lambda field: key in (field.name, field.key) or field.key == f"*/{key}", ""),
        (lambda field: fnmatch.fnmatchcase(field.name, key), ""),
    ]
    for candidates in ([field for field in fields if field.is_array], fields):
        for matches, glob in ways:
            if found := [field for field in candidates if matches(field)]:
                return {field.name: glob if "*" in field.key else "" for field in found}
    if [field.key for field in fields] == [BARE]:
        return {fields[0].name: ""}
    known = [field.name for field in fields]
    close = [name for name in known if name.endswith(f"/{key}")] or difflib.get_close_matches(key, known, 1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    raise UsageError(f"--key {key!r} matches no field.{guess} The fields: {listed(known)}.")


def rejoined(keys: Sequence[str], known: Collection[str]) -> tuple[str, ...]:
    """The keys, with those made whole again that are one field's name, cut at its commas."""
    cut_names = {cut: name for name in known if (cut := tuple(names.split_globs(name))) and cut != (name,)}
    whole: list[str] = []
    at = 0
    while at < len(keys):
        key, length = keys[at], 1
        for pieces, name in cut_names.items():
            are_fields = all(piece in known for piece in pieces)
            if tuple(keys[at : at + len(pieces)]) == pieces and len(pieces) >= length and not are_fields:
                key, length = name, len(pieces)
        whole.append(key)
        at += length
    return tuple(whole)


def edited(schema: Schema, options: Options, chosen: Collection[str], seen: Seen) -> Schema:
    """`chosen` are the fields that the keys stand for. Without keys, the edits of a field are of the main one."""
    if options.batched:
        schema = replace(schema, sample="row")
    if options.labels == "none" or options.layout == "tensors":
        keeps_labels = options.labels != "none" and schema.labels.source != "folders"
        schema = schema if keeps_labels else replace(schema, labels=Labels())
    if len(chosen) == 1:
        schema = replace(schema, main=next(iter(chosen)))
    if options.shape:
        schema = _with_shape(schema, options.shape, chosen, seen)
    measured = chosen or ([schema.main] if schema.main else [field.name for field in schema.fields])
    if options.flatten:
        schema = with_fields(schema, measured, lambda field: replace(field, shape=None, channels=None, flat=True))
    elif options.axis is not None:
        axis = options.axis
        schema = with_fields(schema, measured, lambda field: _with_axis(field, axis, keeps_shape=bool(options.schema)))
    return schema


def with_fields(schema: Schema, changed: Collection[str], change: Callable[[Field], Field]) -> Schema:
    changed = set(changed)
    parts = [
        replace(part, fields=tuple(change(field) if field.name in changed else field for field in part.fields))
        for part in schema.parts
    ]
    return replace(schema, parts=tuple(parts))


def _with_shape(schema: Schema, shape: Shape, chosen: Collection[str], seen: Seen) -> Schema:
    """It is for the chief array of the part that it fits, and otherwise for the main field."""
    candidates = list(chosen) or [part.fields[0].name for part in schema.parts if part.fields]
    candidates.sort(key=lambda name: name != schema.main)
    if not candidates:
        return schema

    def stored(name: str) -> Shape:
        rank = len(schema.field(name).shape or ())
        return (ANY, *shape) if schema.sample == "row" and rank == len(shape) + 1 else shape

    fitting = (name for name in candidates if any(fits(header.shape, stored(name)) for header in seen.get(name, ())))
    name = next(fitting, candidates[0])
    keeps_axis = len(schema.field(name).shape or ()) == len(stored(name))
    return with_fields(
        schema,
        [name],
        lambda field: replace(field, shape=stored(name), channels=field.channels if keeps_axis else None),
    )


def _with_axis(field: Field, axis: int, *, keeps_shape: bool) -> Field:
    """An inferred shape rests on the inferred axis. One that counts from the end suits arrays of several ranks."""
    if field.flat and field.shape is not None and len(field.shape) <= 1:
        return field
    if keeps_shape or field.shape is None:
        return replace(field, channels=axis, flat=False)
    return replace(field, channels=axis, flat=False, shape=None if axis < 0 else (ANY,) * len(field.shape))
