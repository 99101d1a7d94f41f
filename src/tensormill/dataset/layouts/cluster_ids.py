"""Files with a line of cluster ids for each utterance: wav2vec-U's .src and HuBERT's .km."""

from collections.abc import Iterator

import numpy as np

from tensormill import storage
from tensormill.errors import BadFileError, counted
from tensormill.formats import text
from tensormill.formats.dtypes import Array
from tensormill.storage import Entry

EXTENSIONS = ("src", "km")
SAME_RUN = "Were they written by the same run?"


def runs(entry: Entry, lengths: Array, span: tuple[int, int] | None = None) -> Iterator[tuple[Array, int]]:
    """For each utterance: the frames at which its runs of equal ids start, and the offset after its line."""
    for number, (ids, end) in enumerate(_lines(entry, lengths, span), 1):
        if len(ids) != lengths[number - 1]:
            advice = f"Merging needs one id for each frame. {SAME_RUN}"
            raise _miscounted(entry, number, len(ids), lengths[number - 1], advice)
        yield np.flatnonzero(np.diff(ids, prepend=-1)), end


def check(entry: Entry, lengths: Array, *, pooled: bool) -> None:
    """Ids may come at another rate than the frames, as those of MFCCs do, and as all do once the frames are pooled.

    So a line needs an id for each frame only where most lines have that.
    """
    counts = np.fromiter((len(ids) for ids, _ in _lines(entry, lengths)), np.int64)
    differing = np.flatnonzero(counts != lengths)
    if not pooled and 0 < 2 * len(differing) < np.count_nonzero(lengths):
        first = differing[0]
        advice = f"Most lines have one id for each frame. {SAME_RUN}"
        raise _miscounted(entry, first + 1, counts[first], lengths[first], advice)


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
