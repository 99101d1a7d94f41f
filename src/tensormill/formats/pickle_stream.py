"""The bytes of a pickle that may be larger than memory."""

from dataclasses import dataclass

from tensormill.formats import limits
from tensormill.storage import Source

_WINDOW_BYTES = 1 << 16
_SMALLEST_BLOB = 1024


@dataclass(frozen=True, slots=True)
class Blob:
    """Bytes that were left in the file."""

    offset: int
    size: int


class PickleStream:
    """What pickletools needs of a file. It refuses to hand out more than `limits.PICKLE_BYTES` in all."""

    def __init__(self, source: Source, start: int, end: int) -> None:
        self._source, self._end = source, end
        self._window, self._window_start, self._at = b"", start, 0
        self._allowed_end = start + limits.PICKLE_BYTES

    def tell(self) -> int:
        return self._window_start + self._at

    def read(self, size: int) -> bytes:
        if self._at + size > len(self._window):
            self._fill(size)
        data = self._window[self._at : self._at + size]
        self._at += size
        return data

    def readline(self) -> bytes:
        while (end := self._window.find(b"\n", self._at)) < 0:
            held = len(self._window) - self._at
            if self.tell() + held >= self._end:
                return self.read(held)
            self._fill(min(2 * held + 1, self._end - self.tell()))
        return self.read(end + 1 - self._at)

    def bytes_or_blob(self, width: int) -> bytes | Blob:
        """A run of bytes after its length, which is `width` bytes long."""
        size = int.from_bytes(self.read(width), "little")
        if size < _SMALLEST_BLOB:
            return self.read(size)
        blob = Blob(self.tell(), size)
        self._at += size
        self._allowed_end += size
        return blob

    def _fill(self, size: int) -> None:
        start = self.tell()
        if start + size > self._end:
            self._window = b""
        elif start + size > self._allowed_end:
            what = "its pickle has too many bytes"
            raise limits.exceeded(self._source.uri, what, limits.PICKLE_BYTES, limits.SAVE_PLAINLY)
        else:
            self._window = bytes(self._source.read(start, min(max(size, _WINDOW_BYTES), self._end - start)))
        self._window_start, self._at = start, 0
