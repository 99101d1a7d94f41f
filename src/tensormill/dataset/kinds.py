"""Sorts files into kinds, such as latents, text embeddings, labels and a producer's statistics.

A file that has lost a field, or has another dtype or width, must stay with its kind, so that it can be found. So
files are a kind apart only if their paths mark them off, or if they are both numerous and unlike the rest.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tensormill.dataset import marking, marks, signatures, words
from tensormill.dataset.axes import is_rare
from tensormill.dataset.marking import Example
from tensormill.dataset.marks import Role
from tensormill.dataset.signatures import ANY, OTHER, Form, Outline, Signature, outline_of
from tensormill.dataset.survey import commonest
from tensormill.formats.container import BARE
from tensormill.formats.opening import OFTEN_METADATA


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
    traits: list[str] = field(default_factory=list)
    """The marks that its files have and others lack, whether or not they were needed as globs."""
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


def sort(files: Mapping[str, Signature]) -> list[Sorted]:
    """The kinds of some files, the main one first. Each is given by its path below the dataset's root."""
    sorter = Sorter(Example(path, signature) for path, signature in files.items())
    return [Sorted(kind, [example.path for example in kind.examples], _fields(kind.examples)) for kind in sorter.kinds]


class Sorter:
    """Learns the kinds from examples, and then gives that of any file."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self._marks, groups = marking.mark_off(list(examples))
        in_group = [_kinds_in(group, globs) for globs, group in groups]
        every = [kind for found in in_group for kind in found]
        _find_traits(every)
        for kind in every:
            kind.role = _role_of(kind)
        self.kinds = sorted(every, key=_precedence, reverse=True)
        """The main kind comes first."""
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
    return found


def _find_traits(kinds: Sequence[Kind]) -> None:
    usual = []
    for kind in kinds:
        counts = Counter(mark for example in kind.examples for mark in marks.of(example.path))
        usual.append([mark for mark, count in counts.items() if 2 * count > len(kind.examples)])
    owners = Counter(mark for found in usual for mark in found)
    for kind, found in zip(kinds, usual, strict=True):
        own = [mark for mark in found if owners[mark] == 1] if len(kinds) > 1 else []
        kind.traits = list(dict.fromkeys(kind.globs + own))


def _belongs(ours: Kind, kind: Kind) -> bool:
    """Whether some files are odd ones of a kind that is at least as large."""
    mine, theirs = ours.outline, kind.outline
    same_sort = mine.rank == theirs.rank and signatures.is_float(mine.dtype) == signatures.is_float(theirs.dtype)
    if mine.main == theirs.main:
        is_alike = same_sort
    elif BARE in (mine.main, theirs.main):
        is_alike = same_sort and _hold_the_same(ours, kind)
    else:
        is_alike = bool(mine.names) and (mine.names <= theirs.names or theirs.names <= mine.names)
    if is_alike:
        return True
    if not is_rare(ours.weight, ours.weight + kind.weight) or _role_of(ours) == "summary":
        return False
    if (mine.names & theirs.names) - {BARE}:
        return True
    patterns = {marks.pattern(example.path) for example in kind.examples}
    return all(marks.pattern(example.path) in patterns for example in ours.examples)


def _hold_the_same(first: Kind, second: Kind) -> bool:
    """Whether a bare tensor is what the other files hold in a dict."""
    if any(words.names_a_latent(kind.main or "") for kind in (first, second)):
        return True
    ours, theirs = (signatures.main_shape(kind.examples[0].signature) for kind in (first, second))
    if len(ours) < 2:
        return ours == theirs
    return ours[1:] == theirs[1:] or (len(ours) > 2 and ours[0] == theirs[0] > 1)


def _outranks(ours: Kind, kind: Kind) -> bool:
    """A dict says more of a kind than a bare tensor does, and files with the data more than files that lost it."""
    if is_rare(ours.weight, ours.weight + kind.weight) and kind.main != BARE:
        return False
    if kind.main == BARE:
        return ours.main not in (None, BARE) and ours.outline.rank == kind.outline.rank
    return kind.outline.names < ours.outline.names and ours.main not in kind.outline.names


def _role_of(kind: Kind) -> Role:
    roles = set(map(marks.role_of, kind.traits))
    if "summary" in roles and kind.weight <= 8 * max(1, len(kind.globs)) and not _is_series(kind):
        return "summary"
    is_picture = signatures.is_float(kind.outline.dtype) and kind.outline.rank > 2  # As in a folder `target/`.
    if "labels" in roles and (not is_picture or any("mask" in mark.lower() for mark in kind.traits)):
        return "labels"
    if kind.main is None:
        return "summary" if all(each.path.lower().endswith(OFTEN_METADATA) for each in kind.examples) else "data"
    if kind.weight <= 2 and all(words.names_a_summary(name) for name in kind.outline.names):
        return "summary"
    return "labels" if words.names_a_label(kind.main) else "data"


def _is_series(kind: Kind) -> bool:
    """Numbered files are samples, whatever their names say."""
    return 2 * len({marks.pattern(example.path) for example in kind.examples}) < len(kind.examples)


def _likeness(ours: Outline, theirs: Outline) -> tuple[float, bool, bool]:
    shared = len(ours.names & theirs.names) / max(1, len(ours.names | theirs.names))
    return shared, ours.rank == theirs.rank, ours.dtype == theirs.dtype


def _precedence(kind: Kind) -> tuple[int, ...]:
    """The main kind is data, of floats, and latents if there are any."""
    wordings = [kind.main or "", *map(marks.wording, kind.traits)]
    is_latent = any(map(words.names_a_latent, wordings))
    is_float = signatures.is_float(kind.outline.dtype)
    return kind.role == "data", is_float, kind.weight > 1, is_latent, kind.weight, kind.outline.rank


def _name(kinds: Sequence[Kind]) -> None:
    taken = Counter[str]()
    for kind in kinds:
        if len(kind.examples) == 1 and len(kinds) > 1:
            name = kind.examples[0].path.rpartition("/")[2]
        elif kind.main and not kind.main.isdigit():
            name = kind.main.strip("*/_-")
        else:
            name = marks.wording(next(iter(kind.traits), "")).removesuffix("[0-9]*").strip("*/_-. ")
        name = name or "tensors"
        taken[name] += 1
        kind.name = name if taken[name] == 1 else f"{name} ({taken[name]})"


def _doubt(kind: Kind, kinds: Sequence[Kind]) -> str:
    """Why a kind may be no kind, but a fault in some files of a larger one."""
    if any(words.names_a_role(marks.wording(mark)) for mark in kind.traits):
        return ""
    mine = kind.outline
    position = next(at for at, other in enumerate(kinds) if other is kind)
    for at, other in enumerate(kinds):
        theirs = other.outline
        is_larger = (other.weight, position) > (kind.weight, at)
        if other.role != "data" or not is_larger or other.weight < 2:
            continue
        is_few = is_rare(kind.weight, kind.weight + other.weight)
        has_own_role = any(words.names_a_role(marks.wording(mark)) for mark in other.traits)
        looks_alike = mine.main == theirs.main and not mine.names > theirs.names
        is_marked = bool(kind.globs or other.globs)
        if is_marked and (has_own_role or mine.rank != theirs.rank) and not is_few:
            continue
        if looks_alike or (is_few and not kind.globs):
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
