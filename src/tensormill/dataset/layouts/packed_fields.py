"""The fields of a pack with several fields or shapes, opened as lazy arrays, one for each sample."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from tensormill.dataset import written
from tensormill.dataset.layouts import packed
from tensormill.dataset.layouts.packed import Pack, PackShard
from tensormill.errors import BadFileError
from tensormill.formats import opening
from tensormill.formats.library_io import reading_ahead
from tensormill.formats.tensor import Tensor, c_strides
from tensormill.storage import Entry, Source


@dataclass(frozen=True)
class RecordShard(PackShard):
    """A shard whose samples are the bytes of their fields, end to end."""

    @classmethod
    def all_of(cls, pack: Pack) -> dict[str, "RecordShard"]:
        """By URI, in order. A pack that is one array has none."""
        if packed.is_one_array(pack.fields):
            return {}
        folder = pack.manifest.folder
        return {
            f"{folder}/{packed.shard_name(index)}": cls(folder, index, pack.shard_digest(index), content)
            for index, content in enumerate(pack.first_contents)
        }

    @property
    def field_names(self) -> list[str]:
        return list(self.pack.fields)

    def arrays(self, entry: Entry, source: Source, names: Collection[str]) -> list[tuple[int, str, Tensor | str]]:
        """These fields of each sample in stored order, each with its sample's position in the shard and its name.

        To verify the first array that has values is to verify the whole shard.
        """
        pack, samples = self.pack, np.arange(self.samples.start, self.samples.stop)
        stored = opening.open_file(source).tensor()
        if not isinstance(stored, Tensor) or stored.nbytes != pack.sizes_of(samples).sum():
            raise BadFileError(entry.uri, "its size is not that of the samples that its manifest lists.", "wrong-shape")
        arrays: list[tuple[int, str, Tensor | str]] = []
        offset, source = stored.offset, reading_ahead(source)
        for position, shapes in enumerate(pack.shapes_of(samples).tolist()):
            for name, field in pack.fields.items():
                if field.optional and not shapes[pack.presence[name]]:
                    continue
                shape = tuple(shapes[pack.axes[name]])
                size = math.prod(shape) * field.stored_dtype.itemsize
                if name in names and field.is_text:
                    arrays.append((position, name, _text(source, offset, size)))
                elif name in names:
                    arrays.append((position, name, Tensor(source, offset, field.stored_dtype, shape, c_strides(shape))))
                offset += size
        if first := next((array for _, _, array in arrays if isinstance(array, Tensor) and array.nbytes), None):
            first.check_crc = written.DigestCheck(entry, self.digest)
        return arrays


def _text(source: Source, offset: int, size: int) -> str:
    try:
        return str(source.read(offset, size), "utf-8", packed.TEXT_ERRORS)
    except UnicodeDecodeError:
        raise written.wrong_checksum(source.uri) from None
