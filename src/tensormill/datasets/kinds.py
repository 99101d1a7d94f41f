"""Sorts files into kinds, such as latents, text embeddings, labels and a producer's statistics.

A file that has lost a field, or has another dtype or width, must stay with its kind, so that it can be found. So
files are a kind apart only if their paths mark them off, or if they are both numerous and unlike the rest.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from tensormill.datasets import marks, signatures, words
from tensormill.datasets.axes import Lengths, is_rare
from tensormill.datasets.signatures import ANY, OTHER, Form, Signature
from tensormill.datasets.survey import commonest
from tensormill.files.container import BARE

Role = Literal["data", "labels", "summary"]
"""A summary is a producer's own index or statistics."""

_MOST_MARKS = 64


class Example(NamedTuple):
    path: str
    signature: Signature
    weight: int = 1
    """How many files it stands for."""


class Outline(NamedTuple):
    """A signature without its lengths."""

    names: frozenset[str]
    main: str | None
    dtype: str
    rank: int


@dataclass
class Kind:
    outline: Outline
    """That of most of its files."""
    globs: list[str] = field(default_factory=list)
    """What marks its files off. Without any, it takes files that no other kind's globs match."""
    role: Role = "data"
    name: str = ""
    doubt: str = ""
    """If its files may instead be faulty ones of another kind, a sentence that says so."""
    examples: list[Example] = field(default_factory=list, repr=False)

    @property
    def main(self) -> str | None:
        """The generic name of its main array."""
        return self.outline.main

    @property
    def weight(self) -> int:
        return sum(example.weight for example in self.examples)


class Sorted(NamedTuple):
    kind: Kind
    paths: list[str]
    fields: dict[str, Form]
    """The usual dtype and shape of each array, by its generic name."""


@lru_cache(maxsize=256)
def outline_of(signature: Signature) -> Outline:
    names = frozenset(signatures.generic(header.name) for header in signature)
    main = signatures.main_of(signature)
    if main is None:
        return Outline(names, None, OTHER, 0)
    return Outline(names, signatures.generic(main.name), main.dtype, len(main.shape))


def sort(files: Mapping[str, Signature]) -> list[Sorted]:
    """The kinds of some files, the main one first. Each is given by its path below the dataset's root."""
    sorter = Sorter(Example(path, signature) for path, signature in files.items())
    return [Sorted(kind, [example.path for example in kind.examples], _fields(kind.examples)) for kind in sorter.kinds]


class Sorter:
    """Learns the kinds from examples, and then gives that of any file."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self.kinds: list[Kind] = []
        """The main kind comes first."""
        self._marks, groups = _mark_off(list(examples))
        in_group = [_kinds_in(group, globs) for globs, group in groups]
        self.kinds = sorted((kind for found in in_group for kind in found), key=_precedence, reverse=True)
        position = {id(kind): at for at, kind in enumerate(self.kinds)}
        self._candidates = [[position[id(kind)] for kind in found] for found in in_group]
        self._known = {
            (group, outline_of(example.signature)): position[id(kind)]
            for group, found in enumerate(in_group)
            for kind in found
            for example in kind.examples
        }
        _name(self.kinds)
        for kind in self.kinds:
            if kind.role == "data" and not kind.doubt:
                kind.doubt = _doubt(kind, self.kinds)

    @property
    def needs_paths(self) -> bool:
        return bool(self._marks)

    def kind_of(self, path: str, signature: Signature) -> int:
        """A position in `kinds`."""
        group = next((group for mark, group in self._marks if marks.matches(path, mark)), -1)
        candidates, outline = self._candidates[group], outline_of(signature)
        if len(candidates) == 1:
            return candidates[0]
        known = self._known.get((group % len(self._candidates), outline))
        return max(candidates, key=lambda at: _likeness(outline, self.kinds[at].outline)) if known is None else known


_Look = tuple[Outline, tuple[int | None, ...]]
"""An outline, and the main array's channels."""


def _looks(examples: Sequence[Example]) -> list[_Look]:
    outlines = [outline_of(example.signature) for example in examples]
    shapes = [_main_shape(example.signature) for example in examples]
    lengths: dict[Outline, Lengths] = {}
    for outline, shape in zip(outlines, shapes, strict=True):
        lengths.setdefault(outline, Lengths(outline.rank)).add(shape)
    channels = {outline: found.channels().axes for outline, found in lengths.items()}

    def widths(outline: Outline, shape: signatures.Shape) -> tuple[int | None, ...]:
        if channels[outline] or outline.rank != 2:
            return tuple(shape[axis] for axis in channels[outline])
        # [T, D] beside [C, T]: neither axis is steady, but each kind's width recurs.
        often = max(3, lengths[outline].total // 10)
        return tuple(
            n if counts[n] >= often else None for n, counts in zip(shape, lengths[outline].counts, strict=True)
        )

    return [(outline, widths(outline, shape)) for outline, shape in zip(outlines, shapes, strict=True)]


def _main_shape(signature: Signature) -> signatures.Shape:
    main = signatures.main_of(signature)
    return main.shape if main else ()


def _mark_off(examples: list[Example]) -> tuple[list[tuple[str, int]], list[tuple[list[str], list[Example]]]]:
    """Each mark with the number of its group, in the order to try them, and the groups. The last has no marks."""
    left = list(zip(examples, _looks(examples), strict=True))
    order: list[tuple[str, int]] = []
    groups: list[tuple[list[str], list[Example]]] = []
    numbers: dict[tuple[_Look, Role], int] = {}
    while len(order) < _MOST_MARKS and (best := _best_mark(left)):
        mark, look = best
        taken = [example for example, _ in left if marks.matches(example.path, mark)]
        if len(taken) in (0, len(left)):
            break
        left = [(example, other) for example, other in left if not marks.matches(example.path, mark)]
        number = numbers.setdefault((look, _role_of(mark)), len(groups))
        if number == len(groups):
            groups.append(([], []))
        groups[number][0].append(mark)
        groups[number][1].extend(taken)
        order.append((mark, number))
    return order, [*groups, ([], [example for example, _ in left])]


def _best_mark(left: Sequence[tuple[Example, _Look]]) -> tuple[str, _Look] | None:
    """The mark that best sets files of one look apart from files that mostly have another."""
    everywhere = Counter[_Look]()
    for example, look in left:
        everywhere[look] += example.weight
    if len(everywhere) < 2:
        return None
    marked: dict[str, Counter[_Look]] = defaultdict(Counter)
    for example, look in left:
        for mark in marks.of(example.path):
            marked[mark][look] += example.weight
    ranked = []
    for mark, inside in marked.items():
        look, count = inside.most_common(1)[0]
        role, is_folder = _role_of(mark), mark.endswith("/")
        # A lone file is no kind, unless its name says that it is no sample.
        if role == "data" and (count < 2 or (not is_folder and 3 * count < everywhere[look])):
            continue
        outside = everywhere - inside
        if 3 * count < 2 * inside.total() or not outside or outside[look] == max(outside.values()):
            continue
        if role == "data" and max(outside.values()) < 2:
            continue
        misplaced = (inside.total() - count + outside[look]) / count
        is_role = words.names_a_role(marks.wording(mark))
        ranked.append(((role == "data", not is_role, misplaced, count, not is_folder), mark, look))
    return min(ranked, key=lambda each: each[0])[1:] if ranked else None


def _role_of(name: str) -> Role:
    wording = marks.wording(name)
    if words.names_a_summary(wording):
        return "summary"
    return "labels" if words.names_a_label(wording) else "data"


def _kinds_in(examples: Sequence[Example], globs: list[str]) -> list[Kind]:
    """The kinds among files that no mark tells apart."""
    by_outline: dict[Outline, list[Example]] = defaultdict(list)
    for example in examples:
        by_outline[outline_of(example.signature)].append(example)
    candidates = [Kind(outline, globs, examples=members) for outline, members in by_outline.items()]
    found: list[Kind] = []
    for candidate in sorted(candidates, key=lambda kind: (kind.weight, len(kind.outline.names)), reverse=True):
        related = [kind for kind in found if _belongs(candidate, kind)]
        if related:
            kind = max(related, key=lambda kind: _likeness(candidate.outline, kind.outline))
            if _outranks(candidate, kind):
                kind.outline = candidate.outline
            kind.examples += candidate.examples
        else:
            found.append(candidate)
    for kind in found:
        kind.role = _role_of_kind(kind)
    return found


def _belongs(ours: Kind, kind: Kind) -> bool:
    """Whether some files are odd ones of a kind that is at least as large."""
    mine, theirs = ours.outline, kind.outline
    same_sort = mine.rank == theirs.rank and signatures.is_float(mine.dtype) == signatures.is_float(theirs.dtype)
    if BARE in (mine.main, theirs.main) or mine.main == theirs.main:
        if same_sort:
            return True
    elif mine.names & theirs.names and (mine.names <= theirs.names or theirs.names <= mine.names):
        return True
    if not is_rare(ours.weight, ours.weight + kind.weight) or _role_of_kind(ours) == "summary":
        return False
    if (mine.names & theirs.names) - {BARE}:
        return True
    patterns = {marks.pattern(example.path) for example in kind.examples}
    return all(marks.pattern(example.path) in patterns for example in ours.examples)


def _outranks(ours: Kind, kind: Kind) -> bool:
    """A dict says more of a kind than a bare tensor does, and files with the data more than files that lost it."""
    if is_rare(ours.weight, ours.weight + kind.weight) and kind.main != BARE:
        return False
    if kind.main == BARE:
        return ours.main not in (None, BARE) and ours.outline.rank == kind.outline.rank
    return kind.outline.names < ours.outline.names and ours.main not in kind.outline.names


def _role_of_kind(kind: Kind) -> Role:
    if kind.globs and (role := _role_of(kind.globs[0])) != "data" and (role == "labels" or kind.weight <= 8):
        return role
    if kind.main is None:
        return "summary"
    if kind.weight <= 8 and all(words.names_a_summary(name) for name in kind.outline.names):
        return "summary"
    return "labels" if words.names_a_label(kind.main) else "data"


def _likeness(ours: Outline, theirs: Outline) -> tuple[float, bool, bool]:
    shared = len(ours.names & theirs.names) / max(1, len(ours.names | theirs.names))
    return shared, ours.rank == theirs.rank, ours.dtype == theirs.dtype


def _precedence(kind: Kind) -> tuple[int, ...]:
    """The main kind is data, of floats, and latents if there are any."""
    wordings = [kind.main or "", *map(marks.wording, kind.globs)]
    is_latent = any(map(words.names_a_latent, wordings))
    is_float = signatures.is_float(kind.outline.dtype)
    return kind.role == "data", is_float, kind.weight > 1, is_latent, kind.weight, kind.outline.rank


def _name(kinds: Sequence[Kind]) -> None:
    taken = Counter[str]()
    for kind in kinds:
        shared = [mark for mark in marks.of(kind.examples[0].path) if mark.endswith("/")]
        shared = [mark for mark in shared if all(marks.matches(example.path, mark) for example in kind.examples)]
        if len(kind.examples) == 1 and len(kinds) > 1:
            name = kind.examples[0].path.rpartition("/")[2]
        elif kind.main and not kind.main.isdigit():
            name = kind.main.strip("*_-")
        else:
            name = marks.wording(next(iter(kind.globs + shared[-1:]), "")).removesuffix("[0-9]*").strip("*/_-. ")
        name = name or "tensors"
        taken[name] += 1
        kind.name = name if taken[name] == 1 else f"{name} ({taken[name]})"


def _doubt(kind: Kind, kinds: Sequence[Kind]) -> str:
    """Why a kind may be no kind, but a fault in some files of a larger one."""
    if any(words.names_a_role(marks.wording(mark)) for mark in kind.globs):
        return ""
    mine = kind.outline
    for other in kinds:
        theirs = other.outline
        is_larger = (other.weight, kinds.index(kind)) > (kind.weight, kinds.index(other))
        if other.role != "data" or not is_larger or other.weight < 2:
            continue
        is_few = is_rare(kind.weight, kind.weight + other.weight)
        has_own_role = any(words.names_a_role(marks.wording(mark)) for mark in other.globs)
        looks_alike = mine.main == theirs.main and not mine.names > theirs.names
        is_marked = bool(kind.globs or other.globs)
        if is_marked and (has_own_role or mine.rank != theirs.rank) and not is_few:
            continue
        if looks_alike or (is_few and not kind.globs and mine.main != theirs.main and not has_own_role):
            return f"it {_described(kind)}, but {other.weight:,} other files each {_described(other, 'hold')}."
    return ""


def _described(kind: Kind, verb: str = "holds") -> str:
    forms = [
        f"{f'{name!r} as ' if name else ''}{form.dtype} {signatures.shown(form.shape)}"
        for name, form in _fields(kind.examples).items()
    ]
    return f"{verb} {', '.join(forms[:6]) or 'no array'}{', ...' if len(forms) > 6 else ''}"


def _fields(examples: Sequence[Example]) -> dict[str, Form]:
    by_name = defaultdict(list)
    for example in examples:
        for header in example.signature:
            if header.dtype != OTHER:
                by_name[signatures.generic(header.name)].append(header)
    found = {}
    for name, headers in by_name.items():
        rank = commonest(len(header.shape) for header in headers)
        axes = zip(*(header.shape for header in headers if len(header.shape) == rank), strict=True)
        shape = tuple(lengths[0] if len(set(lengths)) == 1 else ANY for lengths in axes)
        found[name] = Form(commonest(header.dtype for header in headers), shape)
    return found
