"""Templates of paths, such as `{split}/{class}/{id}.npz`, and the place that they give a file in a schema.

`{id}` is any text, folders included, and may occur several times. `{class}` is one folder's name, and `{split}` a
split's. `*` is any text within a name, and `**/` any folders. `[*]` and `[{]` stand for those characters.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tensormill.dataset import names
from tensormill.dataset.schema import Schema

_PIECE = re.compile(r"(\{id\}|\{class\}|\{split\}|\[[*{\[]\]|\*\*/|\*\*|\*)")
_WILDCARDS = {"{id}": "(.+)", "{class}": "([^/]+)", "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}
_SIZE = re.compile(r"(?:_[0-9]{5}-[0-9]{3})?[-_][0-9]+(?:x[0-9]+)+(?![^\W_])")
"""A picture's size, or a clip's frames and size, which caches add to the name of a latent and not to its text's."""
_USUAL_SPLITS = names.SPLIT_PATTERN + "[^/]*?"
_SEPARATORS = str.maketrans("-_. ", "////")


class Place(NamedTuple):
    """What a file's path says of it."""

    parts: tuple[int, ...]
    """The positions of the parts that it may belong to. There are none if the file is ignored."""
    split: str
    class_name: str
    id: str


def escape(text: str) -> str:
    return re.sub(r"[*{\[]", r"[\g<0>]", text)


def without_size(name: str) -> str:
    return _SIZE.sub("", name)


def loose_id(file_id: str) -> str:
    """What the ids of one sample's files have in common, if they are not equal."""
    return without_size(file_id).translate(_SEPARATORS)


class Matcher:
    """Gives each path the place of the template that spells out most of it. `ignore` comes before the parts."""

    def __init__(self, schema: Schema) -> None:
        owners: dict[str, list[int]] = defaultdict(list)
        for position, part in enumerate(schema.parts):
            for template in part.files:
                owners[template].append(position)
        ranked: list[tuple[str, Sequence[int]]] = [(template, ()) for template in schema.ignore]
        ranked += sorted(owners.items(), key=lambda item: -_detail(item[0]))
        splits = "|".join([*map(re.escape, schema.splits), _USUAL_SPLITS])
        branches: list[str] = []
        self._groups: dict[int, tuple[tuple[int, ...], int, int, list[int]]] = {}
        count = 0
        for template, parts in ranked:
            numbers = defaultdict(list)
            for piece in _PIECE.findall(template):
                if piece.startswith("{"):
                    count += 1
                    numbers[piece].append(count)
            count += 1  # The empty group that ends a branch tells which one matched.
            branches.append(f"{_expression(template, splits)}()")
            split, class_name = (next(iter(numbers[piece]), count) for piece in ("{split}", "{class}"))
            self._groups[count] = tuple(parts), split, class_name, numbers["{id}"] or [count]
        self._match = re.compile("|".join(branches) or "(?!)", re.DOTALL).fullmatch

    def place(self, path: str) -> Place | None:
        """None if no template matches."""
        match = self._match(path)
        if match is None:
            return None
        parts, split, class_name, ids = self._groups[match.lastindex or 0]
        file_id = match[ids[0]] if len(ids) == 1 else "/".join(match.group(*ids))
        return Place(parts, match[split], match[class_name], file_id)


def matches(template: str, path: str) -> bool:
    return re.fullmatch(_expression(template, _USUAL_SPLITS), path, re.DOTALL) is not None


def _expression(template: str, splits: str) -> str:
    pieces = []
    for position, piece in enumerate(_PIECE.split(template)):
        if position % 2 == 0:
            pieces.append(re.escape(piece))
        elif piece == "{split}":
            pieces.append(f"({splits})")
        else:
            pieces.append(_WILDCARDS.get(piece) or re.escape(piece[1]))
    return "".join(pieces)


def _detail(template: str) -> int:
    return len(_PIECE.sub("", template)) + template.count("{split}") + template.count("{class}")
