"""A run's parameters, from flags and a file, checked before anything starts."""

import difflib
import json
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pydantic import ByteSize, TypeAdapter, ValidationError

from tensormill import storage
from tensormill.components.options import join_uris, settings_from, split_uris
from tensormill.deploy import yaml_files
from tensormill.deploy.spec import Spec, find
from tensormill.engine.options import options_of
from tensormill.engine.settings import Settings
from tensormill.errors import UsageError
from tensormill.formats.documents import Json

_PARAMETER_OF = {"input": "input_uri", "inputs": "input_uri", "out": "output_uri"}
_TYPES = {
    "NUMBER_INTEGER": (int, "a whole number"),
    "NUMBER_DOUBLE": (float, "a number"),
    "BOOLEAN": (bool, "true or false"),
}


def gather(flags: Sequence[str], file: str | None) -> Json:
    """Flags win over the file."""
    in_file = _by_name(yaml_files.read_mapping(file).items(), file) if file else {}
    pairs = []
    for flag in flags:
        name, equals, value = flag.partition("=")
        if not equals:
            raise UsageError(f"--param {flag}: write it as NAME=VALUE.")
        pairs.append((name, value))
    given = in_file | _by_name(pairs, "--param")
    return {name: value for name, value in given.items() if value is not None}


def _by_name(pairs: Iterable[tuple[str, Any]], source: str) -> Json:
    named = {}
    for written, value in pairs:
        name = written.strip().replace("-", "_")
        if name in named:
            raise UsageError(f"{source}: {name} is given twice. Give it once, with commas between a list's items.")
        named[name] = value
    return named


def check(spec: Spec, given: Json) -> Json:
    """The given parameters in their types, once the step's own settings have accepted them."""
    values = typed(spec, given)
    settings_from(_settings(spec), _complete(spec, values))
    return values


def _complete(spec: Spec, values: Json) -> Json:
    """With the defaults. A stand-in takes the place of a folder under the pipeline root, which only the run knows."""
    defaults = {name: kind["defaultValue"] for name, kind in spec.parameters.items() if "defaultValue" in kind}
    complete = defaults | values
    if "output_uri" in defaults and not complete["output_uri"].strip():
        complete["output_uri"] = "gs://pipeline-root/output"
    return complete


def typed(spec: Spec, given: Json) -> Json:
    """The given parameters in the types that any pipeline declares."""
    declared = spec.parameters
    if unknown := given.keys() - declared.keys():
        name = min(unknown)
        close = difflib.get_close_matches(name, declared, 1)
        hint = f"Did you mean {close[0]}?" if close else f"It has: {', '.join(declared)}."
        raise UsageError(f"{spec.name} has no parameter {name!r}. {hint}")
    if missing := [name for name, kind in declared.items() if not kind.get("isOptional") and name not in given]:
        raise UsageError(f"{spec.name} needs {' and '.join(missing)}. Give --param {missing[0]}=...")
    return {name: _typed(name, value, declared[name]["parameterType"]) for name, value in given.items()}


def map_uris(spec: Spec, values: Json, change: Callable[[str, str], str]) -> Json:
    """The values with `change(name, uri)` applied to each URI in them."""
    changed = dict(values)
    for option in options_of(_settings(spec)):
        name = _PARAMETER_OF.get(option.name, option.name)
        if not option.is_path or not values.get(name, "").strip():
            continue
        if option.is_list:
            changed[name] = join_uris([change(name, uri) for uri in split_uris(values[name])])
        else:
            changed[name] = change(name, values[name].strip())
    return changed


def absolute(spec: Spec, values: Json) -> Json:
    return map_uris(spec, values, lambda _, uri: storage.normalize(uri))


def _settings(spec: Spec) -> type[Settings]:
    settings: type[Settings] = find(spec.name, components=False).settings
    return settings


def _typed(name: str, value: Any, kind: str) -> Any:
    if kind == "STRING" and isinstance(value, list) and all(isinstance(item, str) for item in value):
        return join_uris(value) if name.endswith("_uri") else ",".join(value)
    if kind == "STRING" and isinstance(value, str):
        return str(value)
    if kind in ("LIST", "STRUCT"):
        return _collection(name, value, list if kind == "LIST" else dict)
    wanted, words = _TYPES.get(kind, (str, "text, or a list of texts"))
    try:
        adapter: TypeAdapter[Any] = TypeAdapter(ByteSize if name == "unit_size" else wanted)
        number = wanted(adapter.validate_python(value.strip() if isinstance(value, str) else value))
    except ValidationError:
        number = math.nan
    if not abs(number) <= 2**53:  # KFP passes every number as a double.
        raise UsageError(f"{name}: it must be {words} (got {value!r:.80}).")
    return number


def _collection(name: str, value: Any, wanted: type) -> Any:
    """From a file's list or mapping, or from JSON on the command line."""
    try:
        found = json.loads(value) if isinstance(value, str) else yaml_files.with_types(value)
    except ValueError:
        found = None
    if not isinstance(found, wanted):
        example = '["a", 1]' if wanted is list else '{"a": 1}'
        raise UsageError(f"{name}: it must be JSON such as {example} (got {value!r:.80}).")
    return found
