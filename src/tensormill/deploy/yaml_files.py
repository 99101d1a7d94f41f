"""Reading the small YAML or JSON files that people write by hand."""

import json
import re
from contextlib import suppress
from typing import Any

import yaml

from tensormill import storage
from tensormill.errors import UsageError
from tensormill.formats import limits

_MOST_BYTES = 1 << 20


class _Unquoted(str):
    """Text that its writer may have meant as a number or a boolean."""


def with_types(value: Any) -> Any:
    """A value from `read_mapping` with its numbers and booleans, for where no declared type says what is meant."""
    if isinstance(value, list):
        return [with_types(item) for item in value]
    if isinstance(value, dict):
        return {name: with_types(item) for name, item in value.items()}
    if isinstance(value, _Unquoted):
        with suppress(ValueError):
            return json.loads(value)
        return str(value)
    return value


def read_mapping(location: str) -> dict[str, Any]:
    """Every scalar stays text, so that `no`, `1e3` and `010` mean what the parameter's type says."""
    uri = storage.normalize(location)
    entry = storage.at(uri).stat(uri)
    if entry is None:
        raise UsageError(f"{uri}: no such file.")
    if entry.size > _MOST_BYTES:
        raise UsageError(f"{uri}: it has {entry.size:,} bytes, which is too many for a settings file.")
    data = storage.at(uri).fetch(entry)
    try:
        try:
            value = _from_json(uri, data)
        except (json.JSONDecodeError, UnicodeDecodeError):  # JSON goes first, as PyYAML misreads its tabs and emoji.
            value = _from_yaml(uri, data)
    except RecursionError:
        raise UsageError(f"{uri}: it is nested too deeply.") from None
    if not isinstance(value, dict):
        raise UsageError(f"{uri}: it must hold `name: value` lines, or a JSON object.")
    return value


def _from_json(uri: str, data: bytes) -> Any:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = {}
        for name, value in pairs:
            if name in found:
                raise UsageError(f"{uri}: the name {name!r} is given twice.")
            found[name] = _Unquoted(json.dumps(value)) if isinstance(value, bool) else value
        return found

    return json.loads(data, parse_int=_Unquoted, parse_float=_Unquoted, parse_constant=str, object_pairs_hook=mapping)


def _from_yaml(uri: str, data: bytes) -> Any:
    try:
        node = yaml.compose(data, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        where = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        problem = re.sub(r"(?<=alias) .*", "", error.problem or "")  # A password that starts with * reads as one.
        raise UsageError(f"{uri}: {where}not valid YAML or JSON ({problem}).") from None
    except yaml.YAMLError:
        raise UsageError(f"{uri}: it is not UTF-8 text. Save it as UTF-8.") from None
    return {} if node is None else _plain(uri, node, set(), 0)


def _plain(uri: str, node: yaml.Node, seen: set[int], depth: int) -> Any:
    if isinstance(node, yaml.ScalarNode):
        if node.style is not None:
            return node.value
        return None if node.value in ("", "~", "null") else _Unquoted(node.value)
    where = f"{uri}: line {node.start_mark.line + 1}"
    if id(node) in seen or depth > limits.NESTING:
        raise UsageError(f"{where}: lists and mappings may not be aliased, or nested over {limits.NESTING} deep.")
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        return [_plain(uri, item, seen, depth + 1) for item in node.value]
    mapping = {}
    for key, item in node.value:
        if not isinstance(key.value, str) or key.value in mapping:
            raise UsageError(f"{uri}: line {key.start_mark.line + 1}: this name is given twice, or is not text.")
        mapping[key.value] = _plain(uri, item, seen, depth + 1)
    return mapping
