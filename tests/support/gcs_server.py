"""The part of Cloud Storage's JSON API that tensormill uses, with paging, preconditions, latency and faults."""

import base64
import datetime
import gzip
import itertools
import json
import re
import threading
import time
import uuid
from typing import NamedTuple
from urllib.parse import unquote

import google_crc32c

from tests.support.http import Loopback, Reply

BUCKET = "fake"


class Stored(NamedTuple):
    data: bytes
    generation: int
    crc32c: str
    updated: str
    encoding: str | None


def error(status, message=""):
    return Reply(status, {"error": {"code": status, "message": message or f"injected {status}"}})


def _crc32c(data):
    return base64.b64encode(google_crc32c.value(data).to_bytes(4)).decode()


class FakeGcs(Loopback):
    def __init__(self, latency=0.0, page_size=3):
        super().__init__()
        self.objects, self.latency, self.page_size = {}, latency, page_size
        self.requester_pays = False
        self.fault = lambda request, serve: serve()
        self._generations, self._sessions, self._lock = itertools.count(1000), {}, threading.RLock()

    def put(self, name, data, encoding=None):
        now = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        with self._lock:
            self.objects[name] = Stored(data, next(self._generations), _crc32c(data), now, encoding)
            return self._metadata(name)

    def answer(self, request):
        time.sleep(self.latency)

        def serve(**changes):
            with self._lock:
                return self._serve(request._replace(**changes))

        return self.fault(request, serve)

    def _metadata(self, name):
        stored = self.objects[name]
        return {
            "bucket": BUCKET,
            "name": name,
            "size": str(len(stored.data)),
            "generation": str(stored.generation),
            "crc32c": stored.crc32c,
            "updated": stored.updated,
            "contentEncoding": stored.encoding,
        }

    def _serve(self, request):
        if request.path in self._sessions:
            return self._resume(request)
        match = re.fullmatch(rf"(?:/upload|/download)?/storage/v1/b/{BUCKET}/o(?:/([^/]+)(/compose)?)?", request.path)
        if not match:
            return error(404)
        if self.requester_pays and "userProject" not in request.query:
            return error(400, "Bucket is a requester pays bucket but no user project provided.")
        name = unquote(match[1] or "")
        if match[2]:
            sources = [source["name"] for source in json.loads(request.body)["sourceObjects"]]
            if len(sources) > 32 or not all(source in self.objects for source in sources):
                return error(400 if len(sources) > 32 else 404)
            return self._create(name, b"".join(self.objects[source].data for source in sources), None, request.query)
        if not name:
            return self._upload(request) if request.method == "POST" else self._list(request.query)
        if name not in self.objects or int(request.query.get("generation", 0)) not in (0, self._generation(name)):
            return error(404)
        if not self._meets_condition(name, request.query):
            return error(412)
        if request.method == "DELETE":
            del self.objects[name]
            return Reply(204)
        if request.query.get("alt") == "media":
            return self._download(self.objects[name], request)
        return Reply(200, self._metadata(name))

    def _generation(self, name):
        return self.objects[name].generation if name in self.objects else 0

    def _meets_condition(self, name, query):
        return query.get("ifGenerationMatch") in (None, str(self._generation(name)))

    def _create(self, name, data, crc32c, query):
        if crc32c not in (None, _crc32c(data)):
            return error(400, f'Provided CRC32C "{crc32c}" doesn\'t match calculated CRC32C "{_crc32c(data)}".')
        return Reply(200, self.put(name, data)) if self._meets_condition(name, query) else error(412)

    def _upload(self, request):
        if request.query["uploadType"] == "resumable":
            path = f"/session/{uuid.uuid4().hex}"
            self._sessions[path] = json.loads(request.body)["name"], request.query, bytearray()
            return Reply(200, headers={"Location": self.url + path})
        boundary = b"--" + request.headers["Content-Type"].partition("boundary=")[2].strip('"').encode()
        metadata, data = (part.partition(b"\r\n\r\n")[2][:-2] for part in request.body.split(boundary)[1:3])
        metadata = json.loads(metadata)
        return self._create(metadata["name"], data, metadata["crc32c"], request.query)

    def _resume(self, request):
        name, query, received = self._sessions[request.path]
        start, total = re.fullmatch(r"bytes (?:(\d+)-\d+|\*)/(\d+|\*)", request.headers["Content-Range"]).groups()
        if start:
            received[int(start) :] = request.body
        if total != str(len(received)):
            return Reply(308, headers={"Range": f"bytes=0-{len(received) - 1}"} if received else {})
        crc32c = request.headers.get("X-Goog-Hash", "").removeprefix("crc32c=") or None
        return self._create(name, bytes(received), crc32c, query)

    def _download(self, stored, request):
        data = stored.data
        headers = {"X-Goog-Generation": stored.generation, "X-Goog-Hash": f"crc32c={stored.crc32c}"}
        if stored.encoding:
            headers["X-Goog-Stored-Content-Encoding"] = stored.encoding
            if "gzip" not in request.headers.get("Accept-Encoding", ""):
                return Reply(200, gzip.decompress(data), headers)
            headers["Content-Encoding"] = stored.encoding
        if not (span := re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("Range", ""))):
            return Reply(200, data, headers)
        part = data[int(span[1]) : int(span[2] or len(data)) + 1]
        return Reply(
            206, part, headers | {"Content-Range": f"bytes {span[1]}-{int(span[1]) + len(part) - 1}/{len(data)}"}
        )

    def _list(self, query):
        prefix, names = query.get("prefix", ""), set()
        for name in list(self.objects):
            if name.startswith(prefix):
                folder, slash, _ = name[len(prefix) :].partition("/")
                names.add((prefix + folder + "/", True) if slash and "delimiter" in query else (name, False))
        rest = sorted(item for item in names if item[0] > query.get("pageToken", ""))
        page = rest[: self.page_size]
        body = {
            "items": [self._metadata(name) for name, is_folder in page if not is_folder],
            "prefixes": [name for name, is_folder in page if is_folder],
        }
        return Reply(200, body | ({"nextPageToken": page[-1][0]} if len(rest) > len(page) else {}))
