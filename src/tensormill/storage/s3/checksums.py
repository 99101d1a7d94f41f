"""An object's ETag and checksums, from the headers of an S3 reply. The headers' names are in lower case."""

import base64
import hashlib
import re
import zlib
from collections.abc import Mapping

import google_crc32c

from tensormill.storage.store import Digest

Headers = Mapping[str, str]

_DIGEST = "tensormill-digest"
_FULL_CHECKSUM = re.compile(r"[A-Za-z0-9+/]{6}==")  # One that is made of the parts' checksums ends in their count.


def metadata(digest: Digest) -> dict[str, str]:
    """Few servers keep a CRC32C, so tensormill stores its own with each object."""
    return {_DIGEST: f"{digest.size}-{digest.crc32c:08x}"}


def etag(text: str) -> str:
    """Servers differ in where they put quotes, and a proxy may mark an ETag as weak."""
    return text.removeprefix("W/").strip('"')


def crc32c(headers: Headers, size: int) -> int | None:
    if ours := re.fullmatch(rf"{size}-([0-9a-f]{{8}})", headers.get(f"x-amz-meta-{_DIGEST}", "")):
        return int(ours[1], 16)
    return _checksum(headers, "crc32c")


def _checksum(headers: Headers, algorithm: str) -> int | None:
    text = headers.get(f"x-amz-checksum-{algorithm}", "")
    if not _FULL_CHECKSUM.fullmatch(text) or headers.get("x-amz-checksum-type") == "COMPOSITE":
        return None
    return int.from_bytes(base64.b64decode(text))


def matches(headers: Headers, data: bytes) -> bool:
    """Whether a whole object agrees with the best checksum that came with it. With none, it does."""
    if (expected := crc32c(headers, len(data))) is not None:
        return bool(google_crc32c.value(data) == expected)
    if (expected := _checksum(headers, "crc32")) is not None:
        return zlib.crc32(data) == expected
    tag = etag(headers.get("etag", ""))
    is_md5 = len(tag) == 32 and "kms" not in headers.get("x-amz-server-side-encryption", "")
    return not is_md5 or hashlib.md5(data, usedforsecurity=False).hexdigest() == tag


def has_crc(headers: Headers, size: int) -> bool:
    """Without one there is only the ETag, which may look like an MD5 and not be one."""
    return crc32c(headers, size) is not None or _checksum(headers, "crc32") is not None
