"""Decides from the surveyed files which fields are packed, and what they must be like."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from tensormill.datasets import fields, packed, signatures, words
from tensormill.datasets.axes import is_rare
from tensormill.datasets.signatures import ANY, OTHER, Header, Shape
from tensormill.datasets.survey import commonest
from tensormill.errors import BadFileError, UsageError
from tensormill.files.container import BARE
from tensormill.steps.packing import entries
from tensormill.steps.packing.model import Wanted
from tensormill.steps.packing.parts import Part

_MANY_ROWS = 2000

Seen = dict[str, dict[str, Header]]
"""For each field, its header in each surveyed file that has it, by the file's path."""


def seen_in(part: Part, exact: Collection[str] = ()) -> Seen:
    """The entries named in `exact` keep the size in their names."""
    seen: Seen = defaultdict(dict)
    for example in part.examples:
        for header in example.signature:
            name = header.name if header.name in exact else entries.spelling(header.name).field
            seen[name].setdefault(example.path, header)
    return dict(seen)


def names_in(part: Part) -> list[str]:
    """Every name that a key may give."""
    spelled = [header.name for example in part.examples for header in example.signature]
    return list(dict.fromkeys([*seen_in(part), *spelled]))


def by_keys(part: Part, keys: Sequence[str]) -> dict[str, list[str]]:
    """The fields that each key picks. A glob picks only arrays."""
    seen, names = seen_in(part), names_in(part)
    picked = {}
    for key in keys:
        matches = fields.resolve(key, names)
        if fields.is_glob(key) and key not in names:
            matches = [name for name in (entries.spelling(match).field for match in matches) if is_array(seen[name])]
        picked[key] = list(dict.fromkeys(filter(None, matches)))
    return picked


def by_default(part: Part) -> list[str]:
    """The arrays that most of the files have. Bare tensors count as the main array of the files that name theirs."""
    seen = {name: headers for name, headers in seen_in(part).items() if is_array(headers)}
    bare = len(seen.pop(BARE, {}))
    usual = [name for name, headers in seen.items() if 2 * len(headers) >= len(part.examples) - bare]
    if bare and usual:
        return [main_of({name: seen[name] for name in usual})]
    return [BARE] if bare else usual


def is_array(headers: dict[str, Header]) -> bool:
    return any(header.dtype != OTHER for header in headers.values())


def main_of(seen: Seen) -> str:
    firsts = [next(iter(headers.values()))._replace(name=name) for name, headers in seen.items()]
    return (signatures.main_of(firsts) or firsts[0]).name


def has_a_row_each(seen: Seen, name: str, main: str) -> bool:
    """Whether a field's first axis is as long as the main field's."""
    both = [(header, seen[main][path]) for path, header in seen[name].items() if path in seen[main]]
    return 2 * sum(bool(ours.shape) and ours.shape[:1] == theirs.shape[:1] for ours, theirs in both) >= len(both)


def row_labels(part: Part) -> str | None:
    """The field that has a label for each row of [N, C, H, W], which shows that a file holds many samples."""
    seen = seen_in(part)
    main = main_of(seen)
    if not all(len(header.shape) >= 4 and header.shape[0] > 0 for header in seen[main].values()):
        return None
    for name, headers in seen.items():
        are_vectors = all("int" in header.dtype and len(header.shape) == 1 for header in headers.values())
        are_many = are_vectors and any(header.shape[0] > 1 for header in headers.values())
        if name in ("label", "labels") and are_many and has_a_row_each(seen, name, main):
            return name
    return None


def looks_batched(part: Part) -> bool:
    """Whether the files seem to hold many samples each. Frames of one clip can look the same."""
    seen = seen_in(part)
    headers = list(seen[main_of(seen)].values())
    if row_labels(part):
        return True
    if not all(len(header.shape) > 1 or header.counts_rows for header in headers):
        return False
    rows = [header.shape[0] for header in headers]
    are_alike = len({header.shape[1:] for header in headers}) == 1 and rows.count(max(rows)) >= len(rows) / 2
    is_a_shard = all(words.names_a_shard(example.path.rpartition("/")[2]) for example in part.examples)
    return are_alike and max(rows) > 1 and (is_a_shard or (max(rows) >= _MANY_ROWS and len(part.files) < max(rows)))


class Pick(NamedTuple):
    """A field that is to be packed."""

    name: str
    key: str
    part: int
    headers: dict[str, Header]


def describe(picks: Sequence[Pick], folder: str, shape: Shape, *, batched: bool, strict: bool) -> list[Wanted]:
    """`shape` is the user's, for the main field. With `strict`, a rare shape is a fault."""
    main = main_of({pick.name: pick.headers for pick in picks})
    wanted = []
    for name, key, part, headers in sorted(picks, key=lambda pick: pick.name):
        if batched and not any(header.shape for header in headers.values()):
            reason = f"{key or 'it'!r} has no first axis, so it cannot be packed with --batched."
            raise BadFileError(f"{folder}/{next(iter(headers))}", reason, "wrong-shape")
        filled = {path: header for path, header in headers.items() if not batched or any(header.shape[:1])} or headers
        shapes = {path: header.shape[1:] if batched else header.shape for path, header in filled.items()}
        rank = commonest(map(len, shapes.values()))
        usual = commonest(each for each in shapes.values() if len(each) == rank)
        dtype = commonest(header.dtype for path, header in filled.items() if len(shapes[path]) == rank)
        example = max(filled, key=lambda path: (filled[path].dtype == dtype, shapes[path] == usual))
        odd = sum(each != usual for each in shapes.values() if len(each) == rank)
        allowed = usual if strict and name == main and (odd < 2 or is_rare(odd, len(shapes))) else (ANY,) * rank
        if name == main and shape:
            if len(shape) != rank:
                raise UsageError(f"--shape has {len(shape)} axes, but a sample of {name!r} is like {list(usual)}.")
            allowed = shape
        wanted.append(Wanted(name or packed.UNNAMED, key or None, dtype, usual, allowed, f"{folder}/{example}", part))
    return wanted
