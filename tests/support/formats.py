"""Files of every format, as bytes that their own libraries wrote."""

import io
import tarfile

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tensormill import storage
from tensormill.formats import opening


def saved(save):
    save(stream := io.BytesIO())
    return stream.getvalue()


def opened(content, name="file"):
    return opening.open_file(storage.MemorySource(name, content))


def tar(members, **options):
    """`members` are pairs or a dict. An array is saved as .npy, and a `TarInfo` stands for itself."""
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w", **options) as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
            if isinstance(content, tarfile.TarInfo):
                archive.addfile(content)
                continue
            stored = saved(lambda file, array=content: np.save(file, array)) if hasattr(content, "shape") else content
            member = tarfile.TarInfo(name)
            member.size = len(stored)
            archive.addfile(member, io.BytesIO(stored))
    return stream.getvalue()


def lists(array, *, fixed=False):
    """A column with one nested list for each row of the array."""
    column = pa.array(array.ravel())
    for length in reversed(array.shape[1:]):
        if fixed:
            column = pa.FixedSizeListArray.from_arrays(column, length)
        else:
            column = pa.ListArray.from_arrays(np.arange(0, len(column) + 1, length, dtype=np.int32), column)
    return column


def parquet(columns, rows=None, **options):
    """`rows` is the size of a row group here, and of a batch in `arrow`."""
    return saved(lambda file: pq.write_table(pa.table(columns), file, row_group_size=rows, **options))


def arrow(columns, rows=None, *, new=pa.ipc.new_file, compression=None):
    table, file = pa.table(columns), io.BytesIO()
    with new(file, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table, max_chunksize=rows)
    return file.getvalue()


TABLES = {
    "parquet": parquet,
    "parquet-v2": lambda columns, rows=None: parquet(
        columns, rows, data_page_version="2.0", compression="zstd", write_page_index=True, data_page_size=512
    ),
    "arrow": arrow,
    "stream": lambda columns, rows=None: arrow(columns, rows, new=pa.ipc.new_stream),
    "feather": lambda columns, rows=None: arrow(columns, rows, compression="lz4"),
    "stream-zstd": lambda columns, rows=None: arrow(columns, rows, new=pa.ipc.new_stream, compression="zstd"),
}


def hdf5(content, *, file_options=None, **options):
    """`content` is a dict of datasets, or a function that fills the file."""
    with h5py.File(stream := io.BytesIO(), "w", **(file_options or {})) as file:
        if callable(content):
            content(file)
        else:
            for name, array in content.items():
                file.create_dataset(name, data=array, **options)
    return stream.getvalue()
