"""Decides from the surveyed files which fields are packed, and what they must be like."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tensormill.dataset import classes, fields, survey
from tensormill.dataset.axes import is_rare
from tensormill.dataset.fields import Field, Named
from tensormill.dataset.layouts import packed
from tensormill.dataset.signatures import ANY, OTHER, Shape
from tensormill.dataset.survey import commonest
from tensormill.errors import BadFileError, DataError, UsageError
from tensormill.formats import dtypes, opening
from tensormill.formats.container import BARE, listed
from tensormill.steps.packing import entries, surveyed
from tensormill.steps.packing.model import Wanted
from tensormill.steps.packing.parts import Part
from tensormill.steps.packing.source import Source


class Choice(NamedTuple):
    """What the user gave, or what was guessed in its place."""

    keys: tuple[str, ...]
    label_key: str | None
    batched: bool
    shape: Shape
    only: Named | None = None
    """In class folders without keys, the name of the one array that is taken."""


class _Pick(NamedTuple):
    name: str
    key: str
    part: int
    headers: surveyed.Headers


def only_array(files: Part) -> Named | None:
    """vae_output, or else each file's only array. None for bare tensors."""
    return fields.usual_name(survey.survey(files.files, Field(None, preferred=classes.KEY).name_in, strict=True))


def wanted(source: Source, parts: Sequence[Part], choice: Choice) -> list[Wanted]:
    """Sorted by name."""
    picks = []
    for number, part in enumerate(parts):
        seen = surveyed.fields_of(part, choice.keys)
        for key in _keys(part, choice):
            headers = _numeric(source, part, seen.get(BARE, {}) | seen.get(key, {}))
            picks.append(_Pick(key or _bare_name(part, len(parts), choice.keys), key, number, headers))
    if not any(pick.part == 0 for pick in picks):
        path, signature, _ = parts[0].examples[0]
        keys = listed([header.name for header in signature])
        raise DataError(f"{source.folder}/{path}: it holds no array to pack. Its keys: {keys}.")
    counts = Counter(pick.name for pick in picks)
    for at, pick in enumerate(picks):
        if pick.part and counts[pick.name] > 1:
            picks[at] = pick._replace(name=f"{parts[pick.part].name}/{pick.name}")
    main = surveyed.main_of({pick.name: pick.headers for pick in picks})
    return [_describe(source, pick, choice, is_main=pick.name == main) for pick in sorted(picks)]


def _keys(part: Part, choice: Choice) -> list[str]:
    seen = surveyed.fields_of(part)
    if choice.keys:
        matches = dict.fromkeys(name for key in choice.keys for name in surveyed.matches(part, key))
        keys = [name for name in matches if name != choice.label_key or name in choice.keys]
        return [BARE] if not keys and BARE in seen else keys
    if choice.only:
        return [entries.spelling(choice.only.name).field]
    keys = [key for key in surveyed.usual_arrays(part) if key != choice.label_key]
    if not choice.batched or not keys:
        return keys
    main = surveyed.main_of({key: seen[key] for key in keys})
    return [key for key in keys if key == main or surveyed.has_a_row_each(seen[key], seen[main])]


def _bare_name(part: Part, part_count: int, keys: Sequence[str]) -> str:
    if part_count > 1:
        return part.name
    return keys[0] if keys and not fields.is_glob(keys[0]) else packed.UNNAMED


def _numeric(source: Source, part: Part, headers: surveyed.Headers) -> surveyed.Headers:
    """Those that are arrays. Failing any, the entry is a lone number, or its file says why it is no array."""
    arrays = {path: header for path, header in headers.items() if header.dtype != OTHER}
    if arrays:
        return arrays
    path, header = next(iter(headers.items()))
    entry = next(entry for entry in part.files if source.path_of(entry.uri) == path)
    samples, _ = entries.as_files(opening.open_headers(entry), source.keyed)
    sample = next((each for each in samples if header.name in (each.keys or ())), samples[0])
    number = entries.array(sample, header.name)
    return {path: header._replace(dtype=dtypes.name_of(number.dtype))}


def _describe(source: Source, pick: _Pick, choice: Choice, *, is_main: bool) -> Wanted:
    headers = pick.headers
    if choice.batched:
        if not any(header.shape for header in headers.values()):
            reason = f"{pick.name!r} has no first axis, so it cannot be packed with --batched."
            raise BadFileError(f"{source.folder}/{next(iter(headers))}", reason, "wrong-shape")
        with_rows = {path: header for path, header in headers.items() if any(header.shape[:1])} or headers
        headers = {path: header._replace(shape=header.shape[1:]) for path, header in with_rows.items()}
    rank = commonest(len(header.shape) for header in headers.values())
    headers = {path: header for path, header in headers.items() if len(header.shape) == rank}
    usual = commonest(header.shape for header in headers.values())
    dtype = commonest(header.dtype for header in headers.values())
    example = max(headers, key=lambda path: (headers[path].dtype == dtype, headers[path].shape == usual))
    odd = sum(header.shape != usual for header in headers.values())
    allowed = (ANY,) * rank
    if is_main and choice.shape:
        if len(choice.shape) != rank:
            raise UsageError(f"--shape has {len(choice.shape)} axes, but a sample of {pick.name!r} is {list(usual)}.")
        allowed = choice.shape
    elif is_main and source.split and (odd < 2 or is_rare(odd, len(headers))):
        allowed = usual  # In class folders, a rare shape is a fault.
    return Wanted(pick.name, pick.key or None, dtype, usual, allowed, f"{source.folder}/{example}", pick.part)
