"""Reading a file on this machine in ranges."""

import os
import weakref

import numpy as np

from tensormill.errors import changed
from tensormill.storage.base import Entry, Source


class FileSource(Source):
    """An open file, closed when the source is dropped. With an entry, each read checks the version."""

    def __init__(self, uri: str, descriptor: int, entry: Entry | None = None) -> None:
        super().__init__(uri, entry.size if entry else os.fstat(descriptor).st_size)
        self.descriptor, self._entry = descriptor, entry
        weakref.finalize(self, os.close, descriptor)

    def _read(self, offset: int, size: int) -> memoryview:
        buffer, done = np.empty(size, np.uint8).data, 0
        while done < size:
            count = os.preadv(self.descriptor, [buffer[done:]], offset + done)
            if not count:
                raise changed(self.uri)
            done += count
        self.check()
        return buffer

    def check(self) -> None:
        if self._entry:
            check_version(self.descriptor, self._entry)


def check_version(descriptor: int, entry: Entry) -> None:
    status = os.fstat(descriptor)
    if (status.st_size, status.st_mtime_ns) != (entry.size, entry.version):
        raise changed(entry.uri)
