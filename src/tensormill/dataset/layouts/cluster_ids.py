"""Files with a line of cluster ids for each utterance: wav2vec-U's .src and HuBERT's .km."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from tensormill import storage
from tensormill.errors import BadFileError, counted
from tensormill.formats import text
from tensormill.formats.dtypes import Array
from tensormill.storage import Entry

EXTENSIONS = ("src", "km")
SAME_RUN = "Were they written by the same run?"
_SLACK = 2
"""By how many ids and frames the ends of an utterance may differ at another rate, since its windows differ too."""


def runs(entry: Entry, lengths: Array, span: tuple[int, int] | None = None) -> Iterator[tuple[Array, int]]:
    """For each utterance: the frames at which its runs of equal ids start, and the offset after its line."""
    for number, (ids, end) in enumerate(_lines(entry, lengths, span), 1):
        if len(ids) != lengths[number - 1]:
            advice = f"Merging needs one id for each frame. {SAME_RUN}"
            raise _miscounted(entry, number, len(ids), lengths[number - 1], advice)
        yield np.flatnonzero(np.diff(ids, prepend=-1)), end


def check(entry: Entry, lengths: Array) -> None:
    """Every line must have the same ratio of ids to frames. That need not be 1: ids of MFCCs come twice as often."""
    counts = np.fromiter((len(ids) for ids, _ in _lines(entry, lengths)), np.int64)
    wrong = _off_ratio(counts, lengths)
    has_frame_rate = ((counts == lengths) & (lengths > 1)).any()
    if not len(wrong) and (has_frame_rate or not counts.any()):  # At the frames' own rate there is no slack.
        wrong = np.flatnonzero(counts != lengths)
    if len(wrong):
        first = wrong[0]
        advice = f"All lines must have one ratio of ids to frames. {SAME_RUN} Were their parts joined in numeric order?"
        raise _miscounted(entry, first + 1, counts[first], lengths[first], advice)


def _off_ratio(counts: Array, lengths: Array) -> Array:
    """The lines that do not allow the ratio which most lines allow."""
    if not len(counts):
        return counts
    lowest = (counts - _SLACK) / (lengths + _SLACK)
    with np.errstate(divide="ignore"):
        highest = (counts + _SLACK) / np.maximum(lengths - _SLACK, 0)
    ratios = np.sort(lowest)
    allowed_by = np.searchsorted(ratios, ratios, "right") - np.searchsorted(np.sort(highest), ratios)
    ratio = ratios[allowed_by.argmax()]
    return np.flatnonzero((ratio < lowest) | (ratio > highest))


def check_joined(joined: Entry, lengths: Array, parts: Sequence[tuple[Entry, Array]]) -> None:
    """A joined file must hold the ids of its parts. Otherwise nobody can tell which are meant."""
    in_parts = ((entry, ids) for entry, own_lengths in parts for ids, _ in _lines(entry, own_lengths))
    for number, ((ids, _), (part, part_ids)) in enumerate(zip(_lines(joined, lengths), in_parts, strict=True), 1):
        if not np.array_equal(ids, part_ids):
            reason = (
                f"line {number} differs from its line in {storage.basename(part.uri)}. "
                "Join the parts again in numeric order, or remove whichever is older."
            )
            raise BadFileError(joined.uri, reason, "bad-lengths")


def share_out(parts: Sequence[Entry], lengths: Array) -> list[Array]:
    """The lengths of the utterances that each part has lines for. The last part gets all that are left."""
    ends = [0]
    for entry in parts[:-1]:
        filled = total = ends[-1]
        for total, (line, _) in enumerate(text.lines(storage.open_entry(entry)), ends[-1] + 1):
            filled = total if line else filled
        empty_utterances = itertools.takewhile(lambda length: not length, lengths[filled:total])
        ends.append(filled + len(list(empty_utterances)))  # Other blank lines at the end are mere padding.
    return np.split(lengths, ends[1:])


def _lines(entry: Entry, lengths: Array, span: tuple[int, int] | None = None) -> Iterator[tuple[Array, int]]:
    """Each utterance's ids, and the offset after its line."""
    source = storage.at(entry.uri).open(entry)
    lines = text.lines(source, *(span or ()))
    for number, length in enumerate(lengths.tolist(), 1):
        line, end = next(lines, (None, source.size))
        if line is None and length:
            reason = f"it ends after line {number - 1}, but there are {len(lengths):,} utterances. {SAME_RUN}"
            raise BadFileError(entry.uri, reason, "bad-lengths")
        yield text.whole_numbers(entry.uri, number, line or b""), end
    for number, (line, _) in enumerate(lines, len(lengths) + 1):
        if line:
            reason = f"line {number} is beyond the last of {counted(len(lengths), 'utterance')}. {SAME_RUN}"
            raise BadFileError(entry.uri, reason, "bad-lengths")


def _miscounted(entry: Entry, line: int, ids: int, frames: int, advice: str) -> BadFileError:
    reason = f"line {line} has {counted(ids, 'cluster id')}, but its utterance has {counted(frames, 'frame')}."
    return BadFileError(entry.uri, f"{reason} {advice}", "bad-lengths")
