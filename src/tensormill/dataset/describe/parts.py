"""Divides a folder's files into parts.

Files are two parts only if their paths mark them off from each other, and they hold other things or pair up by id.
Everything else is one part, in which a file that is unlike the rest is an error, however many of them there are.
"""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from tensormill.dataset.describe import classes, doubts, paths
from tensormill.dataset.describe.doubts import Doubt
from tensormill.dataset.describe.fields import squeezed
from tensormill.dataset.describe.series import Series, are_recordings, field_keys, vary_together
from tensormill.dataset.describe.survey import HASH, NUMBER, File, grouped, is_most, without_numbers
from tensormill.formats.container import BARE

_FEW = 8
"""The most files that are ignored, and the most series that hold the same and yet may be fields by their names."""
_MANY = 64
"""The most series that hold the same and yet may be fields by their lengths."""
_COUNTER = re.compile(r"(?<![^\W_])[0-9]+(?![^\W_])")
_NUMBERED_WORD = re.compile(r"[^\W\d_]+[0-9]+$")


@dataclass
class Division:
    parts: list[Series] = field(default_factory=list)
    lone: list[File] = field(default_factory=list)
    """The few files that stand apart and fit no part."""
    doubts: list[Doubt] = field(default_factory=list)


def divide(files: Sequence[File], *, apart: bool | None, has_keys: bool) -> Division:
    """`apart` says whether series that hold the same and pair up are separate parts. True settles other doubts too.

    Keys settle a doubt between files that have different keys.
    """
    everything = Series(files, field_keys(files))
    if _are_one_sample(everything, apart):
        return Division([everything.of([file]) for file in files])
    lone = _standing_apart(everything)
    division = Division()
    for part in _divided(everything.of(file for file in files if file not in lone), division.doubts, apart):
        if kinds := _kinds_by_content(part):
            is_settled, doubt = apart or has_keys, doubts.unlike([kind.files[0] for kind in kinds])
        elif kinds := _numbered_twins(part):
            is_settled, doubt = (
                bool(apart),
                doubts.paired([kind.files[0] for kind in kinds], doubts.FIGURES_AND_SAMPLES),
            )
        if kinds and not is_settled:
            division.doubts.append(doubt)
        division.parts += kinds if kinds and is_settled else [part]
    division.parts = _told_apart_by_paths(division.parts)
    _place_lone_files([everything.of([file]) for file in lone], division, has_keys)
    return division


def _told_apart_by_paths(parts: list[Series]) -> list[Series]:
    """Bare tensors whose paths have the same templates are one part. Their ids paired up by chance."""
    if sum(part.is_bare for part in parts) < 2:
        return parts
    marks = paths.distinctive_marks([part.files for part in parts])

    def mark(at: int) -> Hashable:
        return paths.templates_of(parts[at].files, marks[at], has_classes=False) if parts[at].is_bare else at

    return [Series.joined([parts[at] for at in same]) for same in grouped(range(len(parts)), mark).values()]


def _are_one_sample(everything: Series, apart: bool | None) -> bool:
    """Whether a few files are each a part, as `features.npy` and `labels.npy` are, or `z/7.npy` and `text/7.npy`."""
    files = everything.files
    if not 1 < len(files) <= _FEW:
        return False
    has_one_id = len({file.stem for file in files}) == 1
    marks = {without_numbers(file.generic) if has_one_id else file.skeleton for file in files}
    singles = [everything.of([file]) for file in files]
    hold_many = all(len(file.signature or ()) > _FEW for file in files)  # Then each shows a width of its own.
    forms = {(outline, hold_many and single.width) for single in singles for outline in single.outlines}
    return len(marks) == len(files) and (len(forms) == len(files) or bool(apart))


def _traits(files: Sequence[File]) -> Iterator[tuple[Callable[[File], Hashable], bool]]:
    """The ways to cut files into series, each with whether it goes by folders."""
    if _are_folders_of_samples(files):
        yield _own_name, False
    for depth in (-1, *range(max(len(file.folders) for file in files) - 1)):
        yield partial(_folder_at, depth), True
    yield (lambda file: file.extension.lower()), False
    yield _last_word, False
    yield (lambda file: tuple(file.words[:1])), False
    yield _words, False


def _are_folders_of_samples(files: Sequence[File]) -> bool:
    """Whether a few names recur in more folders, as `color.npy` and `segment20.npy` do in each scene's."""
    names, folders = set(map(_own_name, files)), {tuple(file.folders) for file in files}
    if len(names) > min(_MANY, len(folders)) or any(map(_COUNTER.search, names)):
        return False
    return len(set(map(without_numbers, names))) > 1 and is_most(len(files), len(names) * len(folders))


def _own_name(file: File) -> str:
    """Without its folder's, which some files repeat."""
    return file.stem.removeprefix("".join(file.folders[-1:]))


def _folder_at(depth: int, file: File) -> Hashable:
    return without_numbers("".join(file.folders[depth:][:1]))


def _last_word(file: File) -> Hashable:
    return tuple(file.words[-1:])


def _words(file: File) -> Hashable:
    return tuple(file.words)


def _divided(whole: Series, questions: list[Doubt], apart: bool | None) -> list[Series]:
    """Cut at the first trait of the paths that goes with a difference, and then cut each piece in the same way."""
    if_uncut: list[Doubt] = []
    for trait, by_folder in _traits(whole.files):
        groups = grouped(whole.files, trait).values()
        series = [whole.of(files) for files in groups if len(files) > 1]
        unmarked = [files[0] for files in groups if len(files) == 1]  # A trait of one file marks nothing off.
        if len(unmarked) > 1:
            series.append(whole.of(unmarked))
        pieces = _pieces(series, if_uncut, apart, by_folder) if len(series) > 1 else series
        if len(pieces) > 1:
            if len(unmarked) == 1:
                single = whole.of(unmarked)
                home = next((at for at, piece in enumerate(pieces) if piece.is_like(single)), 0)
                pieces[home] = Series.joined([pieces[home], single])
            return [part for piece in pieces for part in _divided(piece, questions, apart)]
    questions += if_uncut[:1]
    return [whole]


def _kinds(series: Sequence[Series]) -> list[list[Series]]:
    """The series that hold the same, together. The kind with most files is first."""
    kinds: list[list[Series]] = []
    for candidate in sorted(series, key=lambda own: (not own.was_opened, -len(own))):
        kind = next((kind for kind in kinds if kind[0].is_like(candidate)), None)
        if kind is None:
            kinds.append([candidate])
        else:
            kind.append(candidate)
    return sorted(kinds, key=lambda kind: -sum(map(len, kind)))


def _pieces(series: Sequence[Series], questions: list[Doubt], apart: bool | None, by_folder: bool) -> list[Series]:
    """The series that are one part come back as one. The largest is first."""
    kinds = _kinds(series)
    wholes = [Series.joined(kind) for kind in kinds]
    may_be_fields = [apart is not False and _pair_up(kind, by_folder, apart) for kind in kinds]
    paired = paths.paired([(kind[0] if may_be_fields[at] else wholes[at]).ids for at, kind in enumerate(kinds)])
    if by_folder and may_be_fields[0] and not apart and _may_be_damaged_classes(kinds[0], wholes):
        questions.append(doubts.paired([own.files[0] for own in series], doubts.EVERYTHING))
        return [Series.joined(wholes)]
    pieces: list[Series] = []
    for position, (kind, whole) in enumerate(zip(kinds, wholes, strict=True)):
        is_odd_sibling = len(kinds[0]) > 1 and whole.files[0].skeleton == wholes[0].files[0].skeleton
        is_odd_class = is_odd_sibling and by_folder and bool(whole.files[0].split) and not whole.is_metadata
        is_other_data = _hold_other_things(wholes[0], whole) and not is_odd_class
        if not (position == 0 or position in paired or apart or is_other_data):
            if whole.outlines != wholes[0].outlines and not is_odd_sibling:
                questions.append(doubts.unlike([wholes[0].files[0], whole.files[0]]))
            pieces[0] = Series.joined([pieces[0], whole])
        elif not may_be_fields[position]:
            pieces.append(whole)
        elif apart or (whole.is_bare and (position in paired or _are_fields(kind))):
            pieces += kind
        else:
            pieces.append(whole)
            questions += _doubts_of_twins(kind, by_folder)
    return pieces


def _may_be_damaged_classes(twins: Sequence[Series], kinds: Sequence[Series]) -> bool:
    """Whether alike folders below a split have a sibling that differs only in width, as a damaged class would."""
    are_alike = all(kind.is_bare and kind.outlines == kinds[0].outlines for kind in kinds)
    return len(kinds) == 2 and are_alike and bool(twins[0].files[0].split) and not _are_fields(twins)


def _hold_other_things(some: Series, others: Series) -> bool:
    """Whether neither could be the other, damaged or with a key renamed. Bare tensors of one format always could."""
    if some.is_metadata != others.is_metadata:
        return True
    if some.has_the_form_of(others):
        return False
    are_bare = some.is_bare and others.is_bare
    return not are_bare or {file.extension for file in some.files}.isdisjoint(file.extension for file in others.files)


def _pair_up(kind: Sequence[Series], by_folder: bool, apart: bool | None) -> bool:
    """Whether a few series that hold the same also have the same ids.

    Below a split, classes are usual, and often put their names in their files' names. So such folders must have equal
    names or related lengths. Words recur in titles by chance, so nearly all ids without a number must be shared.
    """
    if not 1 < len(kind) <= _MANY or _differ_by_a_letter(kind):
        return False
    if len(kind) > 2 * len(kind[0]) and (are_recordings(kind) or not by_folder) and not vary_together(kind):
        return False  # So many short series are more likely the samples.
    if len(kind) > _FEW:
        return are_recordings(kind) and _are_fields(kind)
    if by_folder and not apart and all(classes.count_from_one_in_each_class(series.files) for series in kind):
        return vary_together(kind)
    if by_folder and len(paths.paired([paths.ids(series.files, whole_names=True) for series in kind])) == len(kind):
        return True
    ids = [set(series.ids) for series in kind]
    folders = [{tuple(file.folders) for file in series.files} for series in kind]
    if len(paths.paired([series.ids for series in kind])) < len(kind):
        return False
    if by_folder or not set.intersection(*folders):
        return vary_together(kind) or (by_folder and not kind[0].files[0].split and not are_recordings(kind))
    return NUMBER in kind[0].files[0].skeleton or is_most(len(set.intersection(*ids)), len(set.union(*ids)))


def _differ_by_a_letter(kind: Sequence[Series]) -> bool:
    """Whether some names are numbers, and the others have a letter before them. It is then part of the id: `M0017`."""
    skeletons = {file.skeleton for series in kind for file in series.files}
    return len(skeletons) > 1 and NUMBER in skeletons and all(skeleton[1:] in ("", NUMBER) for skeleton in skeletons)


def _are_fields(kind: Sequence[Series]) -> bool:
    """Whether their lengths show it, and nearly all ids are in all of them."""
    ids = sorted((set(series.ids) for series in kind), key=len)
    return vary_together(kind) and is_most(len(set.intersection(*ids)), len(ids[-1]))


def _doubts_of_twins(kind: Sequence[Series], by_folder: bool) -> list[Doubt]:
    """Recordings of unrelated lengths, in unequal numbers, are those of speakers who each count from one.

    Arrays of one name are one field, unless all their files pair up, and not as those of class folders do.
    """
    is_whole = len({frozenset(series.ids) for series in kind}) == 1
    if are_recordings(kind) and not is_whole and not vary_together(kind):
        return []
    if not kind[0].is_bare and not (is_whole and (vary_together(kind) or not by_folder)):
        return []
    dtypes = {chief.dtype for series in kind for chief in series.chiefs.values()}
    is_sound = is_whole and len(dtypes) == 1
    changes = doubts.FIGURES_AND_SAMPLES if is_sound else doubts.EVERYTHING
    return [doubts.paired([series.files[0] for series in kind], changes)]


def _numbered_twins(part: Series) -> list[Series]:
    """Series such as `layer6/` and `layer12/`, or `cam0` and `cam1`, with the same recordings. Else there are none."""
    if any(rank > 2 for _, rank in part.outlines):
        return []  # The clips of one video have one size too.
    traits: list[Callable[[File], str]] = [
        lambda file: "".join(file.folders[-1:]),
        lambda file: "".join(_NUMBERED_WORD.findall(file.stem)),
    ]
    for trait in traits:
        groups = grouped(part.files, trait)
        if 1 < len(groups) <= _MANY and len(set(map(without_numbers, groups))) == 1:
            kind = [part.of(files) for files in groups.values()]
            if are_recordings(kind) and _are_fields(kind):
                return kind
    return []


def _kinds_by_content(part: Series) -> list[Series]:
    """Files that are all named by hashes, but have no array's name in common, and other forms. Else there are none."""
    if not all(HASH.search(file.stem) for file in part.files):
        return []
    by_key = grouped(part.chiefs, lambda file: frozenset(part.of([file]).chief_keys))
    kinds = [part.of(files) for files in by_key.values() if len(files) > 1]
    for at, kind in enumerate(kinds):
        if kind.is_bare or any(kind.is_like(other) or kind.has_the_form_of(other) for other in kinds[:at]):
            return []
    unopened = [file for file in part.files if file.signature is None]
    return [part.of(kind.files + unopened) for kind in kinds] if len(kinds) > 1 else []


def _style(file: File) -> Hashable:
    return file.extension.lower(), len(file.folders), NUMBER in file.skeleton


def _standing_apart(everything: Series) -> dict[File, None]:
    """The few files that are named or placed unlike all the others, as `Mean.npy` is among numbered ones.

    Each split may have its own. Several that hold alike matrices are a series, whatever their names.
    """
    files = everything.files
    lone: dict[File, None] = {}
    for trait, most in ((_style, _FEW), (_last_word, 1), (_words, 1)):
        series = sorted(grouped((file for file in files if file not in lone), trait).values(), key=len)
        rare: list[File] = []
        for members in series[:-1]:
            if len(members) <= most:
                namesakes = grouped(members, _last_word).values()
                rare += [file for same in namesakes if len({file.generic for file in same}) == 1 for file in same]
        if len(lone) + len(rare) <= _FEW and 2 * (len(lone) + len(rare)) < len(files):
            lone |= dict.fromkeys(rare)
    neighbours = grouped(lone, lambda file: (*file.folders, file.extension)).values()
    return {file: None for few in neighbours if not _are_a_series(everything.of(few)) for file in few}


def _are_a_series(few: Series) -> bool:
    shapes = {file.generic: squeezed(chief.shape) for file, chief in few.chiefs.items()}.values()
    is_one_kind = len(few.chief_keys) == 1 and len({shape[1:] for shape in shapes}) == 1
    return len(shapes) > 2 and is_one_kind and all(len(shape) > 1 for shape in shapes)


def _place_lone_files(singles: Sequence[Series], division: Division, has_keys: bool) -> None:
    """A lone file joins a part that it may be a file of. Otherwise it is ignored, unless it is most of the data."""
    parts = list(division.parts)
    bulk = sum(file.size for part in parts for file in part.files)
    for single in singles:
        [file] = single.files
        is_bare = any(chief.name == BARE for chief in single.chiefs.values())
        homes = [at for at, part in enumerate(parts) if _may_belong(single, part)]
        homes += [at for at, part in enumerate(parts) if is_bare and _is_placed_as_a_sample(file, part)]
        if homes:
            home = parts[homes[0]]
            division.parts[homes[0]] = Series.joined([division.parts[homes[0]], single])
            if home.is_bare and single.was_opened and _is_named_as_no_sample(file, home):
                division.doubts.append(doubts.lone_sample(file, home.files[0]))
        elif single.chiefs and file.size > bulk and not single.is_metadata:
            division.parts.append(single)
            if not has_keys and any(is_float for part in parts for is_float, _ in part.outlines):
                division.doubts.append(doubts.large_file(file))
        else:
            division.lone.append(file)


def _is_named_as_no_sample(file: File, part: Series) -> bool:
    """Whether it does not follow the numbering that they all follow, or has no number and lies above them all."""
    if NUMBER in file.skeleton:
        return _is_numbered(part) and not _follows_the_numbering(file, part)
    return _is_numbered(part) or all(len(member.folders) > len(file.folders) for member in part.files)


def _is_numbered(part: Series) -> bool:
    return all(NUMBER in member.skeleton for member in part.files)


def _follows_the_numbering(file: File, part: Series) -> bool:
    """As `8_retry` does among numbers, and `eve_3` among `ann_1` and `bob_2`, but not `kmeans_500` among numbers."""
    skeletons = {member.skeleton for member in part.files if NUMBER in member.skeleton}
    if HASH.search(file.stem):
        return file.skeleton in skeletons
    if len(skeletons) > 1:
        return _COUNTER.search(file.stem) is not None
    return file.skeleton.startswith(tuple(skeletons))


def _is_placed_as_a_sample(file: File, part: Series) -> bool:
    """Whether it lies among the part's files and is numbered as they are, or is alone in one more class folder."""
    folders = {tuple(member.folders) for member in part.files if member.extension == file.extension}
    own = tuple(file.folders)
    if any(folder == own[: len(folder)] for folder in folders) and _follows_the_numbering(file, part):
        return True
    siblings = {folder for folder in folders if folder[:-1] == own[:-1]}
    return bool(file.split) and len(own) > 1 and len(siblings) > 1 and own not in siblings


def _may_belong(single: Series, part: Series) -> bool:
    """Sound or not. In the part's own folder, another width is damage. A file that cannot be read may be any part's."""
    if not single.was_opened or not part.was_opened:
        return True
    [file] = single.files
    if not single.chiefs or single.is_metadata != part.is_metadata:
        return False
    if not part.is_bare and part.keys & single.keys - {BARE}:
        is_above = all(len(member.folders) > len(file.folders) for member in part.files)
        return not is_above or bool(single.outlines & part.outlines)
    chief, shapes = single.chiefs[file], {chief.shape for chief in part.chiefs.values()}
    if chief.name or not part.is_bare:
        is_same_format = file.extension == part.files[0].extension
        return chief.shape in shapes or (is_same_format and part.is_bare and single.has_the_form_of(part))
    if not any(member.folders == file.folders for member in part.files):
        return single.has_the_form_of(part)
    return bool(single.outlines & part.outlines) or squeezed(chief.shape) in map(squeezed, shapes)
