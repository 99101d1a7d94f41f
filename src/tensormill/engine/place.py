"""Who owns what in an output folder.

Two small files under .tensormill/ exist while a run is unfinished. The claim names the latest plan, which
lets an earlier run see that it was overtaken. The ledger lists outputs that no manifest covers at the moment.
"""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from tensormill import storage
from tensormill.errors import BadFileError, UsageError
from tensormill.formats import manifest
from tensormill.formats.manifest import LEDGER, PRIVATE, Manifest

CLAIM = ".claim"
_WORK_NAME = re.compile(r"[\w-]+")


@dataclass(frozen=True)
class Place:
    """A folder and one manifest's name. Pooling's splits are several places in one folder."""

    folder: str
    manifest_name: str = manifest.NAME

    @property
    def store(self) -> storage.Store:
        return storage.at(self.folder)

    @property
    def private(self) -> str:
        return f"{self.folder}/{PRIVATE}"

    @property
    def _claim(self) -> str:
        return f"{self.private}/{self.manifest_name}{CLAIM}"

    @property
    def _ledger(self) -> str:
        return f"{self.private}/{self.manifest_name}{LEDGER}"

    def manifest(self) -> Manifest | None:
        try:
            return Manifest.load(self.folder, self.manifest_name)
        except BadFileError as error:
            raise UsageError(f"{error} It will not be overwritten: move it, or choose another folder.") from None

    def is_finished(self, step: str) -> bool:
        """Whether `step` has left its manifest here."""
        try:
            found = self.manifest()
        except UsageError:
            return False
        return found is not None and found.step == step

    def is_of(self, step: str) -> bool:
        """Whether `step` has written here, finished or not."""
        if not self._is_ours():
            return False
        found = self.manifest()
        if found is not None:
            return found.step == step
        claimant = self.claimant()
        if claimant is not None:
            return claimant.rpartition("-")[0] == step
        _, folders = self.store.children(self.folder)
        return PRIVATE in folders  # A run was killed before it made its claim.

    def claimant(self) -> str | None:
        """The name of the latest plan's work folder."""
        name = (self.store.read(self._claim) or b"").decode(errors="replace")
        return name if _WORK_NAME.fullmatch(name) else None

    def claim(self, work_name: str) -> None:
        """Take over from an earlier plan. Without its work folder, that run can publish nothing."""
        earlier = self.claimant()
        if earlier == work_name:
            return
        if earlier:
            self.store.delete_tree(f"{self.private}/{earlier}")  # Now, while a kill cannot lose its name.
        self.store.write(self._claim, work_name.encode())
        if earlier:
            self.store.delete_tree(f"{self.private}/{earlier}")  # Again, for what it wrote in between.

    def release(self, work_name: str | None) -> None:
        """Remove a run's traces once its manifest is written."""
        if work_name:
            self.store.delete_tree(f"{self.private}/{work_name}")
        if self.claimant() in (None, work_name):
            self.store.delete(self._ledger)
            self.store.delete(self._claim)
        self.store.prune(self.private)

    def owned(self) -> set[str]:
        """The outputs that tensormill wrote here."""
        names = manifest.read_ledger(self._ledger)
        if current := self.manifest():
            names.update(current.outputs)
        return names

    def record(self, names: Iterable[str]) -> None:
        self.store.write(self._ledger, json.dumps(sorted(names)).encode())

    def withdraw(self) -> None:
        """Remove the manifest, and remember that its outputs are tensormill's."""
        self.record(self.owned())
        self.store.delete(f"{self.folder}/{self.manifest_name}")

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            self.store.delete(f"{self.folder}/{name}")
            if "/" in name:
                self.store.prune(storage.parent(f"{self.folder}/{name}"))

    def clear(self) -> None:
        """Remove all that tensormill wrote here, and nothing else."""
        if names := self.owned():
            current = self.manifest()
            names.difference_update(current.edited() if current else ())
            self.withdraw()
            self.remove(names)
        self.release(self.claimant())
        self.store.prune(self.folder)

    def neighbours(self) -> list["Place"]:
        """The other places in this folder."""
        if self.manifest_name == manifest.NAME:
            return []
        return [place for place in self._named_in(self.folder) if place != self and place._is_ours()]

    @classmethod
    def splits_in(cls, folder: str) -> list["Place"]:
        """The places in a folder that are named after a split."""
        return [place for place in cls._named_in(folder) if place._is_ours()]

    @classmethod
    def _named_in(cls, folder: str) -> list["Place"]:
        store = storage.at(folder)
        files = store.children(folder)[0] + store.children(f"{folder}/{PRIVATE}")[0]
        names = {storage.basename(entry.uri).removesuffix(LEDGER) for entry in files}
        return [cls(folder, name) for name in sorted(names) if name.endswith(f".{manifest.NAME}")]

    def _is_ours(self) -> bool:
        try:
            self.manifest()
        except UsageError:
            return False
        return True

    def foreign(self, names: Collection[str]) -> list[str]:
        """Those of `names` that exist but were not written by tensormill."""
        folders = {storage.parent(f"{self.folder}/{name}") for name in names}
        present = {entry.uri for folder in folders for entry in self.store.children(folder)[0]}
        found = [name for name in names if f"{self.folder}/{name}" in present]
        if not found:
            return []
        ours = self.owned().union(*(place.owned() for place in self.neighbours()))
        return [name for name in found if name not in ours]

    def refuse_edits(self, replacements: Mapping[str, storage.Digest | None]) -> None:
        """Refuse to replace an output that the user has edited by other content, or by content not yet known."""
        current = self.manifest()
        for name in current.edited() if current else ():
            if name in replacements and self.store.digest(f"{self.folder}/{name}") != replacements[name]:
                raise UsageError(
                    f"{self.folder}/{name}: this file was edited after tensormill wrote it, so it will not be "
                    "replaced. Move it away, and run again."
                )

    def check_room(self, names: Collection[str]) -> None:
        """Refuse a folder where an output must go, or a file where its folder must."""
        if not self.store.is_filesystem:
            return
        for name in (*names, self.manifest_name):
            path = Path(self.folder, name)
            if path.is_dir() or path.parent.is_file():
                blocker = path if path.is_dir() else path.parent
                raise UsageError(f"{blocker}: this is in the way of an output. Move it, or choose another folder.")

    def refusal(self, name: str) -> UsageError:
        return UsageError(
            f"{self.folder}/{name}: this file exists and no tensormill manifest lists it, so it will not be "
            "overwritten. Move it, or choose another output folder."
        )
