"""Which of a listing's files tensormill wrote.

That is decided file by file, from manifests and ledgers, because a user's files may lie in an output folder too.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from tensormill import storage
from tensormill.errors import BadFileError
from tensormill.formats import checksums, limits, manifest
from tensormill.formats.manifest import LEDGER, PRIVATE, Manifest
from tensormill.storage import Digest, Entry

_HISTOGRAM = "/histogram.npy"


@dataclass
class Written:
    files: dict[str, int | None] = field(default_factory=dict)
    """Each output's size as its manifest gives it, or None if no manifest does."""
    work: set[str] = field(default_factory=set)
    """The files in work folders."""
    folders: set[str] = field(default_factory=set)
    """Every folder that tensormill has written to, finished or not."""
    manifests: list[Manifest] = field(default_factory=list)
    awaited: set[str] = field(default_factory=set)
    """The URIs of the manifests that unfinished runs have yet to write."""
    problems: list[BadFileError] = field(default_factory=list)
    """The manifests and ledgers that cannot be read."""
    doubtful: set[str] = field(default_factory=set)
    """Their folders, in which outputs cannot be told from data."""

    def doubt(self, folder: str, error: BadFileError) -> None:
        reason = f"{error.reason} The tensor files in {folder} are not read, because they may be outputs."
        self.problems.append(BadFileError(error.file, reason, error.code))
        self.doubtful.add(folder)

    def manifests_in(self, folder: str) -> list[Manifest]:
        return [found for found in self.manifests if found.folder == folder]

    def describe(self, folder: str) -> str:
        steps = sorted({found.step for found in self.manifests_in(folder)})
        return f"{folder} ({', '.join(steps) or 'unfinished'})"


def find(root: str, entries: Iterable[Entry], out: str | None = None) -> Written:
    """`entries` lie below `root`, and include those in work folders. `out` is this run's own output folder."""
    written = Written()
    manifests: list[Entry] = []
    histograms: list[str] = []
    for entry in entries:
        uri = entry.uri
        if PRIVATE in uri and f"/{PRIVATE}/" in f"{uri[len(root) :]}/":
            _add_work_file(written, root, uri)
        elif uri.endswith((f"/{manifest.NAME}", f".{manifest.NAME}")) and entry.fault in (None, "denied-file"):
            manifests.append(entry)
        elif uri.endswith(_HISTOGRAM):
            histograms.append(uri)
    for entry, get in storage.ahead(_load, manifests, lambda entry: max(1 / 64, entry.size / (128 << 20))):
        try:
            found = get()
        except BadFileError as error:
            written.doubt(storage.parent(entry.uri), error)
            continue
        if found:
            written.manifests.append(found)
            written.folders.add(found.folder)
            written.awaited.discard(entry.uri)
            written.files[entry.uri] = None
            written.files.update({f"{found.folder}/{name}": size for name, (size, _) in found.outputs.items()})
    for uri in histograms:  # Users copy statistics without their manifest.
        folder = storage.parent(uri)
        if uri not in written.files and (folder == out or is_ours(f"{folder}/stats.json", "stats")):
            written.files[uri] = None
            written.folders.add(folder)
    return written


def _add_work_file(written: Written, root: str, uri: str) -> None:
    way, _, name = f"{uri[len(root) :]}/".partition(f"/{PRIVATE}/")
    folder, name = root + way, name.removesuffix("/")
    written.work.add(uri)
    written.folders.add(folder)
    if "/" not in name and name.endswith((LEDGER, ".claim")):
        written.awaited.add(f"{folder}/{name.rpartition('.')[0]}")
    if "/" not in name and name.endswith(LEDGER):
        try:
            written.files.update({f"{folder}/{output}": None for output in manifest.read_ledger(uri)})
        except BadFileError as error:
            written.doubt(folder, error)
        except PermissionError:
            written.doubt(folder, Entry(uri, 0, 0, "denied-file").error())


def _load(entry: Entry) -> Manifest | None:
    """None for another program's manifest."""
    if entry.fault:
        raise entry.error()
    if entry.size > limits.HEADER_BYTES or not is_ours(entry.uri, "manifest"):
        return None
    return Manifest.load(storage.parent(entry.uri), storage.basename(entry.uri))


def is_ours(uri: str, kind: str) -> bool:
    """It does not parse the document, so that a damaged one is still recognized."""
    data = storage.at(uri).read(uri) or b""
    return re.search(rb'"format":\s*"tensormill\.%s/' % kind.encode(), data) is not None


def features_of(found: Manifest) -> list[str]:
    """The outputs that are splits in fairseq's layout."""
    splits = [name.removesuffix(".lengths") for name in found.outputs if name.endswith(".lengths")]
    return [f"{split}.npy" for split in splits if f"{split}.npy" in found.outputs]


def holds_its_source(found: Manifest) -> bool:
    """Whether an output was written over the folder that it was made from, and that data is still there.

    Such a folder is a dataset with an output in it, and not an output. The answer survives moving the folder.
    """
    settings = found.document.get("settings", {})
    source, out = found.document.get("source") or settings.get("input"), settings.get("out")
    if not source or not out or not storage.is_within(source, out):
        return False
    folder = found.folder + source[len(out) :]
    if isinstance(settings.get("split"), str) and "source" not in found.document:  # A pack of release 0.1.0.
        folder += f"/{settings['split']}"
    try:
        return any(storage.at(folder).children(folder))
    except PermissionError:
        return True


def check_digest(entry: Entry, digest: Digest) -> None:
    """Refuse an output that is not what its manifest vouches for."""
    check_size(entry, digest)
    if storage.at(entry.uri).digest(entry.uri) != digest:
        raise wrong_checksum(entry.uri)


@dataclass
class DigestCheck(checksums.Check):
    entry: Entry
    digest: Digest

    def __call__(self) -> None:
        check_digest(self.entry, self.digest)

    def progress(self) -> checksums.Progress | None:
        if storage.at(self.entry.uri).high_latency:  # A bucket keeps each object's checksum.
            return None
        reason = wrong_checksum(self.entry.uri).reason
        return checksums.Progress(0, self.digest.size, self.digest.crc32c, reason, is_crc32c=True)


def check_size(entry: Entry, digest: Digest) -> None:
    """The part of `check_digest` that reads nothing."""
    if entry.fault:
        raise entry.error()
    if not storage.at(entry.uri).has_size(entry, digest.size):
        reason = f"it has {entry.size:,} bytes, but its manifest lists {digest.size:,}. Copy or write it again."
        raise BadFileError(entry.uri, reason, "truncated" if entry.size < digest.size else "bad-crc")


def missing(uri: str) -> BadFileError:
    return BadFileError(uri, "its manifest lists it, but it is missing.", "missing-file")


def wrong_checksum(uri: str) -> BadFileError:
    return BadFileError(uri, "its checksum is not the one in the manifest. Copy or write it again.", "bad-crc")
