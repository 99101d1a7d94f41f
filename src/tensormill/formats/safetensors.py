"""The .safetensors format. Its own library reads neither a range of an object nor bfloat16 into numpy."""

import json
from typing import Any

from tensormill.errors import BadFileError
from tensormill.formats import dtypes, limits
from tensormill.formats.container import Keys, TensorFile
from tensormill.formats.tensor import Tensor
from tensormill.storage import Source

_DTYPES = {
    "BOOL": "bool",
    "BF16": "bfloat16",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E5M2": "float8_e5m2",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
    "F8_E8M0": "float8_e8m0fnu",
    "C64": "complex64",
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


class Safetensors(TensorFile):
    @staticmethod
    def recognizes(lead: bytes) -> bool:
        """It has no magic: a header length that is neither 0 nor absurd comes before a JSON object."""
        return lead[8:9] == b"{" and lead[7] == 0 and any(lead[:7])

    def __init__(self, source: Source) -> None:
        self.uri, self._source = source.uri, source
        length = int.from_bytes(source.read(0, 8), "little")
        if length > limits.HEADER_BYTES:
            raise limits.exceeded(self.uri, f"its header has {length:,} bytes", limits.HEADER_BYTES)
        text, self._start = bytes(source.read(8, length)), 8 + length
        try:
            header = json.loads(text)
        except (ValueError, RecursionError):
            raise self._damaged() from None
        self._entries = {key: self._check(entry) for key, entry in header.items() if key != "__metadata__"}
        self.keys = Keys(self._entries)
        end = max((entry[3] for entry in self._entries.values()), default=self._start)
        if end < source.size:
            raise limits.surplus(self.uri, source.size - end, "its last tensor")
        # Several tensors may name the same bytes.
        self.inflation = limits.Inflation(self.uri, source.size)
        self.inflation.add(sum(stop - start for _, _, start, stop in self._entries.values()))

    def _check(self, entry: Any) -> tuple[str, Any, int, int]:
        match entry:
            case {"dtype": str(name), "shape": shape, "data_offsets": [int(start), int(end)]} if (
                0 <= start <= end < 1 << 62
            ):
                if self._start + end > self._source.size:
                    raise self._source.truncated(self._start + end)
                return name, shape, self._start + start, self._start + end
        raise self._damaged()

    def get(self, key: str) -> Any:
        name, shape, start, end = self._entries[key]
        dtype = dtypes.from_name(_DTYPES.get(name, ""))
        if dtype is None:
            raise BadFileError(self.uri, f"{key!r} has the unsupported dtype {name[:20]!r}.", "wrong-dtype")
        tensor = Tensor.declared(self._source, start, end, dtype, shape)
        if tensor.nbytes != end - start:
            raise self._damaged()
        return tensor

    def _damaged(self) -> BadFileError:
        return BadFileError(self.uri, "damaged: its safetensors header makes no sense. Write it again.")
