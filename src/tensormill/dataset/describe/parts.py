"""Divides a folder's files into parts.

Files are two parts only if their paths mark them off from each other, and they hold other things or pair up by id.
Everything else is one part, in which a file that is unlike the rest is an error, however many of them there are.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tensormill.dataset.describe import classes, paths
from tensormill.dataset.describe.series import Series, field_keys, partner_shapes, vary_together
from tensormill.dataset.describe.survey import HASH, NUMBER, File, grouped, is_most, without_numbers

_FEW = 8
"""The most files that are ignored, and the most series that hold the same and yet are fields, not classes."""


class Ambiguity(NamedTuple):
    """Series that were taken for one part, and may as well be several."""

    examples: list[File]
    """One of each."""
    why: Literal["paired", "unlike", "lone", "large"]
    is_sound: bool = False
    """Whether the files are valid in both readings."""


@dataclass
class Division:
    parts: list[Series] = field(default_factory=list)
    lone: list[File] = field(default_factory=list)
    """The few files that stand apart and fit no part."""
    ambiguities: list[Ambiguity] = field(default_factory=list)


def divide(files: Sequence[File], *, apart: bool | None, has_keys: bool) -> Division:
    """`apart` says whether series that hold the same and pair up are separate parts. True settles other doubts too.

    Keys settle a doubt between files that have different keys.
    """
    everything = Series(files, field_keys(files))
    singles = [everything.of([file]) for file in files[: _FEW + 1]]
    if len(files) <= _FEW and len({file.skeleton for file in files}) == len(files) > 1:
        are_unlike = len({outline for single in singles for outline in single.outlines}) == len(files)
        if are_unlike or apart:  # As features.npy and labels.npy are.
            return Division(singles)
    lone = _standing_apart(files)
    division = Division()
    for part in _divided(everything.of(file for file in files if file not in lone), division.ambiguities, apart):
        kinds = _kinds_by_content(part)
        if len(kinds) > 1 and not (apart or has_keys):
            division.ambiguities.append(Ambiguity([kind.files[0] for kind in kinds], "unlike"))
            kinds = [part]
        division.parts += kinds
    _place_lone_files([everything.of([file]) for file in lone], division, has_keys)
    return division


def _traits(files: Sequence[File]) -> Iterator[tuple[Callable[[File], Hashable], bool]]:
    """The ways to cut files into series, each with whether it goes by folders."""
    for depth in (-1, *range(max(len(file.folders) for file in files) - 1)):
        yield (lambda file, at=depth: without_numbers("".join(file.folders[at:][:1]))), True  # type: ignore[misc]
    yield (lambda file: file.extension.lower()), False
    yield _last_word, False
    yield (lambda file: tuple(file.words[:1])), False
    yield _words, False


def _last_word(file: File) -> Hashable:
    return tuple(file.words[-1:])


def _words(file: File) -> Hashable:
    return tuple(file.words)


def _divided(whole: Series, ambiguities: list[Ambiguity], apart: bool | None) -> list[Series]:
    """Cut at the first trait of the paths that goes with a difference, and then cut each piece in the same way."""
    doubts: list[Ambiguity] = []
    for trait, by_folder in _traits(whole.files):
        groups = grouped(whole.files, trait).values()
        series = [whole.of(files) for files in groups if len(files) > 1]
        unmarked = [files[0] for files in groups if len(files) == 1]  # A trait of one file marks nothing off.
        if len(unmarked) > 1:
            series.append(whole.of(unmarked))
        pieces = _pieces(series, doubts, apart, by_folder) if len(series) > 1 else series
        if len(pieces) > 1:
            if len(unmarked) == 1:
                single = whole.of(unmarked)
                home = next((at for at, piece in enumerate(pieces) if piece.is_like(single)), 0)
                pieces[home] = Series.joined([pieces[home], single])
            return [part for piece in pieces for part in _divided(piece, ambiguities, apart)]
    ambiguities += doubts[:1]
    return [whole]


def _pieces(series: Sequence[Series], doubts: list[Ambiguity], apart: bool | None, by_folder: bool) -> list[Series]:
    """The series that are one part come back as one. The largest is first."""
    kinds: list[list[Series]] = []
    for candidate in sorted(series, key=lambda own: (not own.was_opened, -len(own))):
        kind = next((kind for kind in kinds if kind[0].is_like(candidate)), None)
        if kind is None:
            kinds.append([candidate])
        else:
            kind.append(candidate)
    kinds.sort(key=lambda kind: -sum(map(len, kind)))
    wholes = [Series.joined(kind) for kind in kinds]
    fields = [apart is not False and _pair_up(kind, by_folder) for kind in kinds]
    paired = paths.paired(
        [(kind[0] if own else whole).ids for kind, whole, own in zip(kinds, wholes, fields, strict=True)]
    )
    pieces: list[Series] = []
    for position, (kind, whole) in enumerate(zip(kinds, wholes, strict=True)):
        is_apart = position == 0 or position in paired or apart or _hold_other_things(wholes[0], whole)
        if not is_apart:
            is_odd_sibling = len(kinds[0]) > 1 and whole.files[0].skeleton == wholes[0].files[0].skeleton
            if whole.outlines != wholes[0].outlines and not is_odd_sibling:
                doubts.append(Ambiguity([wholes[0].files[0], whole.files[0]], "unlike"))
            pieces[0] = Series.joined([pieces[0], whole])
        elif fields[position] and (apart or (whole.is_bare and (position in paired or _are_fields(kind)))):
            pieces += kind
        else:
            pieces.append(whole)
            doubts += _doubt_of(kind) if fields[position] and whole.is_bare else []
    return pieces


def _hold_other_things(some: Series, others: Series) -> bool:
    """Whether neither could be the other, damaged or with a key renamed. Bare tensors of one format always could."""
    if some.is_metadata != others.is_metadata:
        return True
    if some.has_the_form_of(others):
        return False
    are_bare = some.is_bare and others.is_bare
    return not are_bare or {file.extension for file in some.files}.isdisjoint(file.extension for file in others.files)


def _pair_up(kind: Sequence[Series], by_folder: bool) -> bool:
    """Whether a few series that hold the same also have the same ids.

    Below a split, classes are usual, and often put their names in their files' names. So such folders must have equal
    names or related lengths. Words recur in titles by chance, so nearly all ids without a number must be shared.
    """
    if not 1 < len(kind) <= _FEW:
        return False
    if by_folder and all(classes.count_from_one_in_each_class(series.files) for series in kind):
        return vary_together(kind)
    if by_folder and len(paths.paired([paths.ids(series.files, whole_names=True) for series in kind])) == len(kind):
        return True
    ids = [set(series.ids) for series in kind]
    folders = [{tuple(file.folders) for file in series.files} for series in kind]
    if len(paths.paired([series.ids for series in kind])) < len(kind):
        return False
    if by_folder or not set.intersection(*folders):
        return vary_together(kind) or (by_folder and not kind[0].files[0].split)
    return NUMBER in kind[0].files[0].skeleton or is_most(len(set.intersection(*ids)), len(set.union(*ids)))


def _are_fields(kind: Sequence[Series]) -> bool:
    """Whether their lengths show it, and nearly all ids are in all of them."""
    ids = sorted((set(series.ids) for series in kind), key=len)
    return vary_together(kind) and is_most(len(set.intersection(*ids)), len(ids[-1]))


def _doubt_of(kind: Sequence[Series]) -> list[Ambiguity]:
    """Recordings of unrelated lengths, in unequal numbers, are those of speakers who each count from one."""
    is_whole = len({frozenset(series.ids) for series in kind}) == 1
    are_recordings = len({shape for shapes in partner_shapes(kind) for shape in shapes}) > 2
    if are_recordings and not is_whole and not vary_together(kind):
        return []
    dtypes = {chief.dtype for series in kind for chief in series.chiefs.values()}
    return [Ambiguity([series.files[0] for series in kind], "paired", is_sound=is_whole and len(dtypes) == 1)]


def _kinds_by_content(part: Series) -> list[Series]:
    """Files that are all named by hashes, but which have no array's name in common, and other forms."""
    if not all(HASH.search(file.stem) for file in part.files):
        return [part]
    by_key = grouped(part.chiefs, lambda file: frozenset(part.of([file]).chief_keys))
    kinds = [part.of(files) for files in by_key.values() if len(files) > 1]
    for at, kind in enumerate(kinds):
        if kind.is_bare or any(kind.is_like(other) or kind.has_the_form_of(other) for other in kinds[:at]):
            return [part]
    unopened = [file for file in part.files if file.signature is None]
    return [part.of(kind.files + unopened) for kind in kinds] if len(kinds) > 1 else [part]


def _standing_apart(files: Sequence[File]) -> dict[File, None]:
    """The few files that are named or placed unlike all the others, as `Mean.npy` is among numbered ones."""

    def style(file: File) -> Hashable:
        return file.extension.lower(), len(file.folders), NUMBER in file.skeleton

    lone: dict[File, None] = {}
    for trait, most in ((style, _FEW), (_last_word, 1), (_words, 1)):
        series = sorted(grouped((file for file in files if file not in lone), trait).values(), key=len)
        small = [members for members in series[:-1] if len(members) <= most]
        rare = [own[0] for members in small for own in grouped(members, _last_word).values() if len(own) == 1]
        if len(lone) + len(rare) <= _FEW and 2 * (len(lone) + len(rare)) < len(files):
            lone |= dict.fromkeys(rare)
    return lone


def _place_lone_files(singles: Sequence[Series], division: Division, has_keys: bool) -> None:
    """A lone file joins a part that it may be a file of. Otherwise it is ignored, unless it is most of the data."""
    parts = list(division.parts)
    bulk = sum(file.size for part in parts for file in part.files)
    for single in singles:
        [file] = single.files
        home = next((at for at, part in enumerate(parts) if _may_belong(single, part)), None)
        if home is not None:
            division.parts[home] = Series.joined([division.parts[home], single])
            skeletons = {member.skeleton for member in parts[home].files}
            is_numbered = len(skeletons) == 1 and NUMBER in skeletons.pop()
            if is_numbered and NUMBER not in file.skeleton and parts[home].is_bare and single.was_opened:
                division.ambiguities.append(Ambiguity([parts[home].files[0], file], "lone", is_sound=True))
        elif single.chiefs and file.size > bulk and not single.is_metadata:
            division.parts.append(single)
            if not has_keys and any(is_float for part in parts for is_float, _ in part.outlines):
                division.ambiguities.append(Ambiguity([parts[0].files[0], file], "large", is_sound=True))
        else:
            division.lone.append(file)


def _may_belong(single: Series, part: Series) -> bool:
    """Sound or not. In the part's own folder, another width is damage. A file that cannot be read may be any part's."""
    if not single.was_opened or not part.was_opened:
        return True
    [file] = single.files
    if not single.chiefs or single.is_metadata != part.is_metadata:
        return False
    if not part.is_bare and part.keys & single.keys - {""}:
        return True
    chief, shapes = single.chiefs[file], {chief.shape for chief in part.chiefs.values()}
    if chief.name or not part.is_bare:
        is_same_format = file.extension == part.files[0].extension
        return chief.shape in shapes or (is_same_format and part.is_bare and single.has_the_form_of(part))
    is_beside = any(member.folders == file.folders for member in part.files)
    return bool(single.outlines & part.outlines) if is_beside else single.has_the_form_of(part)
