"""Outputs are staged in the work folder, then take their final names, and the manifest comes last."""

import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tensormill import storage
from tensormill._version import VERSION
from tensormill.engine import downloads, run_id
from tensormill.engine.job import PLAN_FORMAT, AnyJob
from tensormill.engine.place import Place
from tensormill.errors import BadFileError, TensormillError, TransientError
from tensormill.formats import documents
from tensormill.formats.documents import Json
from tensormill.formats.manifest import NAME, Manifest
from tensormill.storage import Digest


@dataclass(frozen=True)
class Staged:
    """A file that a unit left for the merge. Its name is relative to the work folder, which may move."""

    name: str
    digest: Digest


class Outputs:
    def __init__(self, job: AnyJob) -> None:
        self._job = job
        self.staged: dict[str, tuple[str, Digest]] = {}
        self._kept: dict[str, Digest] = {}

    def staging_uri(self, name: str) -> str:
        """A name in the work folder that no other attempt uses."""
        return f"{self._job.work}/staged/{uuid.uuid4().hex}{Path(name).suffix}"

    def write(self, name: str, data: bytes) -> None:
        uri = self.staging_uri(name)
        self._job.store.write(uri, data)
        self.adopt(name, uri, Digest.of([data]))

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        uri = self.staging_uri(name)
        with self._job.store.writing(uri) as path:
            yield path
            digest = digest_of(path)  # Here, it overlaps with the flush.
        self.adopt(name, uri, digest)

    def hand_over(self, name: str) -> Staged:
        """What a unit saves of a file that it wrote. The merge adopts `job.in_work(staged.name)`."""
        uri, digest = self.staged[name]
        return Staged(uri.removeprefix(f"{self._job.work}/"), digest)

    def adopt(self, name: str, uri: str, digest: Digest) -> None:
        """Publish a file that is already in the work folder."""
        self.staged[name] = uri, digest

    def keep(self, name: str, digest: Digest) -> None:
        """List an output of the earlier run again. It is not touched, and some manifest lists it at every moment."""
        self._kept[name] = digest

    def digests(self) -> dict[str, Digest]:
        return self._kept | {name: digest for name, (_, digest) in self.staged.items()}

    def publish(self, summary: str, metrics: Mapping[str, float], warnings: Sequence[str] = (), **details: Any) -> None:
        downloads.check()
        job, place = self._job, self._job.place
        # A neighbour with a claim is being redone anyway, and needs no warning.
        displaced = [other for other in place.neighbours() if self._displaces(other) and not other.claimant()]
        document = self.describe(summary, metrics, [*warnings, *map(_displaced_warning, displaced)], **details)
        manifest = self.staging_uri(job.manifest_name)
        job.store.write(manifest, documents.encode(document))
        self.publish_without_manifest()
        job.store.copy(manifest, f"{job.folder}/{job.manifest_name}")
        place.release(job.work_name)

    def describe(self, summary: str, metrics: Mapping[str, float], warnings: Sequence[str], **details: Any) -> Json:
        """The manifest's content."""
        job = self._job
        return {
            "format": documents.tag("manifest"),
            "step": job.step,
            "version": VERSION,
            "plan": PLAN_FORMAT,
            "fingerprint": job.fingerprint,
            "written": documents.timestamp(time.time()),
            "run": run_id.current(),
            "units": job.unit_count,
            "settings": job.settings.plain(),
            "summary": summary,
            "metrics": metrics,
            "warnings": warnings,
            **details,
            "outputs": listing_of(self.digests()),
        }

    def publish_without_manifest(self) -> None:
        """Give the files their names. The job stays unfinished, and the ledger lets a later run replace them."""
        job, place = self._job, self._job.place
        for name in place.foreign(self.staged):
            _, digest = self.staged[name]
            if job.store.digest(f"{job.folder}/{name}") != digest:
                raise place.refusal(name)
        place.refuse_edits({name: digest for name, (_, digest) in self.staged.items()})
        stale = self._make_way()
        # A later plan deletes this work folder before it publishes, so none of these can land on its outputs.
        for name, (uri, _) in self.staged.items():
            job.store.copy(uri, f"{job.folder}/{name}")
        place.remove(stale)

    def _make_way(self) -> set[str]:
        """Withdraw every manifest that the new outputs would make wrong. Returns the names to delete."""
        job, place = self._job, self._job.place
        owned, earlier = place.owned(), place.manifest()
        if place.claimant() != job.work_name:
            raise overtaken(job)
        if earlier:  # A file that the user has put in an old output's place is theirs.
            leaving = earlier.outputs.keys() - self.digests().keys()
            owned -= {name for name in leaving if job.store.digest(f"{job.folder}/{name}") != earlier.outputs[name]}
        place.record(owned | set(self.staged))
        if earlier and earlier.fingerprint != job.fingerprint:
            self._withdraw(earlier)
        if not earlier or earlier.fingerprint != job.fingerprint:
            place.remove(name for name in owned if name.endswith(f"/{NAME}") and not self._keeps_all_of(name))
        for neighbour in place.neighbours():
            owned -= neighbour.owned()
            if self._displaces(neighbour):
                neighbour.withdraw()
        return owned - self.digests().keys()

    def _withdraw(self, earlier: Manifest) -> None:
        """If outputs are kept, a manifest of those alone takes its place. It is that of no finished run."""
        uri = f"{self._job.folder}/{self._job.manifest_name}"
        if not self._kept:
            self._job.store.delete(uri)
            return
        interim = self.staging_uri(self._job.manifest_name)
        document = earlier.document | {"fingerprint": "", "outputs": listing_of(self._kept)}
        self._job.store.write(interim, documents.encode(document))
        self._job.store.copy(interim, uri)

    def _keeps_all_of(self, name: str) -> bool:
        """Whether this output, which is a subfolder's own manifest, lists only files that are kept."""
        folder = name.removesuffix(f"/{NAME}")
        try:
            inner = Manifest.load(f"{self._job.folder}/{folder}")
        except BadFileError:
            return False
        return inner is not None and all(f"{folder}/{file}" in self._kept for file in inner.outputs)

    def _displaces(self, neighbour: Place) -> bool:
        """Whether a staged file will replace another that the neighbour's manifest lists."""
        manifest = neighbour.manifest()
        if manifest is None:
            return False
        return any(
            name in manifest.outputs and manifest.outputs[name] != digest for name, (_, digest) in self.staged.items()
        )


def listing_of(digests: Mapping[str, Digest]) -> Json:
    """The outputs, as a manifest lists them."""
    return {name: {"size": digest.size, "crc32c": f"{digest.crc32c:08x}"} for name, digest in digests.items()}


def _displaced_warning(neighbour: Place) -> str:
    name = f"{neighbour.folder}/{neighbour.manifest_name}"
    return f"{name} was removed, because a file that it lists was replaced by another. Run that part again."


def digest_of(path: Path) -> Digest:
    digest = storage.at(str(path)).digest(str(path))
    if digest is None:
        raise TransientError(f"{path}: the file vanished while it was being written. Run again.")
    return digest


class OvertakenError(TensormillError):
    """The output folder is now another run's."""


def overtaken(job: AnyJob) -> OvertakenError:
    return OvertakenError(
        f"{job.folder}: another run with different input or settings took over this folder, or its "
        ".tensormill folder was removed. Give each run its own output folder."
    )
