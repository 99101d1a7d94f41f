"""Memory maps that keep no file descriptor. Before Python 3.13, each `mmap.mmap` holds one for as long as it lives."""

import ctypes
import mmap
import os
import weakref

from tensormill.storage import FileSource

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_int64]
_libc.mmap.restype = ctypes.c_ssize_t
_libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]


def mapped(source: FileSource) -> memoryview:
    """A file's bytes, read from disk only as they are used. The map ends with the last view of it."""
    address = _libc.mmap(None, source.size, mmap.PROT_READ, mmap.MAP_SHARED, source.descriptor, 0)
    if address == -1:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number), source.uri)
    pages = (ctypes.c_ubyte * source.size).from_address(address)
    unmap = weakref.finalize(pages, _libc.munmap, address, source.size)
    unmap.atexit = False  # A loader's thread may still be reading then.
    return memoryview(pages).cast("B").toreadonly()
