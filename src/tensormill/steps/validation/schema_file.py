"""schema.json, which users edit by hand."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, ValidationError

from tensormill import storage
from tensormill.dataset.signatures import ANY, OTHER
from tensormill.engine.settings import Length
from tensormill.errors import UsageError
from tensormill.formats import dtypes
from tensormill.formats.container import listed
from tensormill.formats.documents import Json
from tensormill.steps.validation.schema import FieldSchema, KindSchema

NAME = "schema.json"
_MOST_BYTES = 16 << 20


def _one_or_several(value: Any) -> Any:
    if value is None:
        return []
    return [value] if isinstance(value, str) else value


def _dtype(name: str) -> str:
    name = name.removeprefix("torch.")
    if name != OTHER and dtypes.from_name(name) is None:
        raise ValueError(f"{name!r} is no dtype. Give one such as float32, bfloat16, int64 or bool, or {OTHER}")
    return name


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class _Field(_Strict):
    dtype: Annotated[list[Annotated[str, AfterValidator(_dtype)]], BeforeValidator(_one_or_several)] = []
    shape: list[Length] | None = None
    optional: StrictBool = False


class _Kind(_Strict):
    name: str = ""
    files: Annotated[list[str], BeforeValidator(_one_or_several)] = []
    main: str | None = None
    may_be_bare: StrictBool = False
    optional: StrictBool = False
    fields: dict[str, _Field]


class _Document(_Strict):
    format: str = ""
    kinds: list[_Kind] = Field(min_length=1)


def read(uri: str) -> str:
    """The text of a schema that `parse` accepts."""
    entry = storage.at(uri).stat(uri)
    if entry is None:
        raise UsageError(f"{uri}: there is no such file. --schema takes the {NAME} that `tensormill validate` writes.")
    if entry.size > _MOST_BYTES:
        raise UsageError(f"{uri}: it is over {_MOST_BYTES >> 20} MiB, so it is no schema.")
    try:
        text = bytes(storage.at(uri).fetch(entry)).decode()
    except UnicodeDecodeError:
        raise UsageError(f"{uri}: it is not UTF-8 text. Save the schema as UTF-8.") from None
    parse(uri, text)
    return text


def parse(uri: str, text: str) -> list[KindSchema]:
    try:
        content = json.loads(text.encode(), object_pairs_hook=_without_repeats)
        _check_format(content)
        document = _Document.model_validate(content)
    except ValidationError as error:
        raise UsageError("\n".join(f"{uri}: {_explained(each)}" for each in error.errors()[:10])) from None
    except json.JSONDecodeError as error:
        raise UsageError(f"{uri}: line {error.lineno}, column {error.colno}: it is not JSON: {error.msg}.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{uri}: {error}.") from None
    return [_kind(uri, kind, number) for number, kind in enumerate(document.kinds, 1)]


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    found: Json = {}
    for name, value in pairs:
        if name in found:
            raise ValueError(f"{name!r} is given twice in one place")
        found[name] = value
    return found


def _check_format(content: Any) -> None:
    if not isinstance(content, dict):
        raise ValueError('it must be an object with a list of "kinds"')
    found = str(content.get("format", "tensormill.schema/1"))
    if not found.startswith("tensormill.schema/"):
        raise ValueError(f"its format is {found!r}. Give the {NAME} that `tensormill validate` writes")
    if found != "tensormill.schema/1":
        raise ValueError(f"its format, {found}, is newer than this tensormill. Upgrade tensormill")


def _explained(problem: Any) -> str:
    place = "".join(f"[{part!r}]" for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        return f"{place}: a schema has no such entry."
    if problem["type"] == "model_type":
        return f"{place}: it must be an object."
    return f"{place}: {problem['msg'].removeprefix('Value error, ').replace('Input should', 'it must')}."


def _kind(uri: str, kind: _Kind, number: int) -> KindSchema:
    name = kind.name or f"number {number}"
    if kind.may_be_bare and kind.main not in kind.fields:
        known = listed(list(kind.fields))
        raise UsageError(f"{uri}: the kind {name!r} may be bare, so its `main` must be one of its fields: {known}.")
    fields = {
        key.removeprefix("/"): FieldSchema(each.dtype, None if each.shape is None else tuple(each.shape), each.optional)
        for key, each in kind.fields.items()
    }
    return KindSchema(name, kind.files, kind.main, fields, kind.may_be_bare, kind.optional)


def render(kinds: Sequence[KindSchema]) -> str:
    """A line for each field. The encoder alone would give a line to each length of each shape."""
    blocks = []
    for kind in kinds:
        head: Json = {"name": kind.name, "files": kind.globs, "optional": kind.optional}
        if kind.may_be_bare:
            head |= {"main": kind.main, "may_be_bare": True}
        lines = [f"      {json.dumps(name)}: {json.dumps(value)},\n" for name, value in head.items() if value]
        fields = [f"        {json.dumps(name)}: {json.dumps(_plain(field))}" for name, field in kind.fields.items()]
        blocks.append("    {\n" + "".join(lines) + '      "fields": {\n' + ",\n".join(fields) + "\n      }\n    }")
    return '{\n  "format": "tensormill.schema/1",\n  "kinds": [\n' + ",\n".join(blocks) + "\n  ]\n}\n"


def _plain(field: FieldSchema) -> Json:
    found: Json = {"dtype": field.dtypes[0] if len(field.dtypes) == 1 else field.dtypes}
    if field.shape is not None:
        found["shape"] = [None if length == ANY else length for length in field.shape]
    if field.optional:
        found["optional"] = True
    return found
