"""Reads one array of a pickled model, such as scikit-learn's, without running its code.

joblib puts each array's bytes into the stream, right after an object that describes it. It may compress the whole.
"""

import bz2
import lzma
import math
import pickletools
import zlib
from collections import deque
from typing import IO, Any, cast

import numpy as np

from tensormill.errors import BadFileError
from tensormill.formats import limits
from tensormill.formats.pickles import numpy_arrays, parser, reader
from tensormill.formats.pickles.parser import Call, PickleStream
from tensormill.formats.tensor import Tensor, are_sizes
from tensormill.storage import MemorySource, Source

_DECOMPRESSORS: dict[tuple[bytes, ...], Any] = {
    (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda", b"\x1f\x8b\x08"): lambda: zlib.decompressobj(47),
    (b"BZh",): bz2.BZ2Decompressor,
    (b"\xfd7zXZ", b"\x5d\x00\x00"): lzma.LZMADecompressor,
}


def attribute(source: Source, name: str) -> Tensor | None:
    """The object's array of this name, or the array that is all of the pickle. None if the file is no pickle."""
    source = _decompressed(source)
    if not reader.recognizes(bytes(source.read(0, min(source.size, 64)))):
        return None
    parsed = parser.parse_in_place(source, 0, source.size, _take_inline_array)
    value = parsed.value
    members = value.state if isinstance(value, Call) else value
    if isinstance(members, dict):
        value = members.get(name)
    array = numpy_arrays.interpret(value, source, {}) if isinstance(value, Call) else None
    if isinstance(array, np.ndarray):
        return Tensor.of(source.uri, array)
    if not isinstance(array, Tensor):
        raise BadFileError(source.uri, f"its pickle has no array {name!r}. Is it a fitted model?", "missing-key")
    return array


def _decompressed(source: Source) -> Source:
    lead = bytes(source.read(0, min(source.size, 9)))
    make = next((make for starts, make in _DECOMPRESSORS.items() if lead.startswith(starts)), None)
    if make is None or lead[8:] == b"{":  # A safetensors file starts with its header's length, which may be any bytes.
        return source
    decompressor = make()
    try:
        data = decompressor.decompress(source.read(0, min(source.size, limits.PICKLE_BYTES)), limits.PICKLE_BYTES)
    except (zlib.error, lzma.LZMAError, OSError):
        raise BadFileError(source.uri, "corrupt: it cannot be decompressed. Copy it again.", "bad-crc") from None
    if len(data) == limits.PICKLE_BYTES:
        raise limits.exceeded(source.uri, "it holds too many bytes", limits.PICKLE_BYTES, "Save the array as .npy.")
    if not decompressor.eof:
        raise BadFileError(source.uri, "truncated: its compressed data is cut short. Copy it again.", "truncated")
    return MemorySource(source.uri, data)


def _take_inline_array(built: Call, stream: PickleStream) -> None:
    """If `built` is joblib's description of an array, pass over the values, and make it numpy's own pickle of them."""
    if not built.name.endswith("joblib.numpy_pickle.NumpyArrayWrapper"):
        return
    shape, dtype = built.state["shape"], built.state["dtype"]
    if dtype.args[0].startswith("O"):  # Such as the names of a model's features. They are a pickle of their own.
        deque(pickletools.genops(cast(IO[bytes], stream)), maxlen=0)
        return
    if not are_sizes(shape) or len(shape) > limits.AXES:
        raise ValueError(shape)
    if built.state.get("numpy_array_alignment_bytes") is not None:
        stream.read(stream.read(1)[0])
    item_bytes = dtype.state[5] if dtype.state[5] > 0 else int(dtype.args[0][1:])
    values = stream.blob(math.prod(shape) * item_bytes)
    built.name, built.state = "numpy._reconstruct", (1, shape, dtype, built.state["order"] == "F", values)
