"""What is constant in the paths of a series of files, and what is left: each file's id. From that, its templates."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence

from tensormill.dataset import templates
from tensormill.dataset.describe.survey import SPLIT, File, grouped

Mark = tuple[bool, str]
"""Whether it is in a folder's name, and a word, a run of letters and digits, or a folder's whole name."""

_ID = "\1"
_RUN = re.compile(r"[^\W_]+")
_NUMBERED = re.compile(r"([^\W\d_]+)(\d+)")
_CLASS = "\2"
_PUNCTUATION = rf"(?:[^\w{SPLIT}{_ID}{_CLASS}/]|_)"
_IDS = re.compile(rf"(?:(?<![^/]){_PUNCTUATION}+)?{_ID}(?:(?:{_PUNCTUATION}|/)*{_ID})*(?:{_PUNCTUATION}+(?![^/]))?")
"""Pieces of an id, with the punctuation between them and that at either end of a name."""


def _marks_in(file: File) -> Iterator[Mark]:
    for is_folder, name in [*((True, folder) for folder in file.folders), (False, templates.without_size(file.stem))]:
        if is_folder and SPLIT not in name:
            yield True, name
        for run in _RUN.findall(name):
            if not run.isdigit():
                yield is_folder, run
            if numbered := _NUMBERED.fullmatch(run):
                yield is_folder, numbered[1]


def common_marks(files: Sequence[File]) -> set[Mark]:
    marks = set(_marks_in(files[0]))
    for file in [files[-1], *files]:
        if marks:
            marks.intersection_update(_marks_in(file))
    return marks


def ids(files: Sequence[File], *, whole_names: bool = False) -> list[Hashable]:
    """What is left of each path without all that the files have in common."""
    marks = {mark for mark in common_marks(files) if mark[0] or not whole_names}
    found: list[Hashable] = []
    for file in files:
        rest: list[str] = []
        _with_ids(file, marks, rest, stem=templates.without_size(file.stem))
        found.append((file.split, *rest))
    return found


def paired(series: Sequence[Collection[Hashable]]) -> set[int]:
    """The positions of the series that share half of their ids with another, or hold half of another's."""
    return {position for group in paired_groups(series) for position in group}


def paired_groups(series: Sequence[Collection[Hashable]]) -> list[set[int]]:
    """Those positions, in groups that have no partner in another group."""
    distinct = [set(file_ids) for file_ids in series]
    owners: dict[Hashable, int] = {}
    shared = Counter[tuple[int, int]]()
    for position, file_ids in enumerate(distinct):
        if 4 * len(file_ids) < len(series[position]):
            continue  # Ids that recur so often name no sample.
        for file_id in file_ids:
            if owners.setdefault(file_id, position) != position:
                shared[owners[file_id], position] += 1
    groups: list[set[int]] = []
    for pair, count in shared.items():
        if 2 * count >= min(len(distinct[at]) for at in pair):
            touched = [group for group in groups if not group.isdisjoint(pair)]
            groups = [group for group in groups if group.isdisjoint(pair)] + [set(pair).union(*touched)]
    return groups


def distinctive_marks(parts: Sequence[Sequence[File]]) -> list[set[Mark]]:
    """For each part, the marks of all its files that another part lacks. One that some files have is part of an id."""
    own = [common_marks(files) for files in parts]
    everywhere, in_ids = set.intersection(*own), set[Mark]()
    wanted = set().union(*own)
    for files, marks in zip(parts, own, strict=True):
        counts = Counter(mark for file in files for mark in set(_marks_in(file)) if mark in wanted)
        in_ids |= {mark for mark, count in counts.items() if mark not in marks and count > 1 + len(files) // 100}
    return [marks - everywhere - in_ids for marks in own]


def names_of(parts: Sequence[Sequence[File]], marks: Sequence[Collection[Mark]]) -> list[str]:
    """Each part's name: the folder that it has to itself, or else the words that mark its files."""
    folders = [
        next((folder for folder in reversed(files[0].folders) if (True, folder) in own), "")
        for files, own in zip(parts, marks, strict=True)
    ]
    counts, names = Counter(folders), []
    for (file, *_), own, folder in zip(parts, marks, folders, strict=True):
        words = _marking_words(file.stem, False, own) if not folder or counts[folder] > 1 else []
        name = "_".join([folder, *words] if folder else words)
        names.append(name or "_".join(_marking_words("/".join(file.folders), True, own)))
    return names


def _marking_words(name: str, is_folder: bool, marks: Collection[Mark]) -> list[str]:
    runs = [run if (is_folder, run) in marks else run.rstrip("0123456789") for run in _RUN.findall(name)]
    return [run for run in runs if (is_folder, run) in marks]


def templates_of(files: Sequence[File], marks: Collection[Mark], *, has_classes: bool) -> tuple[str, ...]:
    """The commonest first, and others only for the files that it does not match."""
    by_template = grouped(files, lambda file: _template(file, marks, has_classes))
    chosen: list[str] = []
    for template in sorted(by_template, key=lambda template: -len(by_template[template])):
        path = by_template[template][0].path
        says_more = any(piece in template and piece not in "".join(chosen) for piece in ("{split}", "{class}"))
        if says_more or not any(templates.matches(earlier, path) for earlier in chosen):
            chosen.append(template)
    return tuple(chosen)


def class_position(file: File) -> int:
    """Where a class's folder would be among the file's folders: below the split's, or else at the top."""
    return next((at + 1 for at, folder in enumerate(file.folders) if SPLIT in folder), 0)


def _template(file: File, marks: Collection[Mark], has_classes: bool) -> str:
    names = _with_ids(file, marks, []).split("/")
    for at, name in enumerate(names[:-1]):
        if name.startswith(SPLIT) and not any(map(str.isalnum, name)):
            names[at] = SPLIT  # All of `train-clean-100` is the split's name.
    if has_classes and class_position(file) < len(file.folders):
        names[class_position(file)] = _CLASS
    text = templates.escape(_IDS.sub(_ID, "/".join(names)) + file.extension)
    return text.replace(_ID, "{id}").replace(SPLIT, "{split}").replace(_CLASS, "{class}")


def _with_ids(file: File, marks: Collection[Mark], rest: list[str], stem: str | None = None) -> str:
    """The generic path without its extension, with _ID for each piece that is no mark. Those are added to `rest`."""

    def spelled(name: str, is_folder: bool) -> str:
        if is_folder and (True, name) in marks:
            return name

        def run(found: re.Match[str]) -> str:
            if (is_folder, found[0]) in marks:
                return found[0]
            numbered = _NUMBERED.fullmatch(found[0])
            word = numbered[1] if numbered and (is_folder, numbered[1]) in marks else ""
            rest.append(found[0].removeprefix(word))
            return word + _ID

        return _RUN.sub(run, name) if _RUN.search(name) or SPLIT in name else _ID

    folders = [spelled(folder, True) for folder in file.folders]
    return "/".join([*folders, spelled(file.stem if stem is None else stem, False)])
