"""Which entries of a file make up a sample.

A size in a name, as in `latents_64x96`, is no part of the field's name, and nor is the number in `demo_7/actions`.
A file that has a field in several sizes, or in several such groups, holds a sample for each.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tensormill.dataset import signatures
from tensormill.dataset.keyed import Keyed
from tensormill.errors import BadFileError
from tensormill.formats.container import TensorFile, listed
from tensormill.formats.lazy import LazyArray
from tensormill.formats.tensor import Tensor

_SAMPLES = "demo|episode|ep|traj|trajectory|rollout|sample|item|utt|utterance|seq|trial|scene"
_GROUP = re.compile(rf"(?i)(?<![^/])((?:{_SAMPLES})[_-]?)(\d{{1,18}})(?=/)")
_SIZE = re.compile(r"\d+(?:x\d+)+")


class Spelling(NamedTuple):
    field: str
    variant: str
    """The size or the number, if there is one."""


@lru_cache(maxsize=4096)
def spelling(key: str) -> Spelling:
    if group := _GROUP.search(key):
        return Spelling(f"{key[: group.start()]}{group[1]}*{key[group.end() :]}", group[0])
    plain = signatures.without_size(key)
    return Spelling(plain, " ".join(_SIZE.findall(key))) if plain and plain != key else Spelling(key, "")


def as_files(file: TensorFile, keyed: Keyed | None) -> tuple[list[TensorFile], set[str]]:
    """The file itself, or else each of its named samples. Also the entries that belong to none."""
    if keyed is None or file.keys is None:
        return [file], set()
    return keyed.open(file)


def samples_in(file: TensorFile, fields: tuple[str, ...]) -> dict[str, list[str]]:
    """The keys of these fields for each of the file's samples, by variant. A lone sample's variant is empty."""
    found = _samples(tuple(file.keys or ()), fields)
    if isinstance(found, str):
        reason = f"it has no key {found}. Its keys: {listed(file.keys or ())}."
        advice = "Choose the fields with --key, or leave the file out with --exclude."
        raise BadFileError(file.uri, f"{reason} {advice}", "missing-key")
    return found


@lru_cache(maxsize=256)
def _samples(keys: tuple[str, ...], fields: tuple[str, ...]) -> dict[str, list[str]] | str:
    """Or else what is missing."""
    spelled: dict[str, dict[str, str]] = {field: {} for field in fields}
    for key in keys:
        field, variant = spelling(key)
        if key in spelled:
            spelled[key][""] = key
        elif field in spelled:
            spelled[field][variant] = key
    for field, variants in spelled.items():
        if not variants:
            return repr(field)
    if all(len(variants) == 1 for variants in spelled.values()):
        return {"": [next(iter(spelled[field].values())) for field in fields]}
    every = sorted({variant for variants in spelled.values() for variant in variants}, key=lambda v: (len(v), v))
    shared = {field: variants[""] for field, variants in spelled.items() if list(variants) == [""]}
    if not any("" in variants for field, variants in spelled.items() if field not in shared):
        every = list(filter(None, every))
    for variant in every:
        for field in fields:
            if field not in shared and variant not in spelled[field]:
                return f"{field!r} for {variant or 'its other arrays without a size'}"
    return {variant: [shared.get(field) or spelled[field][variant] for field in fields] for variant in every}


def key_for(file: TensorFile, field: str, variant: str) -> str:
    """The entry that holds a field for one of the file's samples. Failing that, the field's own name."""
    spelled = _by_variant(tuple(file.keys or ()), field)
    if not variant and len(spelled) == 1:
        return next(iter(spelled.values()))
    return spelled.get(variant, field)


@lru_cache(maxsize=16)
def _by_variant(keys: tuple[str, ...], field: str) -> dict[str, str]:
    return {spelling(key).variant: key for key in keys if spelling(key).field == field}


def array(file: TensorFile, key: str) -> LazyArray:
    """A lone Python number counts too, since it was asked for."""
    value = file.get(key)
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < 1 << 63):
        return Tensor.of(file.uri, np.array(value))
    return file.tensor(key)


def left_out(file: TensorFile, used: Sequence[str]) -> set[str]:
    """The fields of the file's other entries."""
    return {spelling(key).field for key in set(file.keys or ()).difference(used)}
