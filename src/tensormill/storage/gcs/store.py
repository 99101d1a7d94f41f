"""The `Store` for gs:// URIs."""

import base64
import uuid
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from google.api_core.exceptions import NotFound, PreconditionFailed

from tensormill.errors import TransientError, changed
from tensormill.storage.bucket import BucketStore, Download, Head, content_type, is_gzip, part_vanished, split
from tensormill.storage.connections import SMALL_OBJECT_BYTES, STALL_SECONDS
from tensormill.storage.crcs import CRC32C, Checksum
from tensormill.storage.gcs.client import RETRY, SmallObjects, billing_project, connect, explained
from tensormill.storage.store import IN_FLIGHT, Entry, Version

_COMPOSE_SOURCES = 32
_UPLOAD_CHUNK = 32 << 20


class GcsStore(BucketStore):
    def __init__(self) -> None:
        super().__init__()
        self._client, self._payer = connect(), billing_project()
        self._small = SmallObjects(self._client)

    def _bucket(self, uri: str) -> Any:
        return self._client.bucket(split(uri)[0], user_project=self._payer)

    def _blob(self, uri: str, generation: Version | None = None) -> Any:
        return self._bucket(uri).blob(split(uri)[1], generation=generation)

    def _metadata(self, uri: str) -> Any:
        def ask() -> Any:
            with explained(uri):
                return self._bucket(uri).get_blob(split(uri)[1], **_request_options())

        return self._unless_absent(uri, ask) if split(uri)[1] else None

    def _first_name(self, uri: str, prefix: str) -> str | None:
        with explained(uri):
            blobs = self._bucket(uri).list_blobs(prefix=prefix, max_results=1, **_request_options())
            return next((blob.name for blob in blobs), None)

    def uses_tls(self, uri: str) -> bool:
        return bool(self._client.api_endpoint.startswith("https:"))

    def _list(self, uri: str, delimiter: str | None = None, properties: str = "name,size,generation") -> Any:
        name = split(uri)[1]
        fields = f"items({properties}),prefixes,nextPageToken"
        prefix = f"{name}/" if name else ""
        return self._bucket(uri).list_blobs(prefix=prefix, delimiter=delimiter, fields=fields, **_request_options())

    def head(self, uri: str) -> Head | None:
        blob = self._metadata(uri)
        if blob is None:
            return None
        checksum = Checksum(CRC32C, int.from_bytes(base64.b64decode(blob.crc32c))) if blob.crc32c else None
        return Head(_entry(blob), checksum, is_gzip(blob.content_encoding))

    def children(self, uri: str) -> tuple[list[Entry], list[str]]:
        with explained(uri):
            listing = self._list(uri, "/")
            files = sorted(_entry(blob) for blob in listing if not blob.name.endswith("/"))
        return files, sorted(prefix[:-1].rpartition("/")[2] for prefix in listing.prefixes)

    def _objects(self, uri: str) -> Iterator[Entry]:
        with explained(uri):
            yield from map(_entry, self._list(uri))

    def last_written(self, uri: str) -> float | None:
        file = self._metadata(uri)
        with explained(uri):
            blobs: Iterable[Any] = [file] if file else self._list(uri, properties="name,updated")
            return max((blob.updated.timestamp() for blob in blobs), default=None)

    def download(self, entry: Entry, offset: int, size: int) -> Download:
        if size == entry.size <= SMALL_OBJECT_BYTES and (download := self._small.get(entry)):
            return download
        blob = self._blob(entry.uri, entry.version)
        span = {} if size == entry.size else {"start": offset, "end": offset + size - 1}
        with explained(entry.uri):
            try:
                data: bytes = blob.download_as_bytes(raw_download=True, **_request_options(), **span)
            except NotFound:
                raise changed(entry.uri) from None
        if blob.generation not in (None, entry.version):
            raise changed(entry.uri)
        gzipped = is_gzip(blob.content_encoding)
        if gzipped and len(data) == entry.size:  # The range of a gzipped object may be ignored.
            data = data[offset : offset + size]
        if len(data) != size:
            if self.stat(entry.uri) != entry:
                raise changed(entry.uri)
            raise TransientError(f"{entry.uri}: a download gave {len(data):,} of {size:,} bytes. Run again.")
        return Download(data, gzipped)

    def _download_latest(self, uri: str) -> Download | None:
        blob = self._blob(uri)
        with explained(uri), suppress(NotFound):
            data = blob.download_as_bytes(raw_download=True, **_request_options())
            return Download(data, is_gzip(blob.content_encoding))
        return None

    def _upload(self, path: Path, uri: str, only_if_absent: bool) -> None:
        blob = self._blob(uri)
        blob.chunk_size = _UPLOAD_CHUNK
        with explained(uri):
            try:
                blob.upload_from_filename(
                    str(path),
                    content_type=content_type(uri),
                    if_generation_match=0 if only_if_absent else None,
                    checksum="crc32c",
                    retry=RETRY,
                )
            except PreconditionFailed:
                # Another attempt's object will do, or ours after a lost reply. But a policy also answers 412.
                if not (only_if_absent and self.head(uri)):
                    raise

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
        blob.content_type = content_type(target)
        with explained(target):
            try:
                blob.compose([self._blob(source) for source in sources], retry=RETRY)
            except NotFound:
                raise part_vanished(target) from None

    def delete(self, uri: str) -> None:
        with explained(uri), suppress(NotFound):
            self._blob(uri).delete(**_request_options())


def _request_options() -> dict[str, Any]:
    """The options of a request that the server answers at once. Uploads and joins keep the client's longer timeout."""
    return {"retry": RETRY, "timeout": STALL_SECONDS}


def _entry(blob: Any) -> Entry:
    return Entry(f"gs://{blob.bucket.name}/{blob.name}", blob.size, blob.generation)
