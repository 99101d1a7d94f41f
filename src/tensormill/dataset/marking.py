"""Finds the marks in paths that go with a difference in the files, and groups the files by them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tensormill.dataset import marks, signatures, words
from tensormill.dataset.axes import Lengths, is_rare
from tensormill.dataset.signatures import Outline, Shape, Signature

_MOST_MARKS = 64


class Example(NamedTuple):
    path: str
    signature: Signature
    weight: int = 1
    """How many files it stands for."""


class Group(NamedTuple):
    globs: list[str]
    examples: list[Example]


class _Look(NamedTuple):
    outline: Outline
    widths: tuple[int | None, ...]
    """The main array's channels."""


class _File(NamedTuple):
    example: Example
    marks: list[str]
    outline: Outline
    shape: Shape


def mark_off(examples: Sequence[Example]) -> tuple[list[tuple[str, int]], list[Group]]:
    """Each mark with the number of its group, in the order to try them, and the groups. The last has no marks."""
    left = [
        _File(each, marks.of(each.path), signatures.outline_of(each.signature), signatures.main_shape(each.signature))
        for each in examples
    ]
    order: list[tuple[str, int]] = []
    groups: list[Group] = []
    numbers: dict[tuple[_Look, marks.Role], int] = {}
    while len(order) < _MOST_MARKS and (best := _best_mark(left)):
        mark, look = best
        taken = [file.example for file in left if marks.matches(file.example.path, mark)]
        if len(taken) in (0, len(left)):
            break
        left = [file for file in left if not marks.matches(file.example.path, mark)]
        is_whole = look is not None and (look.widths or look.outline.rank < 2)
        number = numbers.setdefault((look, marks.role_of(mark)), len(groups)) if look and is_whole else len(groups)
        if number == len(groups):
            groups.append(Group([], []))
        groups[number].globs.append(mark)
        groups[number].examples.extend(taken)
        order.append((mark, number))
    return order, [*groups, Group([], [file.example for file in left])]


def _looks(files: Sequence[_File]) -> list[_Look]:
    lengths: dict[Outline, Lengths] = {}
    for file in files:
        if file.outline not in lengths:
            lengths[file.outline] = Lengths(file.outline.rank)
        lengths[file.outline].add(file.shape)
    channels = {outline: found.channels().axes for outline, found in lengths.items()}

    def widths(outline: Outline, shape: Shape) -> tuple[int | None, ...]:
        if channels[outline] or outline.rank < 2:
            return tuple(shape[axis] for axis in channels[outline])
        # As with [T, D] beside [C, T]: no axis is steady, but each kind's width recurs.
        counts, often = lengths[outline].counts, max(3, lengths[outline].total // 10)
        axes = range(2) if outline.rank == 2 else range(outline.rank - 2)
        return tuple(shape[axis] if counts[axis][shape[axis]] >= often else None for axis in axes)

    return [_Look(file.outline, widths(file.outline, file.shape)) for file in files]


def _best_mark(files: Sequence[_File]) -> tuple[str, _Look | None] | None:
    """The mark that best sets some files apart, and their look if they have just one."""
    everywhere = Counter[_Look]()
    marked: dict[str, Counter[_Look]] = defaultdict(Counter)
    for file, look in zip(files, _looks(files), strict=True):
        everywhere[look] += file.example.weight
        for mark in file.marks:
            marked[mark][look] += file.example.weight
    if len(everywhere) < 2:
        return None
    ranked = []
    for mark, inside in marked.items():
        is_telling = words.names_a_role(marks.wording(mark))
        if inside.total() == everywhere.total() or (inside.total() == 1 and not is_telling):
            continue
        look, count = inside.most_common(1)[0]
        is_pure = 3 * count >= 2 * inside.total() and _sets_apart(mark, look, count, everywhere - inside, is_telling)
        if is_pure or ((is_telling or mark.endswith("/")) and _shares_little(inside, everywhere - inside)):
            misplaced = (inside.total() - count + everywhere[look] - count) / count
            rank = not is_pure, marks.role_of(mark) == "data", not is_telling, misplaced, count, not mark.endswith("/")
            ranked.append((rank, mark, look if is_pure else None))
    return min(ranked, key=lambda each: each[0])[1:] if ranked else None


def _sets_apart(mark: str, look: _Look, count: int, outside: Counter[_Look], is_telling: bool) -> bool:
    """Whether `count` files of one look, which have a mark, are a kind apart from the files without it."""
    usual, most = outside.most_common(1)[0]
    if outside[look] == most:
        return False
    if marks.role_of(mark) != "data":
        return True
    is_alike = (look.outline.main, look.outline.rank) == (usual.outline.main, usual.outline.rank)
    if mark.endswith("/"):
        return min(count, most) > 1 or (is_telling and not is_alike)
    if min(count, most) < 2 or 2 * count < outside[look]:
        return False
    # A few files may have a word in common by chance.
    differs_in_form = (look.outline.dtype, look.widths) != (usual.outline.dtype, usual.widths)
    return is_telling or not is_alike or (differs_in_form and not outside[look] and not is_rare(count, count + most))


def _shares_little(inside: Counter[_Look], outside: Counter[_Look]) -> bool:
    """Whether several looks lie on one side of a mark, and others on the other side."""
    fewer = min(inside.total(), outside.total())
    return fewer > 2 and is_rare((inside & outside).total(), fewer)
