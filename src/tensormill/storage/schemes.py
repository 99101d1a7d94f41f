"""The table of schemes, and what can be done with a URI without contacting its store."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from tensormill.errors import UsageError, without_login
from tensormill.storage import variables
from tensormill.storage.local import LocalStore
from tensormill.storage.store import Store


class Scheme(NamedTuple):
    connect: Callable[[], Store]
    """Imports the back end's client, so that other runs do not pay for it."""
    bucket_name: str
    """A regular expression."""
    variables: tuple[str, ...]
    """The environment variables that choose the server."""


def _connect_to_gcs() -> Store:
    from tensormill.storage.gcs.store import GcsStore

    return GcsStore()


def _connect_to_s3() -> Store:
    from tensormill.storage.s3.store import S3Store

    return S3Store()


_S3 = Scheme(_connect_to_s3, r"[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?", variables.S3_CONNECTION)
SCHEMES = {
    "gs": Scheme(_connect_to_gcs, r"[a-z0-9]([a-z0-9._-]*[a-z0-9])?", variables.GCS_CONNECTION),
    "s3": _S3,
    "minio": _S3,
}
"""Every kind of bucket. A location without a scheme is a path."""

_SUPPORTED = "gs://, s3:// or minio://"
_LOCAL = LocalStore()
_PREFIX = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):/+")  # One slash is enough: pathlib turns gs://b into gs:/b.


def is_path(uri: str) -> bool:
    """Whether the operating system can open this, so that it must be mounted wherever it is used."""
    scheme, separator, _ = uri.partition("://")
    return not separator or scheme not in SCHEMES


def at(uri: str) -> Store:
    """The back end that holds a normalized URI."""
    if is_path(uri):
        return _LOCAL
    scheme = SCHEMES[uri.partition("://")[0]]
    return _connected(scheme, os.getpid(), tuple(map(os.environ.get, scheme.variables)))


def stores_of(uris: Iterable[str]) -> set[Store]:
    """The back ends that hold any of many URIs."""
    schemes = {uri[: uri.find("/")] for uri in uris}  # "gs:", or "" for a path.
    return {at(f"{scheme}//") for scheme in schemes}


@cache
def _connected(scheme: Scheme, process: int, environment: tuple[str | None, ...]) -> Store:
    """One client a process: a forked DataLoader worker must not share its parent's connections."""
    return scheme.connect()


def normalize(location: str | os.PathLike[str]) -> str:
    """An absolute path or a bucket's URI, without a trailing slash."""
    text = os.fspath(location)
    if not text or "\0" in text:
        raise UsageError(f"{text!r} is not a path. Give a local path or a {_SUPPORTED} URI.")
    prefix = _PREFIX.match(text)
    if not prefix:
        return os.path.abspath(os.path.expanduser(text))
    name, rest = prefix[1].lower(), text[prefix.end() :]
    if name == "file":
        return os.path.abspath("/" + rest)
    if name not in SCHEMES:
        raise UsageError(
            f"{without_login(text)}: {name}:// is not supported. Use {_SUPPORTED}, or mount the storage as a volume "
            "(--pvc on a cluster) and give its path."
        )
    if not re.fullmatch(SCHEMES[name].bucket_name, rest.partition("/")[0]):
        raise UsageError(
            f"{without_login(text)}: the URI must start with a bucket's name, as in {name}://my-bucket/latents."
        )
    return f"{name}://{rest.rstrip('/')}"


def basename(uri: str) -> str:
    return uri.rpartition("/")[2]


def parent(uri: str) -> str:
    return uri.rpartition("/")[0]


def is_within(uri: str, folder: str) -> bool:
    """Whether `uri` is the folder, or lies below it."""
    return uri == folder or uri.startswith(folder.rstrip("/") + "/")


def relative(target: str, start: str) -> str | None:
    """The way from the folder `start` to `target`, or None if they are in different stores or buckets."""
    target_bucket, target_path = _split(target)
    start_bucket, start_path = _split(start)
    return posixpath.relpath(target_path, start_path) if target_bucket == start_bucket else None


def follow(start: str, way: str) -> str | None:
    """Where a way from `relative` leads, or None if it leaves the bucket."""
    bucket, path = _split(start)
    if not bucket:
        return posixpath.normpath(f"{path}/{way}")
    inside = posixpath.normpath(f".{path}/{way}")
    if inside.partition("/")[0] == "..":
        return None
    return bucket if inside == "." else f"{bucket}/{inside}"


def _split(uri: str) -> tuple[str, str]:
    """The bucket's own URI, which is empty for a path, and the absolute path within it."""
    if is_path(uri):
        return "", uri
    scheme, _, rest = uri.partition("://")
    bucket, _, path = rest.partition("/")
    return f"{scheme}://{bucket}", f"/{path}"
