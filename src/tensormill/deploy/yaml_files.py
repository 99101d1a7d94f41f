"""Reading the small YAML or JSON files that people write by hand."""

import json
from typing import Any

import yaml

from tensormill import storage
from tensormill.errors import UsageError
from tensormill.files import limits

_MOST_BYTES = 1 << 20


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
            found[name] = json.dumps(value) if isinstance(value, bool) else value
        return found

    return json.loads(data, parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=mapping)


def _from_yaml(uri: str, data: bytes) -> Any:
    try:
        node = yaml.compose(data, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        where = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise UsageError(f"{uri}: {where}not valid YAML or JSON ({error.problem}).") from None
    except yaml.YAMLError:
        raise UsageError(f"{uri}: it is not UTF-8 text. Save it as UTF-8.") from None
    return {} if node is None else _plain(uri, node, set(), 0)


def _plain(uri: str, node: yaml.Node, seen: set[int], depth: int) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return None if node.style is None and node.value in ("", "~", "null") else node.value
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
