"""numpy's .npz format."""

from functools import partial

from tensormill.errors import BadFileError
from tensormill.files import npy, zips
from tensormill.files.container import TensorFile
from tensormill.files.tensor import Tensor
from tensormill.storage import MemorySource, Source


class Npz(TensorFile):
    def __init__(self, archive: zips.Archive, eager: bool = False) -> None:
        """With `eager`, an array is read when it is opened, so that checking and using it take one read."""
        self.uri, self._archive, self._eager = archive.source.uri, archive, eager
        self.keys = [name[:-4] for name in archive.members if name.endswith(".npy")]
        self._opened: dict[str, Tensor | None] = {}
        self._places: dict[str, tuple[Source, int, int]] = {}

    def get(self, key: str) -> Tensor | None:
        if key not in self._opened:
            member = self._archive.members[key + ".npy"]
            place = self._archive.locate(member)
            if self._eager:
                source, start, end = place
                place = MemorySource(self.uri, source.read(start, end - start)), 0, end - start
            self._places[member.name] = place
            try:
                tensor = npy.read(*place)
            except BadFileError:
                self._archive.verify(member, place)  # A bad CRC is the better explanation.
                raise
            if tensor:
                tensor.check_crc = partial(self._archive.verify, member, place)
                if tensor.source is not self._archive.source:  # It was inflated.
                    self.splittable = False
            self._opened[key] = tensor
        return self._opened[key]

    def verify(self) -> None:
        for name, member in self._archive.members.items():
            self._archive.verify(member, self._places.get(name))
