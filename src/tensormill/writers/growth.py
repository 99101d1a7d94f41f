"""Tells whether input was only added since a pack was written, so that the pack can grow.

A manifest records the recipe of its samples, and the sum of a stamp for each input item that gave any. The samples'
names say which of today's items those were. If their stamps still have that sum, none has changed or gone.
"""

import marshal
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import xxhash

from tensormill.dataset.layouts import packed
from tensormill.dataset.layouts.packed import Pack
from tensormill.errors import BadFileError
from tensormill.formats.documents import Json
from tensormill.formats.dtypes import Array
from tensormill.formats.manifest import Manifest
from tensormill.storage import Entry
from tensormill.writers.model import Output

_MODULUS = 1 << 128


def stamp(name: str, files: Iterable[Entry], *more: Any) -> int:
    """Of an input item, whose folder may move. `more` are plain values on which its samples depend, such as a label."""
    versions = [(entry.size, entry.version, entry.touched) for entry in files]
    return xxhash.xxh3_128_intdigest(marshal.dumps((name, versions, more), 2))  # Later versions note shared objects.


def record(output: Output, earlier: Pack | None, stamps: int) -> Json:
    """For the manifest. `stamps` is the sum of the new items' stamps."""
    before = int(earlier.manifest["inputs"]["stamps"], 16) if earlier else 0
    return {"recipe": output.recipe, "stamps": f"{(before + stamps) % _MODULUS:032x}"}


def new_inputs(earlier: Manifest, output: Output, items: Iterable[tuple[str, str, int]]) -> list[bool] | None:
    """For each item, whether the earlier output lacks it. None if that output cannot grow into this one.

    An item is its split, its name and its stamp. The name is that of its samples, with or without their `#ID`.
    """
    packs = packed.packs_of(earlier) if packed.is_pack(earlier) and output.layout == "pack" else {}
    recipes = {pack.manifest.document.get("inputs", {}).get("recipe") for pack in packs.values()}
    if not output.recipe or recipes != {output.recipe}:
        return None
    try:
        known = {split: _known_names(pack) for split, pack in packs.items()}
    except BadFileError:
        return None
    sums, is_new = dict.fromkeys(packs, 0), []
    for split, name, own in items:
        is_new.append(split not in known or not _is_among(name, known[split]))
        if not is_new[-1]:
            sums[split] += own
    if any(record(output, None, sums[split]) != pack.manifest["inputs"] for split, pack in packs.items()):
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
