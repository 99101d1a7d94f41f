"""Text files with a line for each utterance, as people really save them."""

import codecs
import re
from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from tensormill.errors import BadFileError
from tensormill.formats import limits, opening
from tensormill.formats.dtypes import Array
from tensormill.storage import Source

_PLAIN_NUMBERS = re.compile(rb"(?:\d{1,15}+(?:[ \t]++|$))*+")
_NUMBER = re.compile(r"\+?[0-9]{1,30}(\.[0-9]{0,30})?([eE][+-]?[0-9]{1,2})?")


def lines(source: Source, start: int = 0, stop: int | None = None) -> Iterator[tuple[bytes, int]]:
    """Each line without its ending or outer spaces, and the offset just after it."""
    if start == 0:
        start = _skip_mark(source)
    rest, at = b"", start
    for chunk in source.chunks(start, max(0, (source.size if stop is None else stop) - start)):
        *whole, rest = (rest + chunk).splitlines(keepends=True)  # The last may be cut, even within CRLF.
        for line in whole:
            at += len(line)
            yield line.strip(), at
        if len(rest) > limits.LINE_BYTES:
            raise limits.exceeded(source.uri, "a line has too many bytes", limits.LINE_BYTES)
    if rest:
        yield rest.strip(), at + len(rest)


def _skip_mark(source: Source) -> int:
    lead = bytes(source.read(0, min(64, source.size)))
    if lead:
        opening.check_placeholder(source.uri, lead)
    if lead.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in lead:
        raise BadFileError(source.uri, "it is UTF-16 or binary, not UTF-8 text. Save it as UTF-8.")
    return len(codecs.BOM_UTF8) if lead.startswith(codecs.BOM_UTF8) else 0


def whole_number(uri: str, line_number: int, word: bytes) -> int:
    """A number from 0 up, which may be written as a float."""
    if word.isdigit() and len(word) < 16:
        return int(word)
    text = word.decode(errors="replace").strip()
    if _NUMBER.fullmatch(text):
        value = Decimal(text)
        if value < 10**15 and value == int(value):
            return int(value)
    raise BadFileError(
        uri, f"line {line_number}: {text[:40]!r} is not a whole number of 0 or more, below 10^15.", "bad-number"
    )


def whole_numbers(uri: str, line_number: int, line: bytes) -> Array:
    """The numbers on one line, apart by spaces."""
    if line and _PLAIN_NUMBERS.fullmatch(line):
        return np.fromstring(line, np.int64, sep=" ")
    words = line.decode(errors="replace").split()
    return np.array([whole_number(uri, line_number, word.encode()) for word in words], np.int64)
