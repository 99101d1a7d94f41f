"""Says whether a shape that departs from a field's usual one is healthy, odd or wrong."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from tensormill.dataset.axes import Channels, Lengths, is_channel_count, is_rare
from tensormill.dataset.signatures import ANY, Shape

Verdict = Literal["healthy", "odd", "wrong"]


class Circumstances(NamedTuple):
    """What else is known of the file."""

    is_last_shard: Callable[[], bool]
    named_as_shard: Callable[[], bool]
    fields_agree: bool
    """Whether another of its fields has as many rows as its main array."""


class ShapeRule:
    """For arrays of a field's usual rank."""

    def __init__(self, lengths: Lengths, *, is_main: bool, is_float: bool, channels: Channels, rows: bool) -> None:
        self.lengths, self.usual, self.channels = lengths, lengths.usual(), channels
        self._is_main, self._is_float = is_main, is_float
        self.shape = tuple(
            ANY if (rows and axis == 0) or self._varies(axis) else length for axis, length in enumerate(self.usual)
        )

    def _varies(self, axis: int) -> bool:
        if axis in self.channels.axes:
            return False
        return self.lengths.is_mixed(axis) or len(self.lengths.counts[axis]) >= 3

    def departing(self, shape: Shape) -> list[int]:
        return [axis for axis, wanted in enumerate(self.shape) if wanted not in (ANY, shape[axis])]

    def follows(self, shape: Shape, axis: int, main: "ShapeRule", main_shape: Shape) -> bool:
        """Whether an axis changes with one of the main array's, as a mask's does."""
        ours, usual = shape[axis], self.usual[axis]
        for other, (theirs, their_usual) in enumerate(zip(main_shape, main.usual, strict=True)):
            in_proportion = ours * their_usual == theirs * usual
            in_step = abs(usual - their_usual) <= 1 and ours - usual == theirs - their_usual
            if (in_proportion or in_step) and 2 * self.lengths.others(axis) >= main.lengths.others(other):
                return True
        return False

    def judge(self, shape: Shape, axes: list[int], file: Circumstances) -> Verdict:
        """`axes` are those that depart, and that nothing has explained yet."""
        is_short_last = axes == [0] and shape[0] < self.usual[0] and file.is_last_shard()
        if is_short_last and (self._counts_samples() or file.named_as_shard()):
            return "healthy"
        channels = [axis for axis in axes if axis in self.channels.axes]
        if channels:
            if is_short_last and len(shape) > 1 and self.usual[-1] != self.usual[-2]:
                return "odd"
            return "wrong" if self.channels.sure and self._is_settled(channels[0]) else "odd"
        rest = [axis for axis in axes if not (axis == 0 and file.fields_agree)]
        return "healthy" if all(self._is_another_aspect(shape, axis) for axis in rest) else "odd"

    def _counts_samples(self) -> bool:
        """Whether the first axis may count the samples of a shard."""
        if 0 not in self.channels.axes:
            return True
        if len(self.usual) == 1:
            return not self._is_float
        return self.usual[0] > 4 and not is_channel_count(self.usual[0])

    def _is_settled(self, axis: int) -> bool:
        """Whether enough files agree on the channels for another count to be an error."""
        others, total = self.lengths.others(axis), self.lengths.total
        if total - others < (3 if len(self.usual) == 1 and self._is_main else 2):
            return False
        if is_rare(others, total):
            return True
        return self._is_main and (self.lengths.has_several_widths(axis) or ANY in self.shape)

    def _is_another_aspect(self, shape: Shape, axis: int) -> bool:
        """Whether the axis is a height or width, and the other of the two varies or changes the other way."""
        plane = [other for other in range(len(shape)) if other not in self.channels.axes][-2:]
        if len(plane) < 2 or axis not in plane:
            return False
        other = plane[1 - plane.index(axis)]
        opposite = (shape[axis] - self.usual[axis]) * (shape[other] - self.usual[other]) < 0
        return opposite or self.shape[other] == ANY
