"""The fields of a pack with several fields or shapes, opened as lazy arrays, one for each sample."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tensormill.dataset import written
from tensormill.dataset.layouts import packed
from tensormill.dataset.layouts.packed import Pack
from tensormill.errors import BadFileError, changed
from tensormill.formats import dtypes, opening
from tensormill.formats.library_io import reading_ahead
from tensormill.formats.tensor import Tensor, c_strides
from tensormill.storage import Digest, Entry, Source


@dataclass(frozen=True)
class RecordShard:
    """A shard whose samples are the bytes of their fields, end to end."""

    folder: str
    index: int
    digest: Digest
    content: str
    """The pack's content hash, so that a plan changes with the shapes."""

    @classmethod
    def all_of(cls, pack: Pack) -> dict[str, "RecordShard"]:
        """By URI, in order. A pack that is one array has none."""
        if packed.is_one_array(pack.fields):
            return {}
        folder, content = pack.manifest.folder, pack.manifest.content_hash()
        return {
            f"{folder}/{packed.shard_name(index)}": cls(folder, index, pack.shard_digest(index), content)
            for index in range(len(pack.rows))
        }

    @property
    def field_names(self) -> list[str]:
        return list(self._pack.fields)

    def arrays(self, entry: Entry, source: Source, names: Collection[str]) -> list[tuple[int, str, Tensor]]:
        """These fields of each sample in stored order, each with its sample's position in the shard and its name.

        To verify the first one that has values is to verify the whole shard.
        """
        pack, samples = self._pack, self._samples
        stored = opening.open_file(source).tensor()
        if not isinstance(stored, Tensor) or stored.nbytes != pack.sizes_of(samples).sum():
            raise BadFileError(entry.uri, "its size is not that of the samples that its manifest lists.", "wrong-shape")
        shapes = _shapes(pack, samples)
        arrays, offset, source = [], stored.offset, reading_ahead(source)
        for position in range(len(samples)):
            for name, field in pack.fields.items():
                shape, dtype = tuple(shapes[name][position]), dtypes.named(field.dtype)
                if name in names:
                    arrays.append((position, name, Tensor(source, offset, dtype, shape, c_strides(shape))))
                offset += math.prod(shape) * dtype.itemsize
        if first := next((array for _, _, array in arrays if array.nbytes), None):
            first.check_crc = written.DigestCheck(entry, self.digest)
        return arrays

    @property
    def _pack(self) -> Pack:
        return _load(self.folder, self.content)

    @property
    def _samples(self) -> dtypes.Array:
        first = sum(self._pack.rows[: self.index])
        return np.arange(first, first + self._pack.rows[self.index])


def _shapes(pack: Pack, samples: dtypes.Array) -> dict[str, list[list[int]]]:
    side_by_side = pack.shapes_of(samples)
    return {name: side_by_side[:, axes].tolist() for name, axes in pack.axes.items()}


@lru_cache(maxsize=4)
def _load(folder: str, content: str) -> Pack:
    pack = Pack.require(folder)
    if pack.manifest.content_hash() != content:
        raise changed(folder)
    return pack
