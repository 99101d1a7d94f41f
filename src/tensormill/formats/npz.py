"""numpy's .npz format."""

from collections.abc import Iterator, Sequence
from typing import Any

from tensormill.errors import BadFileError
from tensormill.formats import limits, npy, zips
from tensormill.formats.container import TensorFile, Unread
from tensormill.formats.pickles.reader import NestedFile
from tensormill.formats.tensor import Tensor
from tensormill.storage import Source


class Npz(TensorFile):
    def __init__(self, archive: zips.Archive) -> None:
        self.uri, self._archive = archive.source.uri, archive
        self.inflation = limits.Inflation(self.uri, archive.source.size, archive.unzipped)
        self._members = _Members(archive, self.inflation)
        self.keys = self._members

    def get(self, key: str) -> Any:
        value = self._members.find(key)
        if not self._members.splittable:
            self.splittable = False
        return value

    def entries(self) -> dict[str, Any]:
        """Nearly every archive holds plain arrays only, which need no search for paths."""
        contents = {name: self._members.open(name) for name in self._members.names}
        if NestedFile in map(type, contents.values()):
            return super().entries()
        self.splittable = self._members.splittable
        return contents

    def main_keys(self) -> list[str]:
        keys = super().main_keys()
        if len(keys) <= 1:
            return keys
        on_top = [key for key in keys if key in self._members.names and isinstance(self._members.open(key), Tensor)]
        return on_top if len(on_top) == 1 else keys

    def checksum_of(self, key: str) -> tuple[int, int] | None:
        member = self._archive.members.get(f"{key}.npy")
        return (member.size, member.crc) if member else None

    def verify(self) -> None:
        self._members.verify()


class _Members(Sequence[str]):
    """The paths in an archive. A member may hold nested objects, but only listing all paths opens every member."""

    def __init__(self, archive: zips.Archive, inflation: limits.Inflation) -> None:
        self._archive, self._inflation = archive, inflation
        self.names = {name.removesuffix(".npy"): name for name in archive.members if not name.endswith("/")}
        if len(self.names) < len(archive.members):
            for name in archive.members:
                if f"{name}.npy" in archive.members and not name.endswith(".npy"):
                    raise zips.repeated(archive.source.uri, name)
        self.splittable = True
        self._opened: dict[str, Tensor | NestedFile | Unread] = {}
        self._places: dict[str, tuple[Source, int, int]] = {}
        self._paths: list[str] | None = None

    def __contains__(self, key: object) -> bool:
        return key in self.names or (isinstance(key, str) and self._holder(key) is not None)

    def __bool__(self) -> bool:
        return bool(self.names)

    def __len__(self) -> int:
        return len(self._all())

    def __getitem__(self, index: Any) -> Any:
        return self._all()[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def _all(self) -> list[str]:
        if self._paths is None:
            paths = []
            for name in self.names:
                content = self.open(name)
                inside = content.keys if type(content) is NestedFile else None
                paths += [f"{name}/{path}" for path in inside] if inside else [name]
            self._paths = paths
        return self._paths

    def find(self, key: str) -> Any:
        if key in self.names:
            content = self.open(key)
            if type(content) is not NestedFile:
                return content
            if content.keys is None:
                return content.get("")
            return Unread("Python objects", parts=tuple(f"{key}/{path}" for path in content.fields()))
        member = self._holder(key)
        if member is None:
            raise KeyError(key)
        name, holder = member
        value = holder.get(key[len(name) + 1 :])
        if isinstance(value, Unread):
            return value._replace(parts=tuple(f"{name}/{part}" for part in value.parts))
        return value

    def _holder(self, path: str) -> tuple[str, NestedFile] | None:
        """The member whose objects have this path."""
        name = path
        while "/" in name:
            name = name.rpartition("/")[0]
            content = self.open(name) if name in self.names else None
            if isinstance(content, NestedFile) and content.has(path[len(name) + 1 :]):
                return name, content
        return None

    def open(self, name: str) -> Tensor | NestedFile | Unread:
        if name not in self._opened:
            self._opened[name] = self._read(self._archive.members[self.names[name]])
        return self._opened[name]

    def _read(self, member: zips.Member) -> Tensor | NestedFile | Unread:
        if not member.name.endswith(".npy"):
            return Unread("a zipped file that is not .npy")
        place = self._archive.locate(member)
        self._places[member.name] = place
        try:
            content = npy.read(*place)
        except BadFileError:
            self._archive.verify(member, place)  # A bad CRC is the better explanation.
            raise
        if isinstance(content, Tensor):
            content.check_crc = zips.Check(self._archive, member, place)
            if content.source is not self._archive.source:  # It was inflated.
                self.splittable = False
        else:
            self._archive.verify(member, place)
            content.inflation, self.splittable = self._inflation, False
        return content

    def verify(self) -> None:
        for name, member in self._archive.members.items():
            self._archive.verify(member, self._places.get(name))
