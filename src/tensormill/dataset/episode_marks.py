"""The fields with which a replay buffer says where the episodes in its long arrays end."""

from collections.abc import Mapping

import numpy as np

from tensormill.errors import BadFileError
from tensormill.formats import dtypes
from tensormill.formats.lazy import LazyArray

ENDS = "episode_ends"
"""It has the row at which each episode stops. The others have a value for each frame."""
_NUMBERS = ("episode_index", "episode_id")
_FIRST = ("episode_starts", "is_first")
_LAST = ("terminals", "timeouts", "terminations", "truncations", "is_last", "dones", "done")
WORDS = (ENDS, *_NUMBERS, *_FIRST, *_LAST)


def bounds(marks: Mapping[str, LazyArray], frames: int) -> list[int]:
    """The row at which each episode starts, and then `frames`. The marks are given by their words.

    Recorders keep a flag set for as long as the task is solved, so a run of flags is one end.
    """
    found = [np.array([0, frames])]
    for word, mark in marks.items():
        values = dtypes.widen(mark.read()).reshape(-1)
        if word == ENDS:
            if not len(values) or values[-1] != frames or not (np.diff(values, prepend=0) >= 0).all():
                raise BadFileError(mark.uri, f"its {word!r} do not rise to its {frames:,} frames.", "bad-lengths")
            found.append(values.astype(np.int64))
        elif len(values) != frames:
            raise BadFileError(mark.uri, f"it has {len(values):,} {word!r} for {frames:,} frames.", "wrong-shape")
        elif word in _NUMBERS:
            found.append(1 + np.flatnonzero(values[1:] != values[:-1]))
        elif word in _FIRST:
            found.append(np.flatnonzero(values))
        else:
            found.append(1 + np.flatnonzero((values[:-1] != 0) & (values[1:] == 0)))
    rows: list[int] = np.unique(np.concatenate(found)).tolist()
    return rows
