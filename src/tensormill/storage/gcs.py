"""Google Cloud Storage."""

import base64
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from google.api_core.exceptions import NotFound, PreconditionFailed

from tensormill.errors import TransientError, changed
from tensormill.storage.base import IN_FLIGHT, Digest, Entry, Source, Store, Version, is_clutter
from tensormill.storage.gcs_client import RETRY, connect, explained, split
from tensormill.storage.gcs_small import SmallObjects
from tensormill.storage.scratch import using_scratch

_COMPOSE_SOURCES = 32
_SMALL_OBJECT = 4 << 20
_SMALL_READ = 64 << 10
_UPLOAD_CHUNK = 32 << 20


class _ObjectSource(Source):
    chunk_bytes = 16 << 20

    def __init__(self, store: "GcsStore", entry: Entry) -> None:
        super().__init__(entry.uri, entry.size)
        self._store, self._entry = store, entry
        self._window = (0, memoryview(b""))

    def _read(self, offset: int, size: int) -> memoryview:
        if size >= _SMALL_READ:
            return memoryview(self._store.download(self._entry, offset, size))
        # Parsers ask for headers a few bytes at a time.
        start, data = self._window
        if size and not (start <= offset and offset + size <= start + len(data)):
            start = max(0, min(offset, self.size - _SMALL_READ))
            data = memoryview(self._store.download(self._entry, start, min(_SMALL_READ, self.size)))
            self._window = (start, data)
        return data[offset - start :][:size]


class GcsStore(Store):
    is_filesystem = False
    high_latency = True
    composes_in_place = True

    def __init__(self) -> None:
        self._client = connect()
        self._small = SmallObjects(self._client)

    def _blob(self, uri: str, generation: Version | None = None) -> Any:
        bucket, name = split(uri)
        return self._client.bucket(bucket).blob(name, generation=generation)

    def _metadata(self, uri: str) -> Any:
        bucket, name = split(uri)
        with explained(uri):
            return self._client.bucket(bucket).get_blob(name, retry=RETRY) if name else None

    def _list(self, uri: str, delimiter: str | None = None) -> Any:
        bucket, name = split(uri)
        fields = "items(name,size,generation),prefixes,nextPageToken"
        prefix = f"{name}/" if name else ""
        return self._client.list_blobs(bucket, prefix=prefix, delimiter=delimiter, fields=fields, retry=RETRY)

    def stat(self, uri: str) -> Entry | None:
        blob = self._metadata(uri)
        return _entry(blob) if blob else None

    def children(self, uri: str) -> tuple[list[Entry], list[str]]:
        with explained(uri):
            listing = self._list(uri, "/")
            files = sorted(_entry(blob) for blob in listing if not blob.name.endswith("/"))
        return files, sorted(prefix[:-1].rpartition("/")[2] for prefix in listing.prefixes)

    def walk(self, uri: str, also: str | None = None) -> Iterator[Entry]:
        found = []
        with explained(uri):
            for entry in map(_entry, self._list(uri)):
                *folders, name = entry.uri[len(uri) + 1 :].split("/")
                hidden = any(is_clutter(folder, folder=True) for folder in folders if folder != also)
                if name and not hidden and not is_clutter(name, folder=False):
                    found.append(entry)
        found.sort(reverse=True)  # Emulators list in another order.
        while found:
            yield found.pop()

    def open(self, entry: Entry) -> Source:
        return _ObjectSource(self, entry)

    def fetch(self, entry: Entry) -> bytes:
        data = self._small.get(entry) if entry.size <= _SMALL_OBJECT else None
        return self.download(entry, 0, entry.size) if data is None else data

    def download(self, entry: Entry, offset: int, size: int) -> bytes:
        """A range of the listed generation. The client checks the CRC32C of a whole object."""
        blob = self._blob(entry.uri, entry.version)
        span = {} if size == entry.size else {"start": offset, "end": offset + size - 1}
        with explained(entry.uri):
            try:
                data: bytes = blob.download_as_bytes(raw_download=True, retry=RETRY, **span)
            except (NotFound, PreconditionFailed):
                raise changed(entry.uri) from None
        if blob.generation not in (None, entry.version):
            raise changed(entry.uri)
        if len(data) != size:
            if self.stat(entry.uri) != entry:
                raise changed(entry.uri)
            raise TransientError(f"{entry.uri}: a download gave {len(data):,} of {size:,} bytes. Run again.")
        return data

    def read(self, uri: str) -> bytes | None:
        with explained(uri), suppress(NotFound):
            data: bytes = self._blob(uri).download_as_bytes(raw_download=True, retry=RETRY)
            return data
        return None

    def digest(self, uri: str) -> Digest | None:
        blob = self._metadata(uri)
        return Digest(blob.size, int.from_bytes(base64.b64decode(blob.crc32c))) if blob else None

    def write(self, uri: str, data: bytes) -> None:
        with self.writing(uri) as path:
            path.write_bytes(data)

    @contextmanager
    def writing(self, uri: str, *, only_if_absent: bool = False, flush: bool = True) -> Iterator[Path]:
        with using_scratch(), tempfile.TemporaryDirectory(prefix="tensormill-") as scratch:
            path = Path(scratch, "upload")
            path.touch()
            yield path
            blob = self._blob(uri)
            blob.chunk_size = _UPLOAD_CHUNK
            # 412 means that the object exists: another attempt's, or ours after a lost reply. Either will do.
            with explained(uri), suppress(PreconditionFailed):
                blob.upload_from_filename(
                    str(path),
                    content_type=_content_type(uri),
                    if_generation_match=0 if only_if_absent else None,
                    checksum="crc32c",
                    retry=RETRY,
                )

    def copy(self, source: str, target: str) -> None:
        self.compose([source], target)

    def compose(self, sources: Sequence[str], target: str) -> None:
        if len(sources) > _COMPOSE_SOURCES:
            groups = [sources[i : i + _COMPOSE_SOURCES] for i in range(0, len(sources), _COMPOSE_SOURCES)]
            joined = [f"{target}.{uuid.uuid4().hex}" for _ in groups]
            with ThreadPoolExecutor(IN_FLIGHT) as pool:
                list(pool.map(self.compose, groups, joined))
                self.compose(joined, target)
                list(pool.map(self.delete, joined))
            return
        blob = self._blob(target)
        blob.content_type = _content_type(target)
        with explained(target):
            try:
                blob.compose([self._blob(source) for source in sources], retry=RETRY)
            except NotFound:
                raise TransientError(f"{target}: one of its parts has vanished. Run again.") from None

    def delete(self, uri: str) -> None:
        with explained(uri), suppress(NotFound):
            self._blob(uri).delete(retry=RETRY)

    def delete_tree(self, uri: str) -> None:
        with explained(uri):
            doomed = [_entry(blob).uri for blob in self._list(uri)]
        with ThreadPoolExecutor(IN_FLIGHT) as pool:
            list(pool.map(self.delete, doomed))

    def prune(self, uri: str) -> None:
        """A bucket has no folders to remove."""


def _entry(blob: Any) -> Entry:
    return Entry(f"gs://{blob.bucket.name}/{blob.name}", blob.size, blob.generation)


def _content_type(uri: str) -> str:
    known = {"html": "text/html; charset=utf-8", "json": "application/json"}
    return known.get(uri.rpartition(".")[2], "application/octet-stream")
