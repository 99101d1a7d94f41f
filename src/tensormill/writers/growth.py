"""Tells whether input was only added since a pack was written, so that the pack can grow.

A manifest records the recipe of its samples, and the sum of a stamp for each input item that gave any. The samples'
names say which of today's items those were. If their stamps still have that sum, none has changed or gone.

A chmod, or mounting a volume, moves only the change times. The files are then read, and a sum of their bytes decides.
"""

import marshal
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import xxhash

from tensormill import storage
from tensormill.dataset.layouts import packed
from tensormill.dataset.layouts.packed import Pack
from tensormill.errors import BadFileError
from tensormill.formats.documents import Json
from tensormill.formats.dtypes import Array
from tensormill.formats.manifest import Manifest
from tensormill.storage import Entry, Source
from tensormill.writers.model import Output

_MODULUS = 1 << 128
_SUMS = ("listed", "touched", "content")


class Stamp(NamedTuple):
    """Of an input item, whose folder may move."""

    files: Sequence[Entry]
    listed: int
    """Stands for its name, and its files' sizes and versions."""
    touched: int
    """Stands for their change times too."""


def stamp(name: str, files: Sequence[Entry], *more: Any) -> Stamp:
    """`more` are plain values on which the item's samples depend, such as a label."""
    listed = _hash((name, [(entry.size, entry.version) for entry in files], more))
    return Stamp(files, listed, _hash((listed, [entry.touched for entry in files])))


def sums(item: Stamp, output: Output, sources: Sequence[Source] = ()) -> dict[str, int]:
    """What the item adds to its pack's record. `sources` are its files, if they are open."""
    return {"listed": item.listed, "touched": item.touched, "content": _content(item, output, sources)}


def _content(item: Stamp, output: Output, sources: Sequence[Source] = ()) -> int:
    """Stands for the bytes of its local files."""
    marks = []
    for at, entry in enumerate(item.files):
        if entry.touched and entry.size <= output.hashed_bytes:
            running = xxhash.xxh3_128()
            for chunk in (sources[at] if sources else storage.open_entry(entry)).chunks():
                running.update(chunk)
            marks.append(running.intdigest())
        else:
            marks.append(entry.touched)
    return _hash((item.listed, marks))


def _hash(values: Any) -> int:
    return xxhash.xxh3_128_intdigest(marshal.dumps(values, 2))  # Later versions note shared objects.


def record(output: Output, earlier: Pack | None, added: Iterable[Mapping[str, int]]) -> Json:
    """For the manifest. `added` has the sums of each new shard."""
    total = _sums_of(earlier) if earlier else Counter[str]()
    for own in added:
        total.update(own)
    return {"recipe": output.recipe} | {name: f"{total[name] % _MODULUS:032x}" for name in _SUMS}


def _sums_of(pack: Pack) -> Counter[str]:
    return Counter({name: int(pack.manifest["inputs"].get(name, "0"), 16) for name in _SUMS})


def new_inputs(
    earlier: Manifest, output: Output, items: Callable[[], Iterable[tuple[str, str, Stamp]]]
) -> list[bool] | None:
    """For each item, whether the earlier output lacks it. None if that output cannot grow into this one.

    An item is its split, its name and its stamp. The name is that of its samples, with or without their `#ID`.
    """
    packs = packed.packs_of(earlier) if packed.is_pack(earlier) and output.layout == "pack" else {}
    recipes = {pack.manifest.document.get("inputs", {}).get("recipe") for pack in packs.values()}
    if not output.recipe or recipes != {output.recipe}:
        return None
    missing, is_new = {split: _sums_of(pack) for split, pack in packs.items()}, []

    def add_up(name: str) -> bool:
        return not any(own[name] % _MODULUS for own in missing.values())

    try:
        known = {split: _known_names(pack) for split, pack in packs.items()}
        for split, name, own in items():
            is_new.append(split not in known or not _is_among(name, known[split]))
            if not is_new[-1]:
                missing[split]["listed"] -= own.listed
                missing[split]["touched"] -= own.touched
        if not add_up("listed"):
            return None
        if not add_up("touched"):
            for (split, _, own), new in zip(items(), is_new, strict=True):
                missing[split]["content"] -= 0 if new else _content(own, output)
            if not add_up("content"):
                return None
    except BadFileError:
        return None
    return is_new if all(map(_is_intact, packs.values())) else None


def _known_names(pack: Pack) -> Array:
    """As sorted numbers, which take less memory."""
    both = (own for name in pack.each_name(range(len(pack))) for own in {name, name.rpartition("#")[0] or name})
    return np.unique(np.fromiter(map(_number, both), np.uint64))


def _number(name: str) -> int:
    return xxhash.xxh3_64_intdigest(os.fsencode(name))


def _is_among(name: str, numbers: Array) -> bool:
    number = np.uint64(_number(name))
    position = numbers.searchsorted(number)
    return bool(position < len(numbers) and numbers[position] == number)


def _is_intact(pack: Pack) -> bool:
    return replace(pack.manifest, outputs=pack.data_files()).intact()
