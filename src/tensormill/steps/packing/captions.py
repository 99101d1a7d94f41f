"""The .txt file beside a sample's file, which becomes its field `txt`."""

import re
from collections.abc import Mapping, Sequence

from tensormill.dataset import label_tables, templates
from tensormill.formats import limits
from tensormill.storage import Entry, Source

FIELD = "txt"
ENDING = ".txt"
_PICTURES_EXTENSION = re.compile(r"\.[A-Za-z]\w*\Z")
_SUFFIX = re.compile(r"[-_.].*")


def beside(uris: Sequence[str], texts: Mapping[str, Entry]) -> list[Entry | None]:
    """Each file's caption among `texts`, which are by URI.

    It has the file's name, or that of the picture from which the file was made. A cache adds a size to that name, and
    a suffix that all its files share.
    """
    suffix, captions = _shared_suffix(uris), []
    for uri in uris:
        folder, stem, name = uri.rpartition("/")[0], uri.rpartition(".")[0], _plain_name(uri)
        names = [name, name.removesuffix(suffix), _PICTURES_EXTENSION.sub("", name)]
        candidates = (own + ENDING for own in (stem, uri, *(f"{folder}/{own}" for own in names)))
        captions.append(next(filter(None, map(texts.get, candidates)), None))
    return captions


def _plain_name(uri: str) -> str:
    return templates.without_size(uri.rpartition("/")[2].rpartition(".")[0])


def _shared_suffix(uris: Sequence[str]) -> str:
    """The whole words with which all the names end."""
    shared = _plain_name(uris[0])
    for name in map(_plain_name, uris):
        while not name.endswith(shared):
            shared = shared[1:]
    words = _SUFFIX.search(shared)
    return words[0] if words else ""


def read(source: Source) -> str:
    """Without the line ends that an editor adds."""
    if source.size > limits.LINE_BYTES:
        raise limits.exceeded(source.uri, f"a caption has {source.size:,} bytes", limits.LINE_BYTES)
    return label_tables.text_of(source.uri, bytes(source.read(0, source.size))).replace("\r\n", "\n").rstrip("\n")
