"""Which names within files are the ids of samples, as `demo_7` is in `data/demo_7/actions`, and which are fields."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from tensormill.dataset.describe.survey import NUMBER, commonest, grouped, without_numbers
from tensormill.dataset.schema import OTHER
from tensormill.dataset.signature import Header, Signature

SIZE = re.compile(r"(?<![0-9A-Za-z])[0-9]+(?:x[0-9]+)+(?![0-9A-Za-z])")
_SEVERAL = 3
_MANY = 16


class Keys(NamedTuple):
    generic: dict[str, str]
    """Each entry's name, with `*` for an id or a size."""
    doubtful: str | None
    """A key with `*` for entries that are taken for fields, but may as well be samples."""


class _Entry(NamedTuple):
    file: int
    rest: tuple[str, ...]
    """What is left of its path."""
    header: Header


def generic_keys(signatures: Sequence[Signature], keys: Collection[str], *, batched: bool) -> Keys:
    """Entries that the user has named exactly are fields, and so are the columns of a batch. A glob settles a doubt."""
    rows = {header.shape[0] for signature in signatures for header in signature if header.shape}
    are_columns = batched and len(signatures) == len(rows) == 1
    exact = {header.name for header in signatures[0]} if are_columns else keys
    generic: dict[str, str] = {}
    doubts: list[str] = []

    def walk(prefix: str, entries: Sequence[_Entry]) -> None:
        for entry in entries:
            if not entry.rest:
                generic[entry.header.name] = prefix.removesuffix("/")
        siblings = grouped((entry for entry in entries if entry.rest), lambda entry: entry.rest[0])
        ids, doubtful = _ids_among(siblings, len(signatures)) if "*" not in prefix else ({}, {})
        if any(key.startswith(prefix + generic_name) for key in keys for generic_name in set(doubtful.values())):
            ids |= doubtful
        elif doubtful:
            doubts.append(prefix + commonest(doubtful.values()))
        renamed = grouped(siblings, lambda name: ids.get(name, name))
        for name, members in renamed.items():
            below = [entry._replace(rest=entry.rest[1:]) for member in members for entry in siblings[member]]
            walk(f"{prefix}{name}/", below)

    entries = []
    for file, signature in enumerate(signatures):
        for header in signature:
            if header.name in exact or header.counts_rows or not header.name or header.name.startswith("*/"):
                generic[header.name] = header.name
            elif SIZE.search(header.name):
                generic[header.name] = SIZE.sub("*", header.name)
            else:
                entries.append(_Entry(file, tuple(header.name.split("/")), header))
    if not any(header.name in exact and header.dtype != OTHER for signature in signatures for header in signature):
        walk("", entries)
    for entry in entries:
        generic.setdefault(entry.header.name, entry.header.name)
    return Keys(generic, doubts[0] if doubts else None)


def _ids_among(siblings: dict[str, list[_Entry]], files: int) -> tuple[dict[str, str], dict[str, str]]:
    """The names that are ids, and those that may be, each with its generic name."""
    siblings = {name: entries for name, entries in siblings.items() if _main(entries)}
    holders = {name: {entry.file for entry in entries} for name, entries in siblings.items()}
    ids: dict[str, str] = {}
    doubtful: dict[str, str] = {}
    for skeleton, series in grouped(siblings, without_numbers).items():
        if NUMBER not in skeleton or not _are_alike([siblings[name] for name in series]):
            continue
        are_groups = all(len(entry.rest) > 1 for name in series for entry in siblings[name])
        differ_between_files = len({frozenset(holders[name]) for name in series}) > 1
        renamed = dict.fromkeys(series, skeleton.replace(NUMBER, "*") if skeleton.count(NUMBER) == 1 else "*")
        if files == 1 and are_groups:
            ids |= renamed
        elif len(series) >= _SEVERAL:
            members = [siblings[name] for name in series]
            is_sure = differ_between_files or (_differ_in_length(members) and not _may_be_fields(skeleton, members))
            (ids if is_sure or (files == 1 and len(series) >= _MANY) else doubtful).update(renamed)
    if files > 1:
        unshared = [name for name in siblings if len(holders[name]) == 1]
        in_files = {file for name in unshared for file in holders[name]}
        if len(unshared) >= _SEVERAL and len(in_files) > max(1, files // 2):
            ids |= _one_name(unshared, ids)
        return ids, doubtful
    alike = max(grouped(siblings, lambda name: _outline(siblings[name])).values(), key=len, default=[])
    if len(alike) >= _SEVERAL and 2 * len(alike) > len(siblings) and _are_alike([siblings[name] for name in alike]):
        if alike[0] in ids and all(ids.get(name) == ids[alike[0]] for name in alike):
            return ids, {}
        is_group = {name: len(entries[0].rest) > 1 for name, entries in siblings.items()}
        names = [name for name in siblings if is_group[name] == is_group[alike[0]]]
        if len(alike) >= _MANY or _differ_in_length([siblings[name] for name in alike]):
            return ids | _one_name(names, ids), {}
        doubtful = _one_name(names, doubtful)
    return ids, {name: generic for name, generic in doubtful.items() if name not in ids}


def _one_name(members: Sequence[str], known: dict[str, str]) -> dict[str, str]:
    """`demo_*` if they all are that, and otherwise `*`."""
    names = {known.get(member, "*") for member in members}
    return dict.fromkeys(members, names.pop() if len(names) == 1 else "*")


def _main(entries: Sequence[_Entry]) -> Header | None:
    arrays = [entry.header for entry in entries if entry.header.dtype != OTHER]
    return max(arrays, key=lambda header: len(header.shape), default=None)


def _outline(entries: Sequence[_Entry]) -> frozenset[tuple[tuple[str, ...], int]]:
    return frozenset((entry.rest[1:], len(entry.header.shape)) for entry in entries)


def _are_alike(siblings: Sequence[Sequence[_Entry]]) -> bool:
    """Whether most have the same entries, and chief arrays that agree in their first or their last axis."""
    usual = commonest(map(_outline, siblings))
    shapes = [main.shape for entries in siblings if _outline(entries) == usual and (main := _main(entries))]
    if not shapes[0]:
        return False
    if len(shapes[0]) == 1:
        return 2 * len(shapes) > len(siblings)
    agreeing = max(Counter(shape[-1] for shape in shapes).values())
    if len(shapes[0]) > 2 or len(shapes) >= _MANY:  # A few matrices of one length are an episode's fields.
        agreeing = max(agreeing, *Counter(shape[0] for shape in shapes).values())
    return 2 * agreeing > len(siblings)


def _may_be_fields(skeleton: str, siblings: Sequence[Sequence[_Entry]]) -> bool:
    """Whether a few entries are the unnamed arguments of `numpy.savez`, or the levels of a pyramid of pictures."""
    if len(siblings) >= _MANY or len({entry.file for entry in siblings[0]}) == 1:
        return False
    shapes = sorted(main.shape for entries in siblings if (main := _main(entries)))
    halves = (small[-2:] == tuple(length // 2 for length in large[-2:]) for small, large in itertools.pairwise(shapes))
    return skeleton == f"arr_{NUMBER}" or all(halves)


def _differ_in_length(siblings: Sequence[Sequence[_Entry]]) -> bool:
    """Whether their shapes differ within a file, as those of recordings do, and those of layers or cameras do not."""
    shapes = defaultdict(set)
    for entries in siblings:
        for file, own in grouped(entries, lambda entry: entry.file).items():
            if (main := _main(own)) and main.shape:
                shapes[file].add(main.shape)
    return any(len(found) >= _SEVERAL for found in shapes.values())
