"""Local folders and buckets behind one interface. A new back end is a `Store` and a row in `schemes.SCHEMES`."""

from tensormill.storage.entries import Entries
from tensormill.storage.local import LocalStore, flushing
from tensormill.storage.reading import ahead, open_each, open_entry, require_folder
from tensormill.storage.schemes import at, basename, follow, is_path, is_within, normalize, parent, relative
from tensormill.storage.scratch import spool, using_scratch
from tensormill.storage.store import (
    WHOLE_FILE_BYTES,
    Digest,
    Entry,
    Fault,
    FileSource,
    MemorySource,
    Source,
    Store,
    is_clutter,
)
from tensormill.storage.variables import for_container

__all__ = [
    "WHOLE_FILE_BYTES",
    "Digest",
    "Entries",
    "Entry",
    "Fault",
    "FileSource",
    "LocalStore",
    "MemorySource",
    "Source",
    "Store",
    "ahead",
    "at",
    "basename",
    "flushing",
    "follow",
    "for_container",
    "is_clutter",
    "is_path",
    "is_within",
    "normalize",
    "open_each",
    "open_entry",
    "parent",
    "relative",
    "require_folder",
    "spool",
    "using_scratch",
]
