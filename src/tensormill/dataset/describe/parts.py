"""Divides a folder's files into parts.

Files are two parts only if their paths mark them off from each other, and they hold other things or pair up by id.
Everything else is one part, in which a file that is unlike the rest is an error, however many of them there are.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tensormill.dataset.describe import paths
from tensormill.dataset.describe.fields import chief_of, is_float
from tensormill.dataset.describe.shapes import axes_of
from tensormill.dataset.describe.survey import NUMBER, File, commonest, grouped, is_most, without_numbers
from tensormill.dataset.schema import OTHER, Shape
from tensormill.dataset.signature import Header, Signature
from tensormill.formats.opening import OFTEN_METADATA

Files = list[File]

_MOST_LONE = 8
_MOST_ALIKE_FIELDS = 8
"""More series than this, which hold the same and have the same names, are classes or speakers."""


class Ambiguity(NamedTuple):
    """Series of files that were taken for one part, and may as well be several."""

    series: list[Files]
    why: Literal["paired", "unlike", "lone"]
    is_sound: bool = False
    """Whether the files are valid in both readings."""


@dataclass
class Division:
    parts: list[Files] = field(default_factory=list)
    lone: Files = field(default_factory=list)
    """The few files that stand apart and fit no part."""
    ambiguities: list[Ambiguity] = field(default_factory=list)


def divide(files: Files, *, apart: bool, has_keys: bool) -> Division:
    """`apart` settles every ambiguity in favour of separate parts. Keys settle one between files with other keys."""
    division = Division()
    lone = _standing_apart(files)
    for part in _divide([file for file in files if file not in lone], division.ambiguities, apart):
        kinds = _kinds_by_content(part)
        if len(kinds) > 1 and (apart or has_keys):
            division.parts += [kind + [file for file in part if file.signature is None] for kind in kinds]
        else:
            division.parts.append(part)
            division.ambiguities += [Ambiguity(kinds, "unlike")] if len(kinds) > 1 else []
    bulk = sum(file.size for file in files if file not in lone)
    for file in lone:
        home = next((part for part in division.parts if _belongs(file, part)), None)
        if home is None and file.size > bulk and _holds_arrays([file]):
            division.parts.append([file])
        elif home is None:
            division.lone.append(file)
        else:
            if NUMBER not in file.skeleton and _is_one_series(home, lone) and _is_bare([file]):
                division.ambiguities.append(Ambiguity([home[:1], [file]], "lone", is_sound=True))
            home.append(file)
    return division


def _standing_apart(files: Files) -> dict[File, None]:
    """The few files that are named or placed unlike all the others, as `Mean.npy` is among numbered ones."""
    lone: dict[File, None] = {}
    groupings: list[tuple[Callable[[File], Hashable], int]] = [
        (lambda file: (file.extension.lower(), len(file.folders), NUMBER in file.skeleton), _MOST_LONE),
        (_last_word, 1),
        (_words, 1),
    ]
    for grouping, most in groupings:
        series = sorted(grouped([file for file in files if file not in lone], grouping).values(), key=len)
        small = [members for members in series[:-1] if len(members) <= most]
        rare = [own[0] for members in small for own in grouped(members, _last_word).values() if len(own) == 1]
        if len(lone) + len(rare) <= _MOST_LONE and 2 * (len(lone) + len(rare)) < len(files):
            lone |= dict.fromkeys(rare)
    return lone


def _words(file: File) -> tuple[str, ...]:
    return tuple(file.words)


def _last_word(file: File) -> tuple[str, ...]:
    return tuple(file.words[-1:])


def _belongs(file: File, part: Files) -> bool:
    """Whether a lone file is one of a part's, sound or not. One that cannot be read may be."""
    if file.signature is None:
        return True
    chief, signatures = chief_of(file.signature), _signatures(part)
    if chief is None or not signatures:
        return not signatures and chief is not None
    if chief.name and not _is_bare(part):
        keys = {header.name for signature in signatures for header in signature}
        if any(header.name in keys for header in file.signature):
            return True
    usual = _usual_chief(part)
    if usual is None or _is_metadata([file]) != _is_metadata(part):
        return False
    if bool(chief.name) != bool(usual.name):
        return (chief.dtype, chief.shape) == (usual.dtype, usual.shape)
    if chief.name:
        return file.extension == part[0].extension and _form([file]) == _form(part)
    is_beside = any(member.folders == file.folders for member in part)
    return _form([file])[: 2 if is_beside else 3] == _form(part)[: 2 if is_beside else 3]


def _is_one_series(part: Files, lone: Iterable[File]) -> bool:
    skeletons = {file.skeleton for file in part if file not in lone}
    return len(skeletons) == 1 and NUMBER in skeletons.pop()


_FOLDER_TRAITS: list[Callable[[File], Hashable]] = [
    lambda file: without_numbers("/".join(file.folders[-1:])),
    lambda file: without_numbers("/".join(file.folders[:1])),
    lambda file: without_numbers("/".join(file.folders)),
]
_NAME_TRAITS: list[Callable[[File], Hashable]] = [
    lambda file: file.extension.lower(),
    _last_word,
    lambda file: tuple(file.words[:1]),
    _words,
]


def _divide(files: Files, ambiguities: list[Ambiguity], apart: bool) -> list[Files]:
    """Cut at the first trait of the paths that goes with a difference, and then cut each piece in the same way."""
    doubts: list[Ambiguity] = []
    for trait in _FOLDER_TRAITS + _NAME_TRAITS:
        series = list(grouped(files, trait).values())
        pieces = _pieces(series, doubts, apart, by_folder=trait in _FOLDER_TRAITS) if len(series) > 1 else series
        if len(pieces) > 1:
            return [part for piece in pieces for part in _divide(piece, ambiguities, apart)]
    ambiguities += doubts[:1]
    return [files]


def _pieces(series: Sequence[Files], doubts: list[Ambiguity], apart: bool, *, by_folder: bool) -> list[Files]:
    kinds = _alike_together(series)
    if all(len(kind) == len(kind[0]) == 1 for kind in kinds):
        return [kind[0] for kind in kinds]  # As features.npy and labels.npy are.
    kinds = _with_unmarked_together(kinds)
    merged = [_all(kind) for kind in kinds]
    paired = paths.paired([paths.ids(files) for files in merged])
    pieces: list[Files] = [[]]
    for position, kind in enumerate(kinds):
        files = merged[position]
        is_one_of_many = len(kinds[0]) > 1 and _have_one_skeleton(merged[0], files)
        if position and position not in paired and not _hold_other_things(merged[0], files):
            is_open = _form(files)[1] != _form(merged[0])[1] and not is_one_of_many
            if not (apart and _is_bare(files)):
                doubts += [Ambiguity([merged[0], files], "unlike")] if is_open else []
                pieces[0] += files
                continue
        own = [files]
        if _pair_up(kind, by_folder):
            pair_with_others = position in paired and _form(files)[1:] != _form(merged[position == 0])[1:]
            if _is_bare(files) and not apart and not pair_with_others and not _vary_together(kind):
                doubts += _doubt_of(kind, by_folder)
            elif apart or _is_bare(files) or len({frozenset(_keys(members)) for members in kind}) == len(kind):
                own = list(kind)
        if position == 0:
            pieces[0] += own.pop(0)
        pieces += own
    return pieces


def _alike_together(series: Sequence[Files]) -> list[list[Files]]:
    """Series that hold the same, the largest kind first. One that was not opened is taken to be of that kind."""
    kinds: dict[Hashable, list[Files]] = {}
    owners: dict[Hashable, Hashable] = {}
    for members in sorted(series, key=lambda members: (not _signatures(members), -len(members))):
        signatures = _signatures(members)
        counts = Counter(_outline(signature) for signature in signatures)
        outlines = [
            outline for outline, count in counts.items() if not is_most(len(signatures) - count, len(signatures))
        ]
        is_pure = len(outlines) == 1
        marks = [(_is_metadata(members), outline, _form(members)[2] if is_pure else None) for outline in outlines]
        known = next((owners[mark] for mark in marks if mark in owners), None)
        if known is None and not signatures:
            known = next(iter(kinds), None)
        kind = len(kinds) if known is None else known
        kinds.setdefault(kind, []).append(members)
        owners |= {mark: kind for mark in marks if mark not in owners}
    return sorted(kinds.values(), key=lambda kind: -sum(map(len, kind)))


def _with_unmarked_together(kinds: Sequence[list[Files]]) -> list[list[Files]]:
    """A trait that no two files share marks nothing off. Such files are one series, unless they are with others."""
    marked = [kind for kind in kinds if any(len(members) > 1 for members in kind)]
    unmarked = [file for kind in kinds if all(len(members) == 1 for members in kind) for file in _all(kind)]
    if len(unmarked) == 1:
        marked[0].append(unmarked)
    elif unmarked:
        marked.append([unmarked])
    for kind in marked:
        singles = [members[0] for members in kind if len(members) == 1]
        kind[:] = [members for members in kind if len(members) > 1] + ([singles] if singles else [])
    return sorted(marked, key=lambda kind: -sum(map(len, kind)))


def _hold_other_things(some: Files, others: Files) -> bool:
    """Whether neither could be the other, damaged. Bare tensors of one format always could."""
    if _is_metadata(some) != _is_metadata(others):
        return True
    ours, theirs = _usual_chief(some), _usual_chief(others)
    if ours is None or theirs is None or _form(some) == _form(others):
        return False
    if ours.name or theirs.name:
        return ours.name not in _keys(others) and theirs.name not in _keys(some)
    return {file.extension for file in some}.isdisjoint(file.extension for file in others)


def _pair_up(kind: Sequence[Files], by_folder: bool) -> bool:
    """Whether a few series that hold the same also have the same ids. In folders, the names must be equal."""
    if not 1 < len(kind) <= _MOST_ALIKE_FIELDS or any(len(members) < 2 for members in kind):
        return False
    if by_folder and len(paths.paired([paths.ids(members, whole_names=True) for members in kind])) == len(kind):
        return True
    have_same_ids = len(paths.paired([paths.ids(members) for members in kind])) == len(kind)
    return have_same_ids and (not by_folder or _vary_together(kind))


def partner_shapes(series: Sequence[Files]) -> list[list[Shape]]:
    """The shapes of the chief arrays, for each id whose files were all opened."""
    shapes = []
    for members in series:
        chiefs = zip(paths.ids(members), (chief_of(file.signature or ()) for file in members), strict=True)
        shapes.append({file_id: chief.shape for file_id, chief in chiefs if chief and all(chief.shape)})
    return [[own[file_id] for own in shapes] for file_id in shapes[0] if all(file_id in own for own in shapes)]


def _partners(kind: Sequence[Files]) -> list[list[int]]:
    return [list(map(math.prod, shapes)) for shapes in partner_shapes(kind)]


def _vary_together(kind: Sequence[Files]) -> bool:
    """Whether partners' sizes differ, but keep one ratio: pitch and energy of a clip, or a picture at two scales."""
    partners = _partners(kind)
    if len(partners) < 2 or len({size for sizes in partners for size in sizes}) == 1:
        return False
    ratios = [tuple(round(size / sizes[0], 1) for size in sizes) for sizes in partners]
    return is_most(ratios.count(commonest(ratios)), len(ratios))


def _doubt_of(kind: Sequence[Files], by_folder: bool) -> list[Ambiguity]:
    """Recordings of unrelated lengths, in unequal numbers, are those of speakers who each count from one."""
    is_whole = len({frozenset(paths.ids(members, whole_names=by_folder)) for members in kind}) == 1
    if not is_whole and len({size for sizes in _partners(kind) for size in sizes}) > 2:
        return []
    dtypes = {chief.dtype for members in kind if (chief := _usual_chief(members))}
    return [Ambiguity(list(kind), "paired", is_sound=is_whole and len(dtypes) == 1)]


def _kinds_by_content(files: Files) -> list[Files]:
    """Files that nothing in their paths tells apart, but which have no array's name in common."""
    opened = [file for file in files if file.signature and chief_of(file.signature)]
    kinds = [kind for kind in grouped(opened, lambda file: _outline(file.signature or ())).values() if len(kind) > 1]
    are_distinct = len(set().union(*map(_keys, kinds))) == sum(len(_keys(kind)) for kind in kinds)
    are_unlike = len(set(map(_form, kinds))) == len(kinds) and not any(map(_is_bare, kinds))
    are_fields = all(len(_keys(kind)) <= max(len(file.signature or ()) for file in kind) for kind in kinds)
    return kinds if are_distinct and are_unlike and are_fields else [files]


def _all(kind: Sequence[Files]) -> Files:
    return [file for members in kind for file in members]


def _signatures(files: Files) -> list[Signature]:
    return [file.signature for file in files if file.signature is not None]


def _keys(files: Files) -> set[str]:
    return {header.name for signature in _signatures(files) for header in signature if header.dtype != OTHER}


def _outline(signature: Signature) -> tuple[bool, bool, int]:
    """Whether the chief array is bare, whether it holds floats, and its rank."""
    chief = chief_of(signature)
    return (not chief.name, is_float(chief.dtype), len(chief.shape)) if chief else (False, False, -1)


def _usual_chief(files: Files) -> Header | None:
    signatures = _signatures(files)
    usual = commonest(map(_outline, signatures)) if signatures else None
    return next((chief_of(signature) for signature in signatures if _outline(signature) == usual), None)


def _form(files: Files) -> tuple[bool, int, int | None]:
    """Whether the chief arrays hold floats, their rank, and their number of channels."""
    usual = _usual_chief(files)
    if usual is None:
        return False, -1, None
    shapes = [chief.shape for signature in _signatures(files) if (chief := chief_of(signature))]
    held = [length for length in axes_of(shapes, counts_rows=usual.counts_rows).shape if length >= 0]
    return is_float(usual.dtype), len(usual.shape), held[0] if held else None


def _is_bare(files: Files) -> bool:
    signatures = _signatures(files)
    return bool(signatures) and is_most(sum(_outline(signature)[0] for signature in signatures), len(signatures))


def _holds_arrays(files: Files) -> bool:
    return _usual_chief(files) is not None


def _is_metadata(files: Files) -> bool:
    """Whether they are tables or pickles, in which producers also keep captions and indexes."""
    return all(file.extension.lower() in OFTEN_METADATA for file in files)


def _have_one_skeleton(some: Files, others: Files) -> bool:
    return not {file.skeleton for file in some}.isdisjoint(file.skeleton for file in others)
