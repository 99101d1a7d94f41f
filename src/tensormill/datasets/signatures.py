"""What a file's headers say of it: the name, dtype and shape of each entry."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from tensormill.datasets import words
from tensormill.files import dtypes
from tensormill.files.container import BARE, TensorFile
from tensormill.files.documents import Json
from tensormill.files.lazy import LazyArray

Shape = tuple[int, ...]
ANY = -1
"""In a shape, a length that varies."""
OTHER = "other"
"""The dtype of an entry that is no numeric array, such as a caption."""
LATENT = "vae_output"

_SIZE = re.compile(r"(?<![0-9A-Za-z])[0-9]+(?:x[0-9]+)+(?![0-9A-Za-z])")
_ITEM = re.compile(
    r"(?:^|(?<=/))((?:demo|episode|ep|traj|trajectory|rollout|step|sample|item|clip|utt|seq)?[-_]?)[0-9]+(?=/)", re.I
)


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


def of(file: TensorFile, arrays: dict[str, LazyArray] | None = None) -> Signature:
    """`arrays` are the file's fields, if the caller has opened them."""
    arrays = file.fields() if arrays is None else arrays
    return _named(
        tuple(
            [
                (name, OTHER, (), False)
                if (array := arrays.get(name)) is None
                else (name, dtypes.name_of(array.dtype), array.shape, array.counts_rows)
                for name in ([BARE] if file.keys is None else sorted(file.keys))
            ]
        )
    )


@lru_cache(maxsize=64)
def _named(headers: tuple[tuple[str, str, Shape, bool], ...]) -> Signature:
    """Most files are like one just before them, and plain tuples cost far less to make."""
    return tuple(Header(*header) for header in headers)


@lru_cache(maxsize=4096)
def generic(name: str) -> str:
    """The name with `*` for a size or an episode's number, as in `latents_*` and `data/demo_*/actions`."""
    return _ITEM.sub(_without_number, _SIZE.sub("*", name))


def _without_number(item: re.Match[str]) -> str:
    is_tuple_position = item.start() == 0 and not item[1]  # The items of a tuple are not alike.
    return item[0] if is_tuple_position else f"{item[1]}*"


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


def _precedence(header: Header) -> tuple[int, ...]:
    has_axes, is_data = bool(header.shape), not words.names_a_label(header.name)
    is_latent = len(header.shape) > 1 and words.names_a_latent(header.name)
    size = math.prod(header.shape)
    return has_axes, header.name == LATENT, is_data, is_float(header.dtype), is_latent, size


def fits(shape: Sequence[int], wanted: Sequence[int]) -> bool:
    return len(shape) == len(wanted) and all(want in (ANY, length) for length, want in zip(shape, wanted, strict=True))


def shown(shape: Sequence[int]) -> str:
    return f"[{', '.join('any' if length == ANY else str(length) for length in shape)}]"
