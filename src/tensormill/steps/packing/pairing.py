"""Finds which files belong to one sample, from their names."""

import os
import re
from collections.abc import Callable, Hashable, Sequence
from functools import partial

from tensormill.storage import Entry

_SIZE = re.compile(r"(?<![^\W_])\d+x\d+(x\d+)?(?![^\W_])")
_FRAMES = re.compile(r"_\d+-\d+(?=_\d+x\d+)")
"""A clip's place in its video, before its size."""
_WORD = re.compile(r"[^/_.\- ]+")

Key = Callable[[Entry], Hashable]


def pair(files: Sequence[Entry], others: Sequence[Entry]) -> list[Entry | None]:
    """For each of the files, the one among `others` that has its name.

    That is the path below the folder that they all share, without its extension. Where that does not pair them all,
    it is the name without sizes and without the words that they all share: `a_64x96_flux` goes with `a_flux_te`.
    If all the files are clips, such as `a_000-081_64x96`, each may also go with its video's file.
    """
    exact = _matched(files, others, _by_path)
    if None not in exact:
        return exact
    loose = _matched(files, others, _by_own_words)
    ways = [exact, loose]
    if None in loose and all(_FRAMES.search(entry.uri) for entry in files):
        ways.append(_matched(files, others, partial(_by_own_words, without_frames=True)))
    return min(ways, key=lambda way: way.count(None))


def _matched(
    files: Sequence[Entry], others: Sequence[Entry], keyed: Callable[[Sequence[Entry]], Key]
) -> list[Entry | None]:
    if not files or not others:
        return [None] * len(files)
    key_of_other, key_of_file = keyed(others), keyed(files)
    by_key: dict[Hashable, Entry | None] = {}
    for other in others:
        key = key_of_other(other)
        by_key[key] = None if key in by_key else other
    return [by_key.get(key_of_file(entry)) for entry in files]


def _by_path(entries: Sequence[Entry]) -> Key:
    start = len(shared_folder(entries)) + 1
    return lambda entry: entry.uri[start:].rpartition(".")[0]


def _by_own_words(entries: Sequence[Entry], without_frames: bool = False) -> Key:
    path = _by_path(entries)

    def words(entry: Entry) -> list[str]:
        name = str(path(entry))
        return _WORD.findall(_SIZE.sub("", _FRAMES.sub("", name) if without_frames else name))

    shared = {word for word in words(entries[0]) if not word.isdigit()}
    for entry in entries:
        if not shared:
            break
        shared.intersection_update(words(entry))
    return lambda entry: " ".join(word for word in words(entry) if word not in shared)


def shared_folder(entries: Sequence[Entry]) -> str:
    """The innermost folder that holds them all."""
    uris = [entry.uri for entry in entries]
    return os.path.commonprefix([min(uris), max(uris)]).rpartition("/")[0]  # noqa: RUF071 (the slash is sought after)
