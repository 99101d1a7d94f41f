"""schema.json, which users read and edit by hand. Version 1 had `kinds`, and is read as the parts that they mean."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, StrictBool, StrictInt, ValidationError
from pydantic import Field as Constraint

from tensormill import storage
from tensormill.dataset.schema import ANY, OTHER, Field, Labels, Layout, Part, RawBytes, Sample, Schema, Shape
from tensormill.errors import BadFileError, UsageError
from tensormill.formats import documents, dtypes
from tensormill.formats.container import BARE, listed
from tensormill.formats.documents import Json

NAME = "schema.json"
_MOST_BYTES = 16 << 20
_FLAT = "none"


def _one_or_several(value: Any) -> Any:
    if value is None:
        return []
    return [value] if isinstance(value, str) else value


def _dtype(name: str) -> str:
    name = name.removeprefix("torch.")
    if name != OTHER and dtypes.from_name(name) is None:
        raise ValueError(f"{name!r} is no dtype. Give one such as float32, bfloat16, int64 or bool, or {OTHER}")
    return name


_Texts = Annotated[tuple[str, ...], BeforeValidator(_one_or_several)]
_Length = Annotated[int, BeforeValidator(lambda value: ANY if value in (None, "*", "?") else value), Constraint(ge=ANY)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class _Bytes(_Strict):
    dtype: str
    shape: str | tuple[_Length, ...]


class _Field(_Strict):
    key: str | None = None
    dtype: Annotated[tuple[Annotated[str, AfterValidator(_dtype)], ...], BeforeValidator(_one_or_several)] = ()
    shape: tuple[_Length, ...] | None = None
    channels: StrictInt | Literal["none"] | None = None
    optional: StrictBool = False
    names: tuple[str, ...] = ()
    bytes: _Bytes | None = None


class _Kind(_Strict):
    name: str = ""
    files: _Texts = ()
    main: str | None = None
    may_be_bare: StrictBool = False
    optional: StrictBool = False
    fields: dict[str, _Field]


class _FirstVersion(_Strict):
    format: str = ""
    kinds: list[_Kind] = Constraint(min_length=1)


class _Part(_Strict):
    name: str = ""
    files: _Texts = Constraint(min_length=1)
    joined: StrictBool = True
    optional: StrictBool = False
    may_be_bare: StrictBool = False
    allows_others: StrictBool = False
    fields: dict[str, _Field]


class _Labels(_Strict):
    field: str = ""
    file: str = ""
    files: str = ""
    path: str = ""
    label: str = ""


class _Document(_Strict):
    format: str = ""
    layout: Layout = "files"
    sample: Sample = "file"
    parts: list[_Part] = Constraint(min_length=1)
    main: str | None = None
    labels: Annotated[_Labels | Literal["none", "folders"], Constraint(union_mode="left_to_right")] = "none"
    splits: _Texts = ()
    ignore: _Texts = ()


def read(uri: str) -> Schema:
    entry = storage.at(uri).stat(uri)
    if entry is None:
        raise UsageError(f"{uri}: there is no such file. `tensormill inspect --out {NAME}` writes a schema.")
    if entry.size > _MOST_BYTES:
        raise UsageError(f"{uri}: it is over {_MOST_BYTES >> 20} MiB, so it is no schema.")
    return parse(uri, bytes(storage.at(uri).fetch(entry)))


def parse(uri: str, data: bytes) -> Schema:
    try:
        content = json.loads(data, object_pairs_hook=_without_repeats)
        if not isinstance(content, dict):
            raise ValueError('it must be an object with a list of "parts"')
        if not str(content.get("format", "tensormill.schema/")).startswith("tensormill.schema/"):
            raise ValueError(f"its format is {content['format']!r}. Give the schema that `tensormill inspect` writes")
        documents.refuse_newer(uri, content.get("format"))
        if "kinds" in content:
            return _checked(_migrated(_FirstVersion.model_validate(content)))
        return _checked(_schema(_Document.model_validate(content)))
    except BadFileError as error:
        raise UsageError(str(error)) from None
    except ValidationError as error:
        raise UsageError("\n".join(f"{uri}: {_explained(problem)}" for problem in error.errors()[:10])) from None
    except json.JSONDecodeError as error:
        raise UsageError(f"{uri}: line {error.lineno}, column {error.colno}: it is not JSON: {error.msg}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{uri}: it is not UTF-8 text. Save the schema as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{uri}: {error}.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    content: Json = {}
    for name, value in pairs:
        if name in content:
            raise ValueError(f"{name!r} is given twice in one place")
        content[name] = value
    return content


def _explained(problem: Any) -> str:
    place = "".join(f"[{part!r}]" for part in problem["loc"] if not str(part).startswith(("_", "literal[")))
    if problem["type"] == "extra_forbidden":
        return f"{place}: a schema has no such entry."
    if problem["type"] == "model_type":
        return f"{place}: it must be an object."
    return f"{place}: {problem['msg'].removeprefix('Value error, ').replace('Input should', 'it must')}."


def _schema(document: _Document) -> Schema:
    parts = []
    for number, part in enumerate(document.parts, 1):
        fields = tuple(_field(name, name if own.key is None else own.key, own) for name, own in part.fields.items())
        name = part.name or next(iter(part.fields), f"part {number}")
        flags = part.joined and bool(fields), part.optional, part.may_be_bare, part.allows_others
        parts.append(Part(name, part.files, fields, *flags))
    labels = _labels(document.labels)
    return Schema(
        tuple(parts), document.layout, document.sample, document.main, labels, document.splits, document.ignore
    )


def _field(name: str, key: str, field: _Field) -> Field:
    channels = field.channels if isinstance(field.channels, int) else None
    raw = RawBytes(field.bytes.dtype, field.bytes.shape) if field.bytes else None
    flat = field.channels == _FLAT
    return Field(
        name, key.removeprefix("/"), field.dtype, field.shape, channels, flat, field.optional, field.names, raw
    )


def _labels(labels: _Labels | Literal["none", "folders"]) -> Labels:
    if isinstance(labels, str):
        return Labels(labels)
    if [labels.field, labels.file, labels.files].count("") != 2:
        raise ValueError('"labels" must be "none", "folders", or have one of "field", "file" and "files"')
    if labels.file:
        return Labels("file", labels.file, labels.path, labels.label)
    return Labels("field", labels.field) if labels.field else Labels("files", labels.files)


def _migrated(document: _FirstVersion) -> Schema:
    """A kind's glob that ends in a slash meant a folder, one with a slash the path, and any other the name."""
    parts, taken = [], set[str]()
    for number, kind in enumerate(document.kinds, 1):
        name = kind.name or f"number {number}"
        if kind.may_be_bare and kind.main not in kind.fields:
            raise ValueError(f"the kind {name!r} may be bare, so its `main` must be one of {listed(list(kind.fields))}")
        anything = kind.fields.get("*") == _Field(optional=True)
        fields = []
        for key in sorted(kind.fields, key=lambda key: key != kind.main):
            if key != "*" or not anything:
                own = key.removeprefix("/") or name
                fields.append(_field(f"{number}/{own}" if own in taken else own, key, kind.fields[key]))
        taken.update(field.name for field in fields)
        globs = [glob.replace("{", "[{]") for glob in kind.files]
        files = [f"**/{glob}**" if glob.endswith("/") else glob if "/" in glob else f"**/{glob}" for glob in globs]
        parts.append(
            Part(name, tuple(files) or ("**",), tuple(fields), False, kind.optional, kind.may_be_bare, anything)
        )
    has_entries = any("*" in field.key for part in parts for field in part.fields)
    return Schema(tuple(parts), sample="entry" if has_entries else "file", lacks_places=True)


def _checked(schema: Schema) -> Schema:
    names = [field.name for field in schema.fields]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise ValueError(f'two fields are called {repeated!r}. Rename one, and give its name in the file as "key"')
    for name in (schema.main, schema.labels.where if schema.labels.source == "field" else None):
        if name is not None and name not in names:
            raise ValueError(f"{name!r} is none of its fields: {listed(names)}")
    for field in schema.fields:
        rank = None if field.shape is None else len(field.shape)
        if field.channels is not None and rank is not None and not -rank <= field.channels < rank:
            raise ValueError(f"the field {field.name!r} has no axis {field.channels} for its channels")
    with_fields = [part for part in schema.parts if part.fields]
    if schema.labels.source == "folders" and not any("{class}" in "".join(part.files) for part in with_fields):
        raise ValueError('its labels are "folders", but no part\'s "files" has {class}')
    joined = [part for part in with_fields if part.joined]
    if len(joined) > 1 and len({"{id}" in "".join(part.files) for part in joined}) > 1:
        raise ValueError('joined parts pair up by {id}, which some "files" lack. Add it, or say "joined": false')
    if schema.main is None and len(arrays := [field for field in schema.fields if field.is_array]) == 1:
        return replace(schema, main=arrays[0].name)
    return schema


def to_json(schema: Schema) -> Json:
    """Without the entries that have their defaults."""
    labels = schema.labels
    columns = {"path": labels.path_column, "label": labels.label_column}
    return _given(
        format=documents.tag("schema"),
        layout=schema.layout,
        sample=schema.sample,
        parts=[_part_json(part) for part in schema.parts],
        main=schema.main,
        labels={labels.source: labels.where} | _given(**columns) if labels.where else labels.source,
        splits=list(schema.splits),
        ignore=list(schema.ignore),
    )


def _part_json(part: Part) -> Json:
    flags = _given(optional=part.optional, may_be_bare=part.may_be_bare, allows_others=part.allows_others)
    files = part.files[0] if len(part.files) == 1 else list(part.files)
    fields = {field.name: _field_json(field) for field in part.fields}
    return {"name": part.name, "files": files, **({} if part.joined else {"joined": False}), **flags, "fields": fields}


def _field_json(field: Field) -> Json:
    content: Json = {} if field.key == field.name != BARE else {"key": field.key}
    content |= _given(dtype=field.dtypes[0] if len(field.dtypes) == 1 else list(field.dtypes))
    if field.shape is not None:
        content["shape"] = _shape_json(field.shape)
    if field.flat or field.channels is not None:
        content["channels"] = _FLAT if field.flat else field.channels
    if field.raw:
        shape = field.raw.shape
        content["bytes"] = {"dtype": field.raw.dtype, "shape": shape if isinstance(shape, str) else _shape_json(shape)}
    return content | _given(optional=field.optional, names=list(field.names))


def _shape_json(shape: Shape) -> list[int | None]:
    return [None if length == ANY else length for length in shape]


def _given(**entries: Any) -> Json:
    return {name: value for name, value in entries.items() if value}


def render(schema: Schema) -> bytes:
    """A line for each field. The encoder alone would give a line to each length of each shape."""

    def block(lines: Iterable[str], brackets: str, depth: int) -> str:
        inside = ",\n".join("  " * (depth + 1) + line for line in lines)
        return f"{brackets[0]}\n{inside}\n{'  ' * depth}{brackets[1]}" if inside else brackets

    def entries(content: Json, depth: int) -> str:
        lines = []
        for name, value in content.items():
            if name == "parts" and depth == 0:
                text = block((entries(part, 2) for part in value), "[]", 1)
            else:
                text = entries(value, 3) if name == "fields" and depth == 2 else json.dumps(value)
            lines.append(f"{json.dumps(name)}: {text}")
        return block(lines, "{}", depth)

    return f"{entries(to_json(schema), 0)}\n".encode()
