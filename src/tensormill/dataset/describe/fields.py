"""A part's fields, from the headers of a few of its files, and which field is the main one."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from tensormill.dataset.describe import entries
from tensormill.dataset.describe.shapes import Axes, axes_of
from tensormill.dataset.describe.survey import commonest, grouped
from tensormill.dataset.schema import ANY, OTHER, Field, RawBytes, Shape
from tensormill.dataset.signature import Header, Signature
from tensormill.formats.container import BARE

UNNAMED = "data"
"""The name of a field that has none in its files or their paths."""
VAE_OUTPUT = "vae_output"
"""The key that marks Cerebras's class folders."""
_LATENT = re.compile(r"(?<![a-z])(?:latent|moment|vae)s?(?![a-z])", re.I)
"""Of several arrays, the one that its producer called a latent is the main one."""
_SIZE_IN_KEY = re.compile(r"[-_.]?\*")


class Fields(NamedTuple):
    fields: tuple[Field, ...]
    """The chief one comes first."""
    headers: dict[str, list[Header]]
    """What was seen of each, by name."""
    doubtful: str | None
    """A key for entries that may be samples."""


def fields_of(signatures: Sequence[Signature], bare_name: str, keys: Collection[str], *, batched: bool) -> Fields:
    """`keys` are the user's. A bare tensor among files with named arrays stands for the chief one."""
    named = [signature for signature in signatures if signature and signature[0].name != BARE]
    naming = entries.generic_keys(named or signatures, keys, batched=batched)
    samples = [_by_key(signature, naming.generic) for signature in named or signatures]
    by_key = grouped(((key, header) for sample in samples for key, held in sample.items() for header in held), _first)
    seen = {key: [header for _, header in pairs] for key, pairs in by_key.items()}
    usual = {key: _usual(headers) for key, headers in seen.items()}
    common = [key for key in usual if 2 * len(seen[key]) > len(samples) and is_float(usual[key].dtype)]
    chief = max(common or usual, key=lambda key: _standing(key, usual[key]), default=None)
    fields: list[Field] = []
    headers_by_name: dict[str, list[Header]] = {}
    entry_count = max((len(headers) for key, headers in seen.items() if "*" in key), default=0)
    for key in sorted(seen, key=lambda key: key != chief):
        name = _name_of(key, bare_name)
        name = key if name in headers_by_name or (name != key and name in seen) else name
        rare = is_rare(len(seen[key]), entry_count if "*" in key else len(samples))
        if raw := _raw_bytes(key, usual):
            fields.append(Field(name.removesuffix("_bytes"), key, raw=raw, optional=rare))
        elif usual[key].dtype == OTHER:
            fields.append(Field(name, key, (OTHER,), optional=True))
        else:
            beside = [] if key == chief else [(sample.get(key), sample.get(chief or "")) for sample in samples]
            axes = _axes(seen[key], [(own[0], main[0]) for own, main in beside if own and main], batched)
            optional = rare and key != chief
            fields.append(Field(name, key, (usual[key].dtype,), axes.shape, axes.channels, axes.flat, optional))
        headers_by_name[fields[-1].name] = seen[key]
    if fields and fields[0].key == VAE_OUTPUT and len(fields[0].shape or ()) == 3:
        fields[0] = replace(
            fields[0], shape=(commonest(header.shape[:1] for header in seen[VAE_OUTPUT])[0], ANY, ANY), channels=0
        )
    fields.sort(key=lambda field: field.raw is None)
    return Fields(tuple(fields), headers_by_name, naming.doubtful)


def is_rare(holders: int, samples: int) -> bool:
    """A field that most samples have is required."""
    return 2 * holders <= samples


def _first(pair: tuple[str, Header]) -> str:
    return pair[0]


def _by_key(signature: Signature, generic: dict[str, str]) -> dict[str, list[Header]]:
    return grouped(signature, lambda header: generic[header.name])


def _usual(headers: Sequence[Header]) -> Header:
    """One of the commonest dtype and rank. An entry that is an array anywhere should be one everywhere."""
    arrays = [header for header in headers if header.dtype != OTHER] or headers
    form = commonest((header.dtype, len(header.shape)) for header in arrays)
    return next(header for header in arrays if (header.dtype, len(header.shape)) == form)


def _name_of(key: str, bare_name: str) -> str:
    """`latents` for `latents_*`, and `rgb` for `clips/*/rgb`. `data/demo_*/actions` keeps its name."""
    parts = key.split("/")
    if "*" in parts:
        return "/".join(parts[parts.index("*") + 1 :]) or bare_name
    if "*" in parts[-1]:
        return _SIZE_IN_KEY.sub("", key) or bare_name
    return key or bare_name


def _raw_bytes(key: str, usual: dict[str, Header]) -> RawBytes | None:
    """A tensor may be three columns: NAME_bytes, NAME_shape and NAME_dtype."""
    stem = key.removesuffix("_bytes")
    if stem != key and usual[key].dtype == OTHER and f"{stem}_shape" in usual and f"{stem}_dtype" in usual:
        return RawBytes(f"{stem}_dtype", f"{stem}_shape")
    return None


def _axes(headers: Sequence[Header], beside_chief: Sequence[tuple[Header, Header]], batched: bool) -> Axes:
    """A mask, a reward or a label has no channels of its own: its lengths follow those of the chief array."""
    arrays = [header for header in headers if header.dtype != OTHER]
    shapes = [header.shape for header in arrays]
    counts_rows = batched or any(header.counts_rows for header in arrays)
    is_series = bool(beside_chief) and all(follows(own.shape, chief.shape) for own, chief in beside_chief)
    axes = axes_of(shapes, counts_rows=counts_rows, is_series=is_series)
    are_integers = len(squeezed(shapes[0])) < 2 and not is_float(arrays[0].dtype)
    if are_integers and len(set(shapes)) > 1 and not counts_rows and not arrays[0].dtype.endswith("int8"):
        return Axes((ANY,) * len(axes.shape), None, flat=True)  # Tokens. Bytes may be a quantised vector.
    is_index = are_integers and bool(beside_chief)
    return axes._replace(shape=(ANY,) * len(axes.shape)) if is_series or is_index else axes


def follows(own: Shape, chief: Shape) -> bool:
    """Whether it has a value for each of the chief array's rows, or is a mask of its height and width."""
    own, chief = squeezed(own), squeezed(chief)
    if len(own) == 1:
        return len(chief) > 1 and own[0] in chief[: 1 if len(chief) > 2 else -1]
    return len(own) == 2 and len(chief) > 2 and own[0] * chief[-1] == own[1] * chief[-2]


def squeezed(shape: Shape) -> Shape:
    while len(shape) > 1 and shape[0] == 1:
        shape = shape[1:]
    return shape


def is_float(dtype: str) -> bool:
    return "float" in dtype


def _claim(name: str, header: Header) -> tuple[int, ...]:
    is_array = header.dtype != OTHER and bool(header.shape)
    is_latent = is_float(header.dtype) and _LATENT.search(name) is not None
    return is_array, name == VAE_OUTPUT, is_float(header.dtype), is_latent, len(squeezed(header.shape))


def _standing(name: str, header: Header) -> tuple[int, ...]:
    return *_claim(name, header), math.prod(header.shape), -len(name)


def chief_of(signature: Signature) -> Header | None:
    """The array that a file is about, if it has any."""
    arrays = (header for header in signature if header.dtype != OTHER)
    return max(arrays, key=lambda header: _standing(header.name, header), default=None)


def main_field(fields: Iterable[Field], headers: dict[str, list[Header]]) -> str | None:
    """The float array with most axes. None if several could be meant, as a robot's state and actions could."""
    claims = {}
    for field in fields:
        header = Header(field.name, "float32", (ANY,) * 9) if field.raw else _usual(headers[field.name])
        if header.dtype != OTHER and not field.optional:
            claims[field.name] = _claim(field.name, header)
    best = max(claims.values(), default=None)
    rivals = sorted((name for name, claim in claims.items() if claim == best), key=len)
    # A flipped copy, such as latents_flip, has the main field's name within its own.
    are_copies = rivals and all(_words(rivals[0]) < _words(name) for name in rivals[1:])
    return rivals[0] if are_copies else None


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name))
