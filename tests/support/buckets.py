"""A folder in either kind of bucket, with a server whose replies a test can change."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from tests.support.http import Loopback


@dataclass
class Faulty:
    root: str
    server: Loopback
    """It has `fault` and `requests`."""
    put: Callable
    """Takes a name below the root, the data and maybe a content encoding. It uploads as another tool would."""
    error: Callable
    """The reply for a passing fault with this status."""


def is_download(request, name):
    """Whether the request asks for the content of an object with `name` in its path."""
    asks_for_content = request.query.get("alt") == "media" or not (request.query or "/storage/v1/" in request.path)
    return request.method == "GET" and asks_for_content and name in unquote(request.path)


def flipped(reply, at=-1):
    body = bytearray(reply.body)
    body[at] ^= 1
    return reply._replace(body=bytes(body))
