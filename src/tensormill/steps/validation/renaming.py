"""Gives one name to the arrays that are named after their samples, by an id or by a position in a list."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from tensormill.dataset import keyed, signatures
from tensormill.dataset.keyed import Keyed
from tensormill.dataset.signatures import Outline, Signature
from tensormill.steps.validation.batches import Description

Renaming = Callable[[Description], Description]

_FEWEST_IDS = 6
_LONGEST_TUPLE = 8
_POSITION = re.compile(r"^[0-9]+(?=/|$)")


def choose(outlines: Counter[Outline], keys: Sequence[str]) -> Renaming | None:
    """`outlines` counts a dataset's files. None if their arrays have ordinary names."""
    if _hold_lists(outlines) and not any(map(_POSITION.match, keys)):
        return _without_positions
    files = Counter[str]()
    for outline, count in outlines.items():
        files.update(dict.fromkeys(outline.names, count))
    alone = Counter((each.dtype, each.rank) for each in outlines if each.main and files[each.main] == 1)
    if max(alone.values(), default=0) < _FEWEST_IDS:
        return None
    return partial(_without_ids, shared=frozenset(name for name, count in files.items() if count > 1))


def for_keyed_files(first: Mapping[str, Signature], keys: Sequence[str]) -> Renaming | None:
    """From a dataset's first files, by path. None unless they hold many samples, under ids that look like names."""
    found = None if keys else keyed.detect_unmarked(first)
    return None if found is None else partial(_with_marked_samples, found=found)


def _with_marked_samples(description: Description, found: Keyed) -> Description:
    names = found.marked_names(description.signature)
    return _renamed(description, lambda name: names.get(name, name))


def _hold_lists(outlines: Iterable[Outline]) -> bool:
    """Lists of samples, in differing numbers. A file that has one item fewer than the others has lost it."""
    lengths = {len({found[0] for found in map(_POSITION.match, outline.names) if found}) for outline in outlines} - {0}
    return bool(lengths) and max(lengths) > _LONGEST_TUPLE and max(lengths) - min(lengths) > 1


def _without_positions(description: Description) -> Description:
    """A short tuple of different things keeps its positions."""
    items = defaultdict(set)
    for header in description.signature:
        if position := _POSITION.match(header.name):
            items[position[0]].add((header.name[position.end() :], header.dtype, len(header.shape)))
    if len(items) <= _LONGEST_TUPLE and len(set(map(frozenset, items.values()))) > 1:
        return description
    return _renamed(description, partial(_POSITION.sub, "*"))


def _without_ids(description: Description, shared: frozenset[str]) -> Description:
    return _renamed(description, lambda name: name if not name or signatures.generic(name) in shared else "*")


def _renamed(description: Description, rename: Callable[[str], str]) -> Description:
    signature = tuple(header._replace(name=rename(header.name)) for header in description.signature)
    return Description(signature, tuple((rename(name), value) for name, value in description.constants))
