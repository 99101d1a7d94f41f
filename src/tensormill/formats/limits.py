"""What tensormill refuses to read. Each limit is far above real use; docs/formats.md lists them."""

import math

from tensormill.errors import BadFileError

AXES = 32
WIDTH = 262_144
BINS = 1_048_576
HISTOGRAM_CELLS = 1 << 30
QUANTILES = 1_001
QUANTILE_CELLS = 1 << 21
"""Dimensions times quantiles."""
HORIZON = 10_000
CHUNK_VALUES = 1 << 22
"""The horizon times the actions' dimensions."""
TRANSFORMED_BYTES = 256 << 20
"""Of one array that a transform is given."""
NPY_HEADER_BYTES = 65_535
TAR_HEADER_BYTES = 16 << 10
"""The extended header of one member."""
HEADER_BYTES = 32 << 20
"""A safetensors header, a zip directory or an offsets.pkl."""
PICKLE_BYTES = 256 << 20
"""What is held of a pickle, unless it is stored plainly in a .pt file's zip."""
FIELDS = 500_000
"""The entries of one file."""
PATH_CHARACTERS = 1_000
FOOTER_BYTES = 64 << 20
"""Of a Parquet or Arrow file. Also the headers of an Arrow file's batches, together."""
PIECE_BYTES = 128 << 20
"""What has to be decoded at once: a table's row, or an HDF5 chunk."""
PAGE_BYTES = 256 << 20
"""Of a Parquet file."""
BATCHES = 250_000
"""Of an Arrow file."""
PICKLE_STEPS = 5_000_000
NESTING = 100
LINE_BYTES = 16 << 20
INFLATION = 1_000
"""How many times larger than its stored bytes a file's arrays may be. Deflate itself stops at 1,032."""
INFLATION_FLOOR = 256 << 20
"""Up to this size, they are read however well they are compressed."""

SAVE_PLAINLY = "If the file is sound, save its tensor alone, as a torch tensor or as .npy."
SAVE_APART = "Save each part as a file of its own."


def exceeded(uri: str, what: str, limit: int, remedy: str = "Is the file damaged?") -> BadFileError:
    return BadFileError(uri, f"{what}, over the limit of {limit:,}. {remedy}", "limit")


def surplus(uri: str, count: int, what: str) -> BadFileError:
    """The error for bytes after a file's end, which its usual reader would ignore."""
    reason = f"{count:,} bytes follow {what}. Were several files joined, or was it saved to twice? {SAVE_APART}"
    return BadFileError(uri, reason)


def joined(uri: str, parts: str) -> BadFileError:
    reason = f"several {parts} are joined in it, or it is damaged. Their usual reader would read only one, "
    return BadFileError(uri, f"{reason}and ignore the other bytes. {SAVE_APART}")


def lost_end(uri: str, what: str) -> BadFileError:
    reason = f"truncated or half-downloaded, or other data follows it: the {what} at its end is missing. Copy it again."
    return BadFileError(uri, reason, "truncated")


def check_entry(uri: str, path: str, earlier: int) -> None:
    """Call this for each entry of a file, with the count of those before it."""
    if len(path) > PATH_CHARACTERS:
        raise exceeded(uri, f"a path in it has {len(path):,} characters", PATH_CHARACTERS)
    if earlier >= FIELDS:
        raise exceeded(uri, "it has too many entries", FIELDS, "Spread them over several files.")


def check_decoded(uri: str, file_size: int, shape: tuple[int, ...], itemsize: int) -> None:
    """For an array whose shape its stored bytes do not vouch for. An empty one counts as if it had one row."""
    if len(shape) > AXES:
        raise exceeded(uri, f"a tensor has {len(shape):,} axes", AXES)
    check_inflation(uri, file_size, math.prod(filter(None, shape)) * itemsize)


class Inflation:
    """Adds up what the arrays of one file expand to, so that the limit holds for the file as a whole."""

    __slots__ = ("_sizes", "_stored", "_total", "_uri", "unzipped")

    def __init__(self, uri: str, stored: int, unzipped: int = 0) -> None:
        """`unzipped` is the size of a zip's members together, which the archive has checked."""
        self._uri, self._stored, self.unzipped, self._total = uri, stored, unzipped, 0
        self._sizes: dict[object, int] = {}

    def add(self, expanded: int) -> None:
        self._total += expanded
        if self._total > INFLATION_FLOOR:
            check_inflation(self._uri, self._stored, self._total)

    def add_once(self, part: object, expanded: int) -> None:
        """A part that is added again counts once, with its largest size."""
        earlier = self._sizes.get(part, 0)
        self._sizes[part] = max(earlier, expanded)
        self.add(self._sizes[part] - earlier)

    def gzipped_to(self, stored: int) -> None:
        """Count from the size of the gzip around the file, or the two ratios would multiply."""
        self._stored = stored
        check_inflation(self._uri, stored, max(self._total, self.unzipped))


def check_row(uri: str, column: str, size: int) -> None:
    if size > PIECE_BYTES:
        raise exceeded(uri, f"a row of {column!r} has {size:,} bytes", PIECE_BYTES, "Spread its values over more rows.")


def check_inflation(uri: str, stored: int, expanded: int) -> None:
    if expanded > max(INFLATION_FLOOR, stored * INFLATION):
        raise BadFileError(
            uri,
            f"{stored:,} stored bytes expand to {expanded:,}, over the limit of {INFLATION:,} times. "
            "If that is real, save it contiguous and uncompressed.",
            "limit",
        )
