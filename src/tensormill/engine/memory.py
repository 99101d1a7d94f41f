"""How tensormill's own processes get their memory. A program that imports tensormill keeps its own settings."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGEST_REUSED = 32 << 20
_MOST_KEPT = 96 << 20


def reuse_freed_memory() -> None:
    """glibc hands large arrays back to the system at once, and the next ones then cost a fault for each page."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED)
        libc.mallopt(_M_TRIM_THRESHOLD, _MOST_KEPT)
