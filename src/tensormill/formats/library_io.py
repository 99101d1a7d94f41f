"""Lets pyarrow and h5py read through the storage layer, so that they see one version of one file and nothing else."""

import io
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tensormill.errors import BadFileError, TensormillError
from tensormill.storage import MemorySource, Source

_FROM_STORAGE = "The storage raised this, so it says nothing about the file."
_LONGEST_GAP = 128 << 10
_LONG_READ = 1 << 20
_MOST_AHEAD = 8 << 20


class SourceFile(io.RawIOBase):
    """A range of a source, as a file object."""

    def __init__(self, source: Source, start: int = 0, size: int | None = None) -> None:
        self._source, self._start, self._at = source, start, 0
        self._size = source.size if size is None else size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._at, io.SEEK_END: self._size}[whence]
        return self._at

    def read(self, size: int = -1) -> Any:
        left = max(0, self._size - self._at)
        size = left if size < 0 else min(size, left)
        data = self._source.read(self._start + self._at, size) if size else b""
        self._at += size
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        memoryview(buffer).cast("B")[: len(data)] = data
        return len(data)


@contextmanager
def blaming(uri: str, part: str) -> Iterator[None]:
    """Blame the file for what is raised in reading a part of it, unless a `prepared` source failed."""
    try:
        yield
    except (TensormillError, MemoryError):
        raise
    except Exception as error:  # Both libraries raise many kinds.
        link: BaseException | None = error
        while link is not None:
            if _FROM_STORAGE in getattr(link, "__notes__", ()):
                raise link from None
            link = link.__cause__ or link.__context__
        cause = str(error).strip().partition("\n")[0][:200]
        raise BadFileError(uri, f"damaged: {part} cannot be read ({cause}). Copy or write it again.") from None


def prepared(source: Source) -> Source:
    """The source for a reader that uses `blaming`, and may ask a bucket for thousands of small pieces."""
    if isinstance(source, MemorySource):
        return source
    return _Marked(reading_ahead(source))


def reading_ahead(source: Source) -> Source:
    """For many small reads that lie close together, each of which would be a request to a bucket."""
    return _ReadAhead(source) if source.chunk_bytes > Source.chunk_bytes else source


class _Marked(Source):
    """It marks its errors, since the libraries' own OSErrors mean that the file is damaged."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.uri, source.size)
        self._source, self.chunk_bytes = source, source.chunk_bytes

    def _read(self, offset: int, size: int) -> memoryview:
        try:
            return self._source.read(offset, size)
        except Exception as error:
            error.add_note(_FROM_STORAGE)
            raise


class _ReadAhead(Source):
    """Short reads that follow each other fetch more and more at once. A jump starts again from nothing."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.uri, source.size)
        self._source, self.chunk_bytes = source, source.chunk_bytes
        self._windows: deque[tuple[int, int, memoryview]] = deque(maxlen=4)
        """Where its run of reads began, where it starts, and its bytes. A run has one window."""

    def _read(self, offset: int, size: int) -> memoryview:
        if size >= _LONG_READ:
            return self._source.read(offset, size)
        for _, start, data in self._windows:
            if start <= offset and offset + size <= start + len(data):
                return data[offset - start :][:size]
        began = offset
        for position, (run_start, start, data) in enumerate(self._windows):
            if start <= offset <= start + len(data) + _LONGEST_GAP:
                began = run_start
                del self._windows[position]
                break
        ahead = min((offset - began) // 4, _MOST_AHEAD, self.size - offset - size)
        data = self._source.read(offset, size + ahead)
        self._windows.append((began, offset, data))
        return data[:size]
