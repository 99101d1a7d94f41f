"""Memory for batches, used again once the last tensor on it is gone.

The system clears fresh memory page by page as it is first written, which takes longer than filling a batch does.
"""

import weakref
from collections import deque
from contextlib import suppress

import numpy as np

from tensormill.formats.dtypes import Array

_SMALLEST, _LARGEST = 64 << 10, 256 << 20
_spare: deque[Array] = deque(maxlen=6)


def empty(size: int) -> Array:
    """Bytes of any content."""
    if not _SMALLEST <= size <= _LARGEST:
        return np.empty(size, np.uint8)
    owner = _take(size)
    lent = np.frombuffer(owner.data, np.uint8, size)  # Through a memoryview, so that views of it keep `lent` alive.
    weakref.finalize(lent, _spare.append, owner)
    return lent


def _take(size: int) -> Array:
    with suppress(IndexError):  # Another thread may take the last one.
        for _ in range(len(_spare)):
            owner = _spare.popleft()
            if size <= len(owner) <= 2 * size:
                return owner
            _spare.append(owner)
    return np.empty(size + size // 4, np.uint8)  # The next batch may be a little longer.
