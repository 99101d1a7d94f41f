"""Names the formats that tensormill does not read."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import google_crc32c

LEAD_BYTES = 512
"""What `by_content` needs."""
_CONVERT = "Save its arrays as .npy, .safetensors or Parquet."
_UNPACK = "Unpack it first."
_NOT_ARRAYS = "Keep it out with --pattern or --exclude."


class _Format(NamedTuple):
    name: str
    names: str
    """A pattern for the end of a lower-case path."""
    content: bytes | None
    """A pattern for the first bytes."""
    cure: str = _CONVERT


_FORMATS = [
    _Format("a zip archive", r"\.zip", None, _UNPACK),
    _Format("a 7z or RAR archive", r"\.(7z|rar)", rb"7z\xbc\xaf|Rar!", _UNPACK),
    _Format("a MosaicML MDS shard", r"\.mds(\.\w+)?", rb'.{12,500}\{"column_encodings"'),
    _Format("a zstd-compressed file", r"\.zstd?", rb"\x28\xb5\x2f\xfd", _UNPACK),
    _Format("an lz4-compressed file", r"\.lz4", rb"\x04\x22\x4d\x18", _UNPACK),
    _Format("an xz-compressed file", r"\.(xz|lzma)", rb"\xfd7zXZ|\x5d\0\0..\xff{8}", _UNPACK),
    _Format("a bzip2-compressed file", r"\.bz2", rb"BZh\d1AY", _UNPACK),
    _Format("a joblib or zlib-compressed file", r"\.(joblib|z)", rb"\x78[\x01\x5e\x9c\xda]|ZF0x"),
    _Format("an SQLite database", r"\.(db|sqlite3?)", rb"SQLite format 3"),
    _Format("an LMDB database", r"\.l?mdb", rb".{16}\xde\xc0\xef\xbe"),
    _Format("a part of a Zarr store", r"\.zarr/.*|\.z(array|group|attrs)|(^|/)zarr\.json", None),
    _Format("a part of a Lance dataset", r"\.lance(/.*)?", None),
    _Format("a TFRecord file", r"\.tfrec(ords?)?(-\d+-of-\d+)?", None),
    _Format("an ArrayRecord file", r"\.array_record(-\d+-of-\d+)?", None),
    _Format("a MATLAB file", r"\.mat", rb"MATLAB \d", "Save it with -v7.3, which is HDF5, or as .npy."),
    _Format("a classic NetCDF file", r"(?!)", rb"CDF[\x01\x02\x05]", "Convert it with `nccopy -k nc4`."),
    _Format("an HDF4 file", r"\.(hdf4|h4)", rb"\x0e\x03\x13\x01"),
    _Format("a Feather file of version 1", r"(?!)", rb"FEA1"),
    _Format("an encrypted Parquet file", r"(?!)", rb"PARE"),
    _Format("an Avro or ORC table", r"\.(avro|orc)", rb"Obj\x01|ORC"),
    _Format("a lilcom-compressed array", r"\.(llc|lca)", rb"L\0"),
    _Format("a Kaldi archive", r"\.ark", rb"[!-~]+ \0B[FDC][MV]"),
    _Format("a ROS bag or MCAP log", r"\.(bag|mcap)", rb"#ROSBAG|\x89MCAP"),
    _Format("a GGUF or ONNX model", r"\.(gguf|onnx)", rb"GGUF", _NOT_ARRAYS),
    _Format("a FAISS index", r"\.(faiss|index)", None, _NOT_ARRAYS),
    _Format("a MessagePack file", r"\.msgpack", None),
    _Format(
        "an image",
        r"\.(png|jpe?g|gif|webp|bmp|tiff?|avif|heic|exr)",
        rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP|II\*\0|MM\0\*|....ftyp(avif|heic)",
        _NOT_ARRAYS,
    ),
    _Format(
        "an audio file",
        r"\.(wav|flac|mp3|ogg|opus|m4a|sph)",
        rb"RIFF....WAVE|fLaC|ID3|OggS|NIST_1A|....ftypM4A",
        _NOT_ARRAYS,
    ),
    _Format("a video", r"\.(mp4|mov|mkv|webm|avi)", rb"....ftyp|\x1a\x45\xdf\xa3|RIFF....AVI ", _NOT_ARRAYS),
    _Format("a PDF document", r"\.pdf", rb"%PDF", _NOT_ARRAYS),
    _Format("JSON text", r"\.(jsonl?|ndjson)(\.gz)?", rb'(\xef\xbb\xbf)?\s*(\{\s*["}]|\[\s*[-\d"\[{\]])'),
    _Format("a CSV table", r"\.[ct]sv(\.gz)?", rb"[^\0-\x08\n]*[,\t;][^\0-\x08\n]*\n[^\0-\x08]*\Z"),
    _Format("text", r"\.(txt|md|ya?ml|log)", rb"[\t\r\n -~]{24,}\Z"),
]
_TFRECORD = next(known for known in _FORMATS if "TFRecord" in known.name)


_OF_ARRAYS = re.compile(
    r"\.(tfrec(ords?)?|array_record|mds|l?mdb|mat|hdf4|llc|lca|ark|joblib)(-\d+-of-\d+)?$|/(\.zarray|zarr\.json)$"
)


def holds_arrays(path: str) -> bool:
    """Whether a file's name is that of a format for arrays, unlike that of a picture, a caption or an archive."""
    return _OF_ARRAYS.search(path.lower()) is not None


def by_name(path: str) -> str | None:
    """What a file's name says that it is, such as "a TFRecord file"."""
    match = _by_name(path)
    return match.name if match else None


def by_content(lead: bytes) -> str | None:
    """What a file is, given its first `LEAD_BYTES`."""
    match = _by_content(lead)
    return match.name if match else None


def refusal(path: str, lead: bytes) -> str | None:
    """Why a file that no reader recognizes is not read, and what to do."""
    match = _by_content(lead) or _by_name(path)
    return f"{match.name}, which tensormill does not read. {match.cure}" if match else None


def zip_refusal(members: Iterable[str]) -> str:
    """For a zip that is neither a .pt nor an .npz file."""
    is_zarr = any(name.endswith((".zarray", "zarr.json")) for name in members)
    kind = "a zipped Zarr store" if is_zarr else "a zip archive of other files"
    return f"{kind}, which tensormill does not read. {_CONVERT if is_zarr else _UNPACK}"


def summary(paths: Iterable[str]) -> str:
    """A sentence on the commonest of these formats among the files. It is empty if there is none."""
    counts = Counter(filter(None, map(by_name, paths)))
    parts = [f"{name} ({count:,})" for name, count in counts.most_common(4)]
    return f"It holds formats that tensormill does not read: {', '.join(parts)}." if parts else ""


def _by_name(path: str) -> _Format | None:
    path = path.lower()
    return next((known for known in _FORMATS if re.search(f"(?:{known.names})$", path)), None)


def _by_content(lead: bytes) -> _Format | None:
    if _is_tfrecord(lead):
        return _TFRECORD
    return next((known for known in _FORMATS if known.content and re.match(known.content, lead, re.DOTALL)), None)


def _is_tfrecord(lead: bytes) -> bool:
    """It has no magic, but starts with a length and that length's masked CRC32C."""
    crc = google_crc32c.value(lead[:8])
    masked = (((crc >> 15) | (crc << 17)) + 0xA282EAD8) & 0xFFFFFFFF
    return bool(lead[8:12] == masked.to_bytes(4, "little"))
