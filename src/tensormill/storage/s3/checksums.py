"""An object's ETag and checksums, from the headers of an S3 reply. The headers' names are in lower case."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence

from tensormill.storage.crcs import ALGORITHMS, CRC32C, Checksum
from tensormill.storage.store import Digest

Headers = Mapping[str, str]

_DIGEST = "tensormill-digest"
_CRC = re.compile(r"[A-Za-z0-9+/]{6}==|[A-Za-z0-9+/]{11}=")
"""32 or 64 bits. A checksum of the parts' checksums may end in their count."""


def metadata(digest: Digest) -> dict[str, str]:
    """Few servers keep a CRC32C, so tensormill stores its own with each object."""
    return {_DIGEST: f"{digest.size}-{digest.crc32c:08x}"}


def etag(text: str) -> str:
    """Servers differ in where they put quotes, and a proxy may mark an ETag as weak."""
    return text.removeprefix("W/").strip('"')


def of_object(headers: Headers, size: int) -> Checksum | None:
    """The CRC of all of an object's bytes."""
    if ours := re.fullmatch(rf"{size}-([0-9a-f]{{8}})", headers.get(f"x-amz-meta-{_DIGEST}", "")):
        return Checksum(CRC32C, int(ours[1], 16))
    # Servers from before that header have only composite checksums of multipart uploads, whose ETags end in a count.
    usual = "COMPOSITE" if "-" in headers.get("etag", "") and "x-amz-checksum-crc64nvme" not in headers else ""
    return None if headers.get("x-amz-checksum-type", usual) == "COMPOSITE" else _stated(headers)


def parts_with_crcs(headers: Headers) -> int:
    """How many parts an object was uploaded in, if each has a CRC. That is how boto3 uploads a large file."""
    texts = (headers.get(f"x-amz-checksum-{algorithm.name}", "") for algorithm in ALGORITHMS)
    counts = (text.partition("-")[2] for text in texts)
    return next((int(count) for count in counts if count.isdecimal()), 0)


def of_parts(whole: Headers, parts: Sequence[Headers]) -> Checksum | None:
    """An object's CRC from those of its parts, in order. They count only if they give its composite checksum."""
    stated = [checksum for headers in parts if (checksum := _stated(headers))]
    if len(stated) != len(parts) or stated[0].algorithm.name == "crc64nvme":  # That one is never composite.
        return None
    algorithm = stated[0].algorithm
    composite = algorithm.compute(b"".join(checksum.value.to_bytes(4) for checksum in stated))
    expected = f"{base64.b64encode(composite.to_bytes(4)).decode()}-{len(parts)}"
    if whole.get(f"x-amz-checksum-{algorithm.name}") != expected:
        return None
    crc = 0
    for checksum, headers in zip(stated, parts, strict=True):
        crc = algorithm.combine(crc, checksum.value, int(headers["content-length"]))
    return Checksum(algorithm, crc)


def _stated(headers: Headers) -> Checksum | None:
    for algorithm in ALGORITHMS:
        if _CRC.fullmatch(text := headers.get(f"x-amz-checksum-{algorithm.name}", "")):
            return Checksum(algorithm, int.from_bytes(base64.b64decode(text)))
    return None


def vouch_for(headers: Headers, data: bytes) -> bool:
    """Whether a whole object agrees with its CRC or, where it has none, has its MD5 as its ETag."""
    if expected := of_object(headers, len(data)):
        return expected.algorithm.compute(data) == expected.value
    return may_be_md5(headers) and hashlib.md5(data, usedforsecurity=False).hexdigest() == etag(headers["etag"])


def may_be_md5(headers: Headers) -> bool:
    """Some servers' ETags look like an MD5 and are none."""
    return len(etag(headers.get("etag", ""))) == 32 and "kms" not in headers.get("x-amz-server-side-encryption", "")
