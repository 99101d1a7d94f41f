"""Opening and checking loose tensor files."""

from collections.abc import Iterator, Sequence

from tensormill import storage
from tensormill.errors import BadFileError
from tensormill.formats import opening, values
from tensormill.formats.container import TensorFile
from tensormill.formats.lazy import BLOCK_BYTES
from tensormill.storage import Entry


def open_files(entries: Sequence[Entry]) -> Iterator[TensorFile | BadFileError]:
    """One item for each file, in order."""
    for _, open_source in storage.open_each(entries):
        try:
            yield opening.open_file(open_source())
        except BadFileError as error:
            yield error.with_traceback(None)


def check_rows(entry: Entry, start: int, stop: int) -> None:
    """Refuse NaN and Inf in a range of a matrix's rows."""
    array = opening.open_tensor(entry)
    step = max(1, BLOCK_BYTES // (array.shape[1] * array.dtype.itemsize))
    for first in range(start, stop, step):
        values.check_finite(array.uri, array.rows(first, min(first + step, stop)), [first])
