"""The table of readers. A file is opened by its content, whatever its name."""

from collections.abc import Callable
from typing import NamedTuple

from tensormill import storage
from tensormill.errors import BadFileError
from tensormill.formats import foreign, gzipped, npy, webdataset, zips
from tensormill.formats.container import TensorFile, listed
from tensormill.formats.npz import Npz
from tensormill.formats.pickles import reader as pickles
from tensormill.formats.safetensors import Safetensors
from tensormill.formats.tensor import Tensor
from tensormill.formats.torch.reader import LegacyPt, ZipPt
from tensormill.storage import Entry, Source

LEAD_BYTES = webdataset.LEAD_BYTES
_HDF5_MAGIC = b"\x89HDF\r\n\x1a\n"
_USER_BLOCK_SIZES = [512 << doublings for doublings in range(7)]
"""What may come before an HDF5 file, as MATLAB's header does."""


class Reader(NamedTuple):
    extensions: tuple[str, ...]
    """The names that a listing takes for this format."""
    recognizes: Callable[[bytes], bool]
    """Given the file's first `LEAD_BYTES`."""
    open: Callable[[Source], TensorFile]


def _is_zip(lead: bytes) -> bool:
    # A safetensors file starts with its header's length, which can spell a zip's magic.
    return lead.startswith((b"PK\3\4", b"PK\5\6")) and lead[8:9] != b"{"


def _open_zip(source: Source) -> TensorFile:
    archive = zips.Archive(source)
    has_arrays = False
    for name, member in archive.members.items():
        if name.endswith("/data.pkl"):
            return ZipPt(archive, member)
        has_arrays = has_arrays or name.endswith(".npy")
    if archive.members and not has_arrays:
        raise BadFileError(source.uri, foreign.zip_refusal(archive.members))
    return Npz(archive)


# pyarrow and h5py take a tenth of a second each to import, so only a file of their formats imports them.


def _open_parquet(source: Source) -> TensorFile:
    from tensormill.formats.tables.parquet import Parquet

    return Parquet(source)


def _open_arrow(source: Source) -> TensorFile:
    from tensormill.formats.tables.arrow import Arrow

    return Arrow(source)


def _open_hdf5(source: Source, start: int = 0) -> TensorFile:
    from tensormill.formats.hdf5.reader import Hdf5

    return Hdf5(source, start)


def _is_arrow(lead: bytes) -> bool:
    """The stream form has only a mark, and the length of its schema, which is a multiple of 8."""
    return lead.startswith(b"ARROW1") or (lead.startswith(b"\xff" * 4) and len(lead) > 8 and lead[4] % 8 == 0)


READERS = [
    # A tar starts with a member's name, which can spell any other format's magic.
    Reader(webdataset.EXTENSIONS[:2], webdataset.recognizes, lambda source: webdataset.Shard(source, open_file)),
    Reader((".pt", ".pth", ".ckpt"), LegacyPt.recognizes, LegacyPt),
    Reader((".npy",), npy.recognizes, npy.open_file),
    Reader((".pt", ".pth", ".ckpt", ".npz"), _is_zip, _open_zip),
    Reader((".safetensors",), Safetensors.recognizes, Safetensors),
    Reader((".parquet",), lambda lead: lead.startswith(b"PAR1"), _open_parquet),
    Reader((".arrow", ".arrows", ".feather"), _is_arrow, _open_arrow),
    Reader((".h5", ".hdf5", ".hdf", ".nc"), lambda lead: lead.startswith(_HDF5_MAGIC), _open_hdf5),
    Reader((".pkl", ".pickle"), pickles.recognizes, pickles.open_file),
]
FORMATS = tuple(dict.fromkeys(extension for reader in READERS for extension in reader.extensions))
"""The extensions as messages list them."""
EXTENSIONS = (*FORMATS, *(f"{extension}.gz" for extension in FORMATS))
OFTEN_METADATA = tuple(
    name
    for name in EXTENSIONS
    if name.startswith((".pkl", ".pickle", ".parquet", ".arrow", ".feather", ".tar", ".tgz"))
)
"""Producers also keep indexes, captions and pictures in such files, beside their data."""


def open_file(source: Source) -> TensorFile:
    lead = source.read(0, min(LEAD_BYTES, source.size)).tobytes()
    for reader in READERS:
        if reader.recognizes(lead):
            return reader.open(source)
    if gzipped.recognizes(lead):
        return _open_gzipped(source)
    if start := _hdf5_user_block(source):
        return _open_hdf5(source, start)
    raise _unknown(source)


def recognizes(source: Source) -> bool:
    """Whether the content is in a format that `open_file` reads, whatever its name. It costs a few short reads.

    A damaged file of such a format counts too, so that opening it names the damage.
    """
    lead = source.read(0, min(LEAD_BYTES, source.size)).tobytes()
    try:
        if _is_zip(lead):
            names = zips.Archive(source).members
            return any(name.endswith((".npy", "/data.pkl")) for name in names)
        if gzipped.recognizes(lead):
            return _has_reader(gzipped.lead_of(source, LEAD_BYTES))
    except BadFileError:
        return _is_zip(lead)
    return _has_reader(lead) or _hdf5_user_block(source) > 0


def _has_reader(lead: bytes) -> bool:
    return any(reader.recognizes(lead[:LEAD_BYTES]) for reader in READERS)


def _hdf5_user_block(source: Source) -> int:
    """The bytes that come before an HDF5 file, or 0 if there is none."""
    head = bytes(source.read(0, min(source.size, _USER_BLOCK_SIZES[-1] + len(_HDF5_MAGIC))))
    return next((size for size in _USER_BLOCK_SIZES if head.startswith(_HDF5_MAGIC, size)), 0)


def _open_gzipped(source: Source) -> TensorFile:
    lead = gzipped.lead_of(source, foreign.LEAD_BYTES)
    if gzipped.recognizes(lead):
        raise BadFileError(source.uri, "it was gzipped twice. Unpack it once.")
    if not _has_reader(lead) and foreign.by_content(lead):  # That is known without inflating all of it.
        raise BadFileError(source.uri, f"gzip around {foreign.refusal(source.uri, lead)}")
    file = open_file(gzipped.content(source))
    file.splittable = False
    if file.inflation:
        file.inflation.gzipped_to(source.size)
    return file


def _unknown(source: Source) -> BadFileError:
    lead = bytes(source.read(0, min(foreign.LEAD_BYTES, source.size)))
    if foreign.by_content(lead) in (None, "text", "a CSV table"):
        check_placeholder(source.uri, lead[:LEAD_BYTES])
    if refusal := foreign.refusal(source.uri, lead):
        return BadFileError(source.uri, refusal)
    if source.size < 24:
        return BadFileError(source.uri, f"truncated or not a tensor file: it has {source.size} bytes.", "truncated")
    return BadFileError(source.uri, f"its content is not any of {', '.join(FORMATS)}. How was it saved?")


def open_headers(entry: Entry) -> TensorFile:
    """A file of which no more than its headers has been read."""
    return open_file(storage.at(entry.uri).open(entry))


def open_tensor(entry: Entry, key: str | None = None) -> Tensor:
    """A file's array, for code that relies on where its bytes lie."""
    file = open_headers(entry)
    several = file.main_keys() if key is None else []
    if len(several) > 1:
        reason = f"it holds several arrays: {listed(several)}. Save the one that is meant alone, with numpy.save."
        raise BadFileError(entry.uri, reason, "ambiguous-key")
    array = file.tensor(key)
    if not isinstance(array, Tensor):
        raise BadFileError(entry.uri, "this format cannot be used here. Save the array as .npy.")
    return array


def check_placeholder(uri: str, lead: bytes) -> None:
    """Refuse what a failed transfer leaves in a file's place, given the file's first bytes."""
    if not lead:
        raise BadFileError(uri, "the file is empty. Was its writer interrupted?", "empty")
    if lead.startswith(b"version https://git-lfs"):
        raise BadFileError(uri, "a Git LFS pointer, not the data. Run `git lfs pull`.", "lfs-pointer")
    if lead.lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml")):
        raise BadFileError(uri, "a web page, not the data: the download failed. Download it again.")
    if not any(lead):
        raise BadFileError(uri, "half-downloaded or truncated: it starts with zeros. Copy it again.", "truncated")
