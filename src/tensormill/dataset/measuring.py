"""Finds a feature's width in a sample of the files, and tells a wrong axis from a few wrong files."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from tensormill.dataset import guesses, names
from tensormill.dataset.guesses import Axis
from tensormill.dataset.header_sample import Seen
from tensormill.dataset.headers import Form
from tensormill.dataset.survey import commonest
from tensormill.errors import UsageError

_CHOOSE_A_KIND = "To read one kind, give its folder, or use --pattern or --exclude."


@dataclass(frozen=True)
class Size:
    dims: int
    ndim: int
    axis: int
    flatten: bool = False
    is_signal: bool = False
    """Whether it is flattened because it has one value for each frame."""
    notes: list[str] = field(default_factory=list)
    likely: Axis | None = None
    """The channel axis, if the default one was taken and the data looks channel-first."""

    def fits(self, form: Form) -> bool:
        if self.flatten:
            return form.is_vector or not self.is_signal
        return _width(form, self.axis, self.ndim) == self.dims


def measure(typical: list[Seen], seen: list[Seen], subject: str, axis: int, flatten: bool, *, strict: bool) -> Size:
    """`typical` is that part of `seen` which comes from an even sample."""
    ndim = commonest(len(each.form.shape) for each in typical)
    if flatten:
        _refuse_several_kinds(seen, [(len(each.form.shape), each.form.is_float) for each in seen], subject)
        return Size(1, ndim, axis, flatten=True)
    why = _one_value_for_each_frame(typical)
    if why is not None:
        notes = [f"Every value was taken as a row of one dimension, as with --flatten: {why}."] if why else []
        return Size(1, ndim, axis, flatten=True, is_signal=True, notes=notes)
    widths = [_width(each.form, axis, ndim) for each in typical]
    if not -ndim <= axis < ndim:
        shape = next(each.form.shape for each in typical if len(each.form.shape) == ndim)
        raise UsageError(f"{subject}: a tensor of shape {list(shape)} has no axis {axis}. {_advice(typical, axis)}")
    if ndim > 1 and axis % ndim == 0 and all(each.form.counts_rows for each in typical):
        raise UsageError(f"{subject}: axis {axis} counts the rows of a table. {_advice(typical, axis)}")
    dims = commonest(width for width in widths if width is not None)
    _refuse_fields_of_two_widths(typical, widths, subject)
    is_at_fault = _is_the_axis_at_fault(typical, widths, axis, strict=strict)
    is_one_rank = len({len(each.form.shape) for each in seen}) == 1
    if (strict or is_at_fault) and not (is_at_fault and is_one_rank):
        _refuse_several_kinds(seen, [_width(each.form, axis, ndim) == dims for each in seen], subject)
    if is_at_fault:
        usual = typical[widths.index(dims)]
        odd = next(each for each, width in zip(typical, widths, strict=True) if width != dims)
        raise UsageError(f"{subject}: axis {axis} varies, from {usual} to {odd}. {_advice(typical, axis)}")
    return _with_doubts([each for each, width in zip(typical, widths, strict=True) if width == dims], dims, axis)


def _with_doubts(fitting: list[Seen], dims: int, axis: int) -> Size:
    """The size of arrays that all have this width, with warnings if their figures may still mean little."""
    ndim, likely = commonest(len(each.form.shape) for each in fitting), likely_axis(fitting)
    kinds = _two_kinds(fitting, [(len(each.form.shape), each.form.is_float) for each in fitting])
    notes = [f"Files that seem to be of two kinds are counted together: {kinds}. {_CHOOSE_A_KIND}"] if kinds else []
    if likely is None or (likely.axis - axis) % ndim == 0:
        return Size(dims, ndim, axis, notes=notes)
    if axis == -1:
        notes.append(
            f"The data looks channel-first, but these figures are for each position on the last axis. {likely.why} "
            f"Give --axis {likely.axis} for the channels, or --axis {ndim - 1} if the last axis is meant."
        )
    elif dims == 1:
        notes.append(f"Axis {axis} has length 1, so there is a single dimension. {likely.why}")
    return Size(dims, ndim, axis, notes=notes, likely=likely if axis == -1 else None)


def likely_axis(seen: Sequence[Seen]) -> Axis | None:
    seen = [each for each in seen if each.form.size]
    if seen and _one_value_for_each_frame(seen) is not None:
        return Axis(-1, "There is no channel axis: each frame has one value.")
    counts_rows = all(each.form.counts_rows for each in seen)
    return guesses.channel_axis([each.form.shape for each in seen], counts_rows=counts_rows)


def _width(form: Form, axis: int, ndim: int) -> int | None:
    """None where the axis is missing, or may mean something else than in a shape of rank `ndim`."""
    rank = len(form.shape)
    return form.shape[axis] if -rank <= axis < rank and (axis < 0 or rank == ndim) else None


def _one_value_for_each_frame(seen: Sequence[Seen]) -> str | None:
    """The reason to think so, which is empty where the format says so. None if the arrays are something else."""
    if any(len(each.form.shape) > 1 for each in seen):
        return None
    if all(each.form.counts_rows or not each.form.shape for each in seen):
        return ""
    lengths = Counter(each.form.size for each in seen)
    if len(lengths) > 2 and 2 * max(lengths.values()) <= len(seen):
        return "the arrays have one axis, whose length varies"
    if _run_beside_rows(seen):
        return "the array has one value for each row of the others in its file"
    return None


def _run_beside_rows(seen: Sequence[Seen]) -> bool:
    """A vector that is as long as another array is wide in every file may be that array's mean instead."""
    pairs = [
        (each.form.size, [form.shape for form in each.header.forms.values() if len(form.shape) > 1]) for each in seen
    ]
    match_rows = all(any(shape[0] == length for shape in shapes) for length, shapes in pairs)
    return match_rows and not all(any(shape[-1] == length for shape in shapes) for length, shapes in pairs)


def _steady_axes(seen: Sequence[Seen]) -> list[int]:
    """Those that have one length, above 1, in every array."""
    shapes = [each.form.shape for each in seen]
    if len({len(shape) for shape in shapes}) > 1:
        return []
    axes = list(enumerate(zip(*shapes, strict=True)))[1 if seen[0].form.counts_rows else 0 :]
    return [axis for axis, lengths in axes if len(set(lengths)) == 1 and lengths[0] > 1]


def _is_the_axis_at_fault(seen: list[Seen], widths: list[int | None], axis: int, *, strict: bool) -> bool:
    """A few odd files are bad data. Many, or many different ones, mean that this axis holds no dimensions."""
    counts = Counter(widths)
    odd = len(widths) - max(counts.values())
    if not odd or None in counts:
        return False
    has_no_majority, is_often_odd, are_varied = 2 * odd >= len(widths), 4 * odd >= len(widths), len(counts) > 2
    if not _steady_axes(seen):
        return are_varied and has_no_majority
    if not strict:
        return is_often_odd and are_varied
    if len(seen[0].form.shape) > 2:
        usual = counts.most_common(1)[0][0]
        likely = likely_axis([each for each, width in zip(seen, widths, strict=True) if width == usual])
        looks_channel_first = axis == -1 and likely is not None and likely.axis != -1
        return looks_channel_first or (odd > 1 and (is_often_odd or are_varied))
    is_first_axis = axis in (0, -2)  # It nearly always counts rows, while two widths may be two models.
    return is_often_odd and (is_first_axis or are_varied)


def _advice(seen: list[Seen], axis: int) -> str:
    likely = likely_axis(seen)
    if likely and likely.axis != axis:
        return f"{likely.why} Give --axis {likely.axis}."
    steady = _steady_axes(seen)
    if steady:
        return f"Give --axis {' or '.join(map(str, steady))}, which has one length in every file."
    return "Check --axis. With --flatten, every value counts in one dimension."


def _refuse_fields_of_two_widths(seen: list[Seen], widths: list[int | None], subject: str) -> None:
    """A glob that matches a robot's state and its actions, say, where no axis would make them one feature."""
    by_field = defaultdict(set)
    for each, width in zip(seen, widths, strict=True):
        by_field[each.field].add(width)
    first = seen[0]
    for each, width in zip(seen, widths, strict=True):
        is_always_so = len(by_field[each.field]) == len(by_field[first.field]) == 1
        is_resized = names.without_numbers(each.field) == names.without_numbers(first.field)
        if each.header is first.header and width != widths[0] and is_always_so and not is_resized:
            raise UsageError(
                f"{subject}: it matches {first.field!r} of shape {list(first.form.shape)} and {each.field!r} of shape "
                f"{list(each.form.shape)}. All that one key matches is one feature: give a --key for each."
            )


def _refuse_several_kinds(seen: list[Seen], traits: Sequence[Hashable], subject: str) -> None:
    """Arrays that differ, and that lie in different folders or follow different names, are two things and no fault."""
    kinds = _two_kinds(seen, traits)
    if kinds:
        raise UsageError(f"{subject}: there are several kinds of file here, such as {kinds}. {_CHOOSE_A_KIND}")


def _two_kinds(seen: list[Seen], traits: Sequence[Hashable]) -> str | None:
    """An example of each."""
    groups = defaultdict(list)
    for each, trait in zip(seen, traits, strict=True):
        groups[trait].append(each)
    usual, *others = sorted(groups.values(), key=len, reverse=True)
    usual_uris = [each.header.uri for each in usual]
    for other in others:
        uris = [each.header.uri for each in other]
        if len(other) > 1 and (names.are_marked_off(uris, usual_uris) or names.are_marked_off(usual_uris, uris)):
            return f"{usual[0]} and {other[0]}"
    return None
