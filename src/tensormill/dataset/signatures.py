"""What a file's headers say of it: the name, dtype and shape of each entry."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from tensormill.dataset import words
from tensormill.formats import dtypes
from tensormill.formats.container import BARE, TensorFile
from tensormill.formats.documents import Json
from tensormill.formats.dtypes import DType
from tensormill.formats.lazy import LazyArray

Shape = tuple[int, ...]
ANY = -1
"""In a shape, a length that varies."""
OTHER = "other"
"""The dtype of an entry that is no numeric array, such as a caption."""
LATENT = "vae_output"

_SIZE = re.compile(r"(?<![0-9A-Za-z])[0-9]+(?:x[0-9]+)+(?![0-9A-Za-z])")
_ID = re.compile(r"(?<![^/])(?=[^/]*[0-9]{5})[^/]+")
_MARKED = re.compile(r"^<.+>(?=/|$)")
_SAMPLE = "demo|demonstration|episode|ep|traj|trajectory|rollout|sample|example|record|utt|utterance"
_GROUP = "step|item|clip|seq|sequence|video|run|trial|take|seed|scene|session|subject|patient|game|track|batch|chunk"
"""Only as a group's name do these number samples. The arrays clip_1 and clip_2 come from two text encoders."""
_ITEM = re.compile(rf"(?:^|(?<=/))(?:((?:{_SAMPLE}|{_GROUP})?[-_]?)[0-9]+(?=/)|((?:{_SAMPLE})[-_]?)[0-9]+$)", re.I)


class Form(NamedTuple):
    dtype: str
    shape: Shape

    def to_json(self) -> Json:
        return {"dtype": self.dtype, "shape": [None if length == ANY else length for length in self.shape]}


class Header(NamedTuple):
    """One entry of a file. A bare tensor's name is empty."""

    name: str
    dtype: str
    shape: Shape
    counts_rows: bool = False
    """Whether the format says that the first axis counts rows, as a table's does."""


Signature = tuple[Header, ...]


class Outline(NamedTuple):
    """A signature without its lengths: the generic names, and the name, dtype and rank of the main array."""

    names: frozenset[str]
    main: str | None
    dtype: str
    rank: int


def of(file: TensorFile) -> Signature:
    return of_entries({BARE: file.tensor()} if file.keys is None else file.entries())


def of_entries(entries: Mapping[str, object]) -> Signature:
    headers = [
        (name, value.dtype, value.shape, value.counts_rows) if isinstance(value, LazyArray) else (name, None, (), False)
        for name, value in entries.items()
    ]
    return _named(tuple(headers))


@lru_cache(maxsize=64)
def _named(headers: tuple[tuple[str, DType | None, Shape, bool], ...]) -> Signature:
    """Most files are like one just before them, and plain tuples cost far less to make."""
    named = [
        Header(name, dtypes.name_of(dtype), shape, counts_rows)
        if dtype is not None and dtypes.is_numeric(dtype)
        else Header(name, OTHER, ())
        for name, dtype, shape, counts_rows in headers
    ]
    return tuple(sorted(named))


@lru_cache(maxsize=4096)
def generic(name: str) -> str:
    """The name with `*` for a size, an episode's number or a long id, as in `latents_*` and `data/demo_*/actions`."""
    return _ID.sub("*", _ITEM.sub(_without_number, _SIZE.sub("*", _MARKED.sub("*", name))))


def marked(sample: str, field: str) -> str:
    """A name for one sample's field, in which `generic` knows the sample for an id, whatever it looks like."""
    return f"<{sample}>/{field}" if field else f"<{sample}>"


def unmarked(name: str) -> str:
    """The reverse of `marked`."""
    return _MARKED.sub(lambda sample: sample[0][1:-1], name)


@lru_cache(maxsize=4096)
def variant(name: str) -> tuple[str, str] | None:
    """For a field of one episode or one size, its family and that episode or size."""
    family = family_of(generic(name))
    if family and (sample := _MARKED.match(name)):
        return family, sample[0]
    if family:
        return family, "/".join(name.split("/")[: family.count("/") + 1])
    size = _SIZE.search(name)
    return (family, size[0]) if size else None


def family_of(generic_name: str) -> str:
    """The group that repeats, such as `data/demo_*`. It is empty for names that differ in a size."""
    before, found, _ = generic_name.partition("*/")
    return f"{before}*" if found else ""


def _without_number(item: re.Match[str]) -> str:
    word = item[1] or item[2] or ""
    is_tuple_position = item.start() == 0 and not word  # The items of a tuple are not alike.
    return item[0] if is_tuple_position else f"{word}*"


def without_size(name: str) -> str:
    """`latents` for `latents_64x96`."""
    return re.sub(rf"[-_.]?{_SIZE.pattern}", "", name) or name


def has_size(name: str) -> bool:
    return _SIZE.search(name) is not None


def is_float(dtype: str) -> bool:
    return "float" in dtype


def main_of(headers: Iterable[Header]) -> Header | None:
    """The array that a file is about: a latent, or else the largest of floats that is no mask or label."""
    return max((header for header in headers if header.dtype != OTHER), key=_precedence, default=None)


def main_shape(signature: Signature) -> Shape:
    main = main_of(signature)
    return main.shape if main else ()


@lru_cache(maxsize=256)
def outline_of(signature: Signature) -> Outline:
    names = frozenset([generic(header.name) for header in signature])
    main = main_of(signature)
    if main is None:
        return Outline(names, None, OTHER, 0)
    return Outline(names, generic(main.name), main.dtype, len(main.shape))


def _precedence(header: Header) -> tuple[tuple[bool, ...], int]:
    return _standing(header.name, header.dtype, len(header.shape)), math.prod(header.shape)


@lru_cache(maxsize=4096)
def _standing(name: str, dtype: str, rank: int) -> tuple[bool, ...]:
    is_latent = rank > 1 and words.names_a_latent(name)
    return rank > 0, name == LATENT, not words.names_a_label(name), is_float(dtype), is_latent


def fits(shape: Sequence[int], wanted: Sequence[int]) -> bool:
    return len(shape) == len(wanted) and all(want in (ANY, length) for length, want in zip(shape, wanted, strict=True))


def shown(shape: Sequence[int]) -> str:
    return f"[{', '.join('any' if length == ANY else str(length) for length in shape)}]"
