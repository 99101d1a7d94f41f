"""Which axes of a field vary from file to file, and which one holds its channels."""

from collections import Counter
from typing import NamedTuple

from tensormill.dataset.signatures import Shape

_CHANNEL_COUNTS = {4, 8, 12, 16, 32, 48, 64, 128, 256, 512}
_SHORTEST_CAP = 64


class Channels(NamedTuple):
    """The axes that may hold a field's channels, or its width."""

    axes: tuple[int, ...] = ()
    sure: bool = True


def is_rare(count: int, total: int) -> bool:
    """Whether so few of the files are an exception, and not a second habit."""
    return 4 * count <= total or (count == 1 and total >= 3)


def is_channel_count(length: int) -> bool:
    return length in _CHANNEL_COUNTS


class Lengths:
    """How often each length occurs on each axis, among arrays of one rank."""

    def __init__(self, rank: int) -> None:
        self.total = 0
        self.counts = [Counter[int]() for _ in range(rank)]

    def add(self, shape: Shape, count: int = 1) -> None:
        self.total += count
        for counts, length in zip(self.counts, shape, strict=True):
            counts[length] += count

    def usual(self) -> Shape:
        """Each axis's commonest length. A tie goes to the earliest."""
        return tuple(counts.most_common(1)[0][0] for counts in self.counts)

    def others(self, axis: int) -> int:
        """How many arrays lack the usual length."""
        return self.total - max(self.counts[axis].values())

    def is_mixed(self, axis: int) -> bool:
        return not is_rare(self.others(axis), self.total)

    def is_scattered(self, axis: int) -> bool:
        """Whether the lengths are spread as those of recordings are, and unlike the widths of a few models."""
        if len(self.counts[axis]) >= 5 and 10 * self.others(axis) > self.total:
            return True
        return 2 * self.others(axis) >= self.total and not self.has_several_widths(axis)

    def is_capped(self, axis: int) -> bool:
        """Whether most have a full length and some are well short of it, as clips that were cut at a limit are."""
        usual = self.usual()
        full = usual[axis]
        is_longest = full == max(self.counts[axis]) == max(usual)
        ragged = [length for length in self.counts[axis] if length % 8 and length < full - 2]
        return is_longest and full >= _SHORTEST_CAP and len(ragged) > 1

    def has_several_widths(self, axis: int) -> bool:
        lengths = self.counts[axis]
        recur = self.total >= 3 * len(lengths) or (len(self.counts) > 1 and len(lengths) == 2)
        return len(lengths) < 5 and recur and all(length <= 16 or length % 8 == 0 for length in lengths)

    def move_together(self, first: int, second: int) -> bool:
        """Whether two axes change in about the same files, as the height and width of aspect buckets do."""
        fewer, more = sorted((self.others(first), self.others(second)))
        return fewer > 0 and more <= 2 * fewer and self._ratio(first, second) <= 4

    def channels(self, counts_rows: bool = False) -> Channels:
        """`counts_rows` says that the first axis is known to count rows or samples."""
        usual = self.usual()
        axes = list(range(len(usual)))
        if counts_rows and len(axes) != 3:
            axes = axes[1:]
        while len(axes) > 2 and usual[axes[0]] == 1 and not (len(axes) == 3 and self.move_together(*axes[1:])):
            axes = axes[1:]
        if len(axes) <= 2:
            return self._of_a_sequence(axes)
        if usual[-1] <= 4 < min(usual[-2], usual[axes[-3]]) and not self.is_scattered(axes[-1]):
            return Channels((axes[-1],))
        height, width = axes[-2:]
        is_picture = usual[height] == usual[width] or self.move_together(height, width)
        if counts_rows and len(usual) == 3:
            return Channels() if is_picture else self._of_a_sequence(axes[1:])
        leading = self._leading_channels(axes[:-2])
        if is_picture or self.is_mixed(width):
            return leading
        might_be_picture = self._ratio(height, width) <= 2.5 and any(is_channel_count(usual[a]) for a in leading.axes)
        return leading if might_be_picture else Channels((width,))

    def _of_a_sequence(self, axes: list[int]) -> Channels:
        """[T, D], or else [C, T]."""
        if axes and not self.is_scattered(axes[-1]) and not self._ends_in_capped_time(axes):
            return Channels((axes[-1],))
        return Channels(tuple(axis for axis in axes[:-1] if not self.is_mixed(axis)))

    def _ends_in_capped_time(self, axes: list[int]) -> bool:
        return self.is_capped(axes[-1]) and not any(self.is_mixed(axis) for axis in axes[:-1])

    def _leading_channels(self, axes: list[int]) -> Channels:
        """Of [C, H, W], [N, C, H, W], [C, F, H, W] and the like, given the axes before H and W."""
        usual = self.usual()
        found = [axis for axis in axes if not self.is_scattered(axis)]
        found = [axis for axis in found if is_channel_count(usual[axis])] or found
        found = [axis for axis in found if not self.is_mixed(axis)] or found
        found = [axis for axis in found if usual[axis] > 1] or found
        return Channels(tuple(found), sure=len(found) == 1)

    def _ratio(self, first: int, second: int) -> float:
        shorter, longer = sorted(self.usual()[axis] for axis in (first, second))
        return longer / max(shorter, 1)
