"""A quick way to read one common pickle: a dict from an integer to a pair of integers, in protocol 4 or 5.

`pickles.parse` takes any pickle, but is several times slower. Here a pattern first proves that the data holds only
32-bit integers, pairs of them and one dict. Such data names no code, and is safe for Python's own unpickler.
"""

import pickle
import re

_FRAME = rb"(?:\x95.{8})?+"
_INTEGER = _FRAME + rb"(?:K.|M..|J....)"
_ITEM = 3 * _INTEGER + _FRAME + rb"\x86\x94" + _FRAME  # A key, two values, TUPLE2 and MEMOIZE.
_BATCH = rb"(?:\((?:" + _ITEM + rb")*+u|" + _ITEM + rb"s)"  # MARK, items and SETITEMS, or one item and SETITEM.
_WHOLE = re.compile(rb"\x80[\x04\x05]" + _FRAME + rb"\}\x94" + _BATCH + rb"*+" + _FRAME + rb"\.", re.DOTALL)


def pairs_by_integer(data: bytes) -> dict[int, tuple[int, int]] | None:
    """The dict, or None if the data is anything else."""
    if not _WHOLE.fullmatch(data):
        return None
    try:
        found: dict[int, tuple[int, int]] = pickle.loads(data)
    except (pickle.UnpicklingError, OverflowError):  # A frame's length is wrong.
        return None
    return found
