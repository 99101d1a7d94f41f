"""Opens a tensor file by its content, whatever its name."""

from functools import partial
from typing import Any

from tensormill import storage
from tensormill.errors import BadFileError
from tensormill.files import npy, pt, zips
from tensormill.files.container import TensorFile
from tensormill.files.safetensors import Safetensors
from tensormill.files.tensor import Tensor
from tensormill.storage import Entry, Source


class _Npy(TensorFile):
    def __init__(self, source: Source) -> None:
        self.uri, self.keys, self._tensor = source.uri, None, npy.read(source)

    def get(self, key: str) -> Any:
        return self._tensor


class Npz(TensorFile):
    def __init__(self, archive: zips.Archive, eager: bool = False) -> None:
        """With `eager`, an array is read when it is opened, so that checking and using it take one read."""
        self.uri, self._archive, self._eager = archive.source.uri, archive, eager
        self.keys = [name[:-4] for name in archive.members if name.endswith(".npy")]
        self._opened: dict[str, Tensor | None] = {}
        self._places: dict[str, tuple[Source, int, int]] = {}

    def get(self, key: str) -> Any:
        if key not in self._opened:
            member = self._archive.members[key + ".npy"]
            place = source, start, end = self._archive.locate(member)
            if self._eager:
                place = storage.MemorySource(self.uri, source.read(start, end - start)), 0, end - start
            self._places[member.name] = place
            try:
                tensor = self._opened[key] = npy.read(*place)
            except BadFileError:
                self._archive.verify(member, place)  # A bad CRC is the better explanation.
                raise
            if tensor:
                tensor.verify = partial(self._archive.verify, member, place)
                self.splittable &= place[0] is self._archive.source
        return self._opened[key]

    def verify(self) -> None:
        for name, member in self._archive.members.items():
            self._archive.verify(member, self._places.get(name))


def open_file(source: Source) -> TensorFile:
    lead = bytes(source.read(0, min(64, source.size)))
    if lead.startswith(npy.MAGIC):
        return _Npy(source)
    if lead.startswith((zips.MAGIC + b"\3\4", zips.MAGIC + b"\5\6")) and lead[8:9] != b"{":
        archive = zips.Archive(source)
        for name, member in archive.members.items():
            if name.endswith("/data.pkl"):
                return pt.ZipPt(archive, member)
        return Npz(archive)
    if lead.startswith(b"\x80") and pt.LEGACY_MAGIC in lead[:24]:
        return pt.LegacyPt(source)
    if lead[8:9] == b"{" and lead[7] == 0 and any(lead[:7]):
        return Safetensors(source)
    check_placeholder(source.uri, lead)
    if source.size < 24:
        raise BadFileError(source.uri, f"truncated or not a tensor file: it has {source.size} bytes.", "truncated")
    raise BadFileError(source.uri, "its content is not .pt, .npy, .npz or safetensors data. How was it saved?")


def open_tensor(entry: Entry, key: str | None = None) -> Tensor:
    """A file's tensor, having read no more of the file than its headers."""
    return open_file(storage.at(entry.uri).open(entry)).tensor(key)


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
