"""Amazon S3 in memory, with what SeaweedFS lacks: its checksums, grants on a folder, roles, and R2's rule for parts."""

import base64
import hashlib
import itertools
import re
import zlib
from typing import NamedTuple
from urllib.parse import unquote
from xml.sax.saxutils import escape

from awscrt.checksums import crc64nvme

from tests.support.http import Loopback, Reply

_LEAST_PART = 5 << 20
_TIME = "Thu, 01 Jan 2026 00:00:00 GMT"


class Stored(NamedTuple):
    parts: list
    etag: str
    checksum: str | None
    """crc64nvme, crc32, "crc32 of parts" or None."""
    metadata: dict


def refusal(status, code, message):
    return Reply(status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode())


def _xml(text):
    return Reply(200, f"<Result>{text}</Result>".encode())


def _crc32(data):
    return zlib.crc32(data).to_bytes(4)


def _checksum_headers(stored, data, is_part):
    if stored.checksum is None:
        return {}
    kind = "COMPOSITE" if stored.checksum == "crc32 of parts" else "FULL_OBJECT"
    if kind == "COMPOSITE" and not is_part:
        text = f"{base64.b64encode(_crc32(b''.join(map(_crc32, stored.parts)))).decode()}-{len(stored.parts)}"
    else:
        text = base64.b64encode(
            crc64nvme(data).to_bytes(8) if stored.checksum == "crc64nvme" else _crc32(data)
        ).decode()
    return {f"x-amz-checksum-{stored.checksum.split()[0]}": text, "x-amz-checksum-type": kind}


class FakeAws(Loopback):
    """One bucket, under any name."""

    def __init__(self):
        super().__init__()
        self.objects, self._uploads, self._ids = {}, {}, itertools.count()
        self.grants = [""]
        """The prefixes that may be read, written and listed."""
        self.fault = lambda request, serve: serve()

    def put(self, name, data, checksum="crc64nvme", part_size=None, metadata=None):
        """With `part_size`, as a multipart upload would, whose ETag is no MD5."""
        parts = [data[start : start + part_size] for start in range(0, len(data), part_size)] if part_size else [data]
        etag = hashlib.md5(data).hexdigest() + (f"-{len(parts)}" if part_size else "")
        self.objects[name] = Stored(parts, etag, checksum, metadata or {})

    def answer(self, request):
        return self.fault(request, lambda: self._serve(request))

    def _serve(self, request):
        name = unquote(request.path[1:].partition("/")[2])
        denied = refusal(403, "AccessDenied", "no identity-based policy allows the action")
        if not (name or request.query.get("prefix", "")).startswith(tuple(self.grants)):
            return denied
        if not name:
            return self._list(request.query) if "list-type" in request.query else _xml("")
        if request.method in ("PUT", "POST"):
            return self._write(name, request)
        if request.method == "DELETE":
            if "uploadId" not in request.query:
                self.objects.pop(name, None)
            return Reply(204)
        if name not in self.objects:  # Only those who may list the bucket are told so.
            return refusal(404, "NoSuchKey", "no such key") if "" in self.grants else denied
        return self._read(self.objects[name], request)

    def _read(self, stored, request):
        headers = {"ETag": f'"{stored.etag}"', "Last-Modified": _TIME, **stored.metadata}
        number = int(request.query.get("partNumber", 0))
        data = stored.parts[number - 1] if number else b"".join(stored.parts)
        if span := re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("Range", "")):
            headers["Content-Range"] = f"bytes {span[1]}-{span[2]}/{len(data)}"
            return Reply(206, data[int(span[1]) : int(span[2]) + 1], headers)
        if request.headers.get("x-amz-checksum-mode") == "ENABLED":
            headers |= _checksum_headers(stored, data, is_part=bool(number))
        return Reply(200, data, headers)

    def _write(self, name, request):
        metadata = {key.lower(): value for key, value in request.headers.items() if "x-amz-meta-" in key.lower()}
        if "uploads" in request.target.partition("?")[2].split("&"):
            self._uploads[upload := str(next(self._ids))] = (metadata, {})
            return _xml(f"<UploadId>{upload}</UploadId>")
        data = request.body
        if source := request.headers.get("x-amz-copy-source"):
            data = b"".join(self.objects[unquote(source).lstrip("/").partition("/")[2]].parts)
            if span := re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("x-amz-copy-source-range", "")):
                if len(data) <= _LEAST_PART:
                    return refusal(400, "InvalidRequest", "The source is too small for a range.")
                data = data[int(span[1]) : int(span[2]) + 1]
        if "uploadId" not in request.query:
            self.put(name, data, metadata=metadata)
        elif request.method == "PUT":
            self._uploads[request.query["uploadId"]][1][int(request.query["partNumber"])] = data
        else:
            metadata, numbered = self._uploads[request.query["uploadId"]]
            parts = [numbered[number] for number in sorted(numbered)]
            size = len(parts[0])
            if any(len(part) != size or size < _LEAST_PART for part in parts[:-1]) or len(parts[-1]) > size:
                return refusal(400, "InvalidPart", "All non-trailing parts must have the same length.")
            self.put(name, b"".join(parts), part_size=size, metadata=metadata)
        return _xml('<ETag>"any"</ETag>')._replace(headers={"ETag": '"any"'})

    def _list(self, query):
        prefix, files, folders = query.get("prefix", ""), [], set()
        for name, stored in sorted(self.objects.copy().items()):
            folder, slash, _ = name.removeprefix(prefix).partition("/")
            if name.startswith(prefix) and slash and "delimiter" in query:
                folders.add(f"<CommonPrefixes><Prefix>{escape(prefix + folder)}/</Prefix></CommonPrefixes>")
            elif name.startswith(prefix):
                files.append(
                    f"<Contents><Key>{escape(name)}</Key><Size>{sum(map(len, stored.parts))}</Size>"
                    f"<ETag>{stored.etag}</ETag><LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
                )
        return _xml("".join([*files, *sorted(folders)]))
