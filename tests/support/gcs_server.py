"""The part of Cloud Storage's JSON API that tensormill uses, with paging, preconditions, latency and faults."""

import base64
import itertools
import json
import re
import time
from urllib.parse import unquote

import google_crc32c

from tests.support.http import Loopback, Reply

BUCKET = "fake"


def error(status):
    return Reply(status, {"error": {"code": status, "message": f"injected {status}"}})


class FakeGcs(Loopback):
    def __init__(self, latency=0.0, page_size=3):
        super().__init__()
        self.objects, self.latency, self.page_size = {}, latency, page_size
        self.fault = lambda request, serve: serve()
        self._generations = itertools.count(1000)

    def put(self, name, data):
        self.objects[name] = (
            data,
            next(self._generations),
            base64.b64encode(google_crc32c.value(data).to_bytes(4)).decode(),
        )
        return self._metadata(name)

    def answer(self, request):
        time.sleep(self.latency)
        return self.fault(request, lambda: self._serve(request))

    def _metadata(self, name):
        data, generation, crc = self.objects[name]
        return {"bucket": BUCKET, "name": name, "size": str(len(data)), "generation": str(generation), "crc32c": crc}

    def _serve(self, request):
        match = re.fullmatch(rf"(?:/upload|/download)?/storage/v1/b/{BUCKET}/o(?:/([^/]+)(/compose)?)?", request.path)
        if not match:
            return error(404)
        name = unquote(match[1] or "")
        if match[2]:
            sources = [source["name"] for source in json.loads(request.body)["sourceObjects"]]
            if len(sources) > 32 or not all(source in self.objects for source in sources):
                return error(400 if len(sources) > 32 else 404)
            return Reply(200, self.put(name, b"".join(self.objects[source][0] for source in sources)))
        if not name:
            return self._upload(request) if request.method == "POST" else self._list(request.query)
        if name not in self.objects or int(request.query.get("generation", 0)) not in (0, self.objects[name][1]):
            return error(404)
        if request.method == "DELETE":
            self.objects.pop(name, None)
            return Reply(204)
        return (
            self._download(name, request) if request.query.get("alt") == "media" else Reply(200, self._metadata(name))
        )

    def _upload(self, request):
        boundary = b"--" + request.headers["Content-Type"].partition("boundary=")[2].strip('"').encode()
        metadata, data = (part.partition(b"\r\n\r\n")[2][:-2] for part in request.body.split(boundary)[1:3])
        metadata = json.loads(metadata)
        if base64.b64decode(metadata["crc32c"]) != google_crc32c.value(data).to_bytes(4):
            return error(400)
        if request.query.get("ifGenerationMatch") == "0" and metadata["name"] in self.objects:
            return error(412)
        return Reply(200, self.put(metadata["name"], data))

    def _download(self, name, request):
        data, generation, crc = self.objects[name]
        headers = {"X-Goog-Generation": generation, "X-Goog-Hash": f"crc32c={crc}"}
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
