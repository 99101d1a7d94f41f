"""One listing of an output folder, and the small files that say what happened there."""

from collections import defaultdict
from collections.abc import Iterable

from tensormill import storage
from tensormill.dataset import written
from tensormill.engine import marks
from tensormill.errors import BadFileError
from tensormill.formats import limits
from tensormill.formats.manifest import NAME, PRIVATE, Manifest

_FAILURES_READ = 20
"""In one folder. Many workers that fail together say much the same."""


class Tree:
    def __init__(self, root: str) -> None:
        self.sizes: dict[str, int] = {}
        """Of every file outside the work folders, by URI."""
        self._private: dict[str, list[str]] = defaultdict(list)
        self._manifest_names: dict[str, list[str]] = defaultdict(list)
        self._loaded: dict[str, dict[str, Manifest | BadFileError]] = {}
        self.add(root)

    def add(self, root: str) -> None:
        for entry in storage.at(root).walk(root, also=PRIVATE):
            way, is_private, name = entry.uri[len(root) :].partition(f"/{PRIVATE}/")
            if is_private:
                self._private[root + way].append(name)
                continue
            self.sizes[entry.uri] = entry.size
            if entry.uri.endswith((f"/{NAME}", f".{NAME}")) and entry.size <= limits.HEADER_BYTES:
                self._manifest_names[storage.parent(entry.uri)].append(storage.basename(entry.uri))

    def private(self, folder: str) -> list[str]:
        """The paths of the files below a folder's .tensormill/."""
        return self._private.get(folder, [])

    def is_written(self, folder: str) -> bool:
        """Whether tensormill has written to this very folder, finished or not."""
        return bool(self.private(folder) or self.manifests(folder))

    def written_within(self, top: str) -> list[str]:
        candidates = sorted(
            folder for folder in {*self._private, *self._manifest_names} if storage.is_within(folder, top)
        )
        self.read_ahead(candidates)
        return [folder for folder in candidates if self.is_written(folder)]

    def manifests(self, folder: str) -> dict[str, Manifest | BadFileError]:
        """By name. One that cannot be read gives its error, and another program's is left out."""
        if folder not in self._loaded:
            self._loaded[folder] = self._load(folder)
        return self._loaded[folder]

    def read_ahead(self, folders: Iterable[str]) -> None:
        """Load the manifests of many folders at once."""
        wanted = [folder for folder in folders if folder not in self._loaded]
        for folder, get in storage.ahead(self._load, wanted, lambda folder: 1 / 64):
            self._loaded[folder] = get()

    def failures(self, folder: str) -> list[marks.Failure]:
        names = [name for name in self.private(folder) if name.startswith(f"{marks.FAILURES}/")]
        uris = [f"{folder}/{PRIVATE}/{name}" for name in names if name.endswith(".json")]
        return [failure for failure in map(marks.load_failure, uris[:_FAILURES_READ]) if failure]

    def _load(self, folder: str) -> dict[str, Manifest | BadFileError]:
        found: dict[str, Manifest | BadFileError] = {}
        for name in self._manifest_names.get(folder, []):
            try:
                manifest = Manifest.load(folder, name)
            except BadFileError as error:
                if written.is_ours(error.file, "manifest"):
                    found[name] = error
            else:
                if manifest:
                    found[name] = manifest
        return found
