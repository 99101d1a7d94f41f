"""Tells class folders from folders that only look like them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tensormill import storage
from tensormill.dataset import classes, names, signatures, words
from tensormill.dataset.axes import is_rare
from tensormill.dataset.signatures import LATENT, Shape
from tensormill.errors import BadFileError
from tensormill.formats import opening
from tensormill.formats.lazy import BLOCK_BYTES
from tensormill.storage import Entry

_HEADERS = 40
_OPENED_BYTES = 48 << 20
"""Opening a compressed file reads all of it, so fewer large files are looked at."""
_LAST_NUMBER = re.compile(r"([0-9]{1,18})[^0-9]*$")
_REPEATS = re.compile(r"[0-9]{1,3}_[^0-9].*")
_NAMED_FOR_CONTENT = "they are named after what their files hold"

Folders = Mapping[str, Sequence[Entry]]


class _Seen(NamedTuple):
    folder: str
    outline: signatures.Outline
    shape: Shape
    label: int | float | None
    has_sizes: bool
    has_prompt: bool


def why_not_classes(folder: str, entries: Sequence[Entry], *, in_split: bool, any_shape: bool = False) -> str | None:
    """Why the subfolders of `folder` are no classes, or None if they are.

    `entries` are the tensor files below it, or some of each subfolder's. Below a split, folders count as classes
    unless something speaks against it. Without one, it takes more. With `any_shape`, varying shapes alone do not speak
    against the folders of a split.
    """
    folders: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        name, slash, _ = entry.uri[len(folder) + 1 :].partition("/")
        if slash:
            folders[name].append(entry)
        elif not in_split:
            return "some files lie in no subfolder"
    if not folders:
        return "no files lie in subfolders"
    reason = _by_names(folders, in_split) or (None if in_split else _by_names_without_split(folders))
    if reason and not in_split:
        return reason
    seen = _survey(folders, stop_at_latent=in_split)
    if in_split and any(each.outline.main == LATENT or (each.label is not None and not reason) for each in seen):
        return None
    if in_split and any_shape and not _by_names_without_split(folders):
        seen = [each._replace(shape=()) for each in seen]
    if _are_named_by_size(folders) and (len({each.shape for each in seen}) > 1 or _begin_with_repeats(folders)):
        return "the files are named after their sizes"
    return reason or _by_content(seen, in_split) or (None if in_split else _by_labels(seen))


def _by_names(folders: Folders, in_split: bool) -> str | None:
    if all(map(words.names_a_block, folders)) or _are_numbered_blocks(folders):
        return "they are numbered blocks of files"
    if all(map(words.names_a_size, folders)):
        return "they are named after sizes or aspect ratios"
    roles = [name for name in folders if words.names_a_role(name)]
    are_numbered_classes = all(words.of(name)[0] in ("class", "label", "id") for name in roles)
    if 3 * len(roles) >= 2 * len(folders) and not are_numbered_classes and not (in_split and _may_be_topics(folders)):
        return _NAMED_FOR_CONTENT
    if len(folders) == 2 and any(words.of(name)[-1:] == ("labels",) for name in folders):
        return "one of them holds the labels"
    return None


def _may_be_topics(folders: Folders) -> bool:
    """`audio` and `video` are fair names for classes, unless their files pair up as those of one sample would."""
    if any(len(words.of(name)) > 1 or words.names_a_latent(name) or words.names_a_label(name) for name in folders):
        return False
    stems = [
        {storage.basename(entry.uri).partition(".")[0].replace(name, "") for entry in entries}
        for name, entries in folders.items()
    ]
    return not set.intersection(*stems)


def _by_names_without_split(folders: Folders) -> str | None:
    if len(folders) < 2:
        return "there is only one"
    if any(map(names.is_split, folders)) and len(folders) <= 8:
        return "they are splits"
    if any(map(words.names_a_latent, folders)) and len(folders) <= 3:
        return _NAMED_FOR_CONTENT
    if _begin_with_repeats(folders):
        return "their names begin with a number of repeats"
    if all(_is_cut_from_key(name, entries[0]) for name, entries in folders.items()):
        return "they are the first characters of their files' names"
    if _are_named_by_size(folders):
        return "the files are named after their sizes"
    return None


def _are_named_by_size(folders: Folders) -> bool:
    return all(signatures.has_size(storage.basename(entries[0].uri)) for entries in folders.values())


def _begin_with_repeats(folders: Folders) -> bool:
    """As `10_otter` and `5_heron` do. `0_cat` and `1_dog` are numbered classes."""
    if not all(map(_REPEATS.fullmatch, folders)):
        return False
    numbers = sorted(int(name.partition("_")[0]) for name in folders)
    return numbers[0] > 1 or numbers != list(range(numbers[0], numbers[0] + len(numbers)))


def _is_cut_from_key(folder: str, entry: Entry) -> bool:
    """`ab/ab12f.npy` spreads files over folders, whereas `cat/cat_1.npy` and `cat/cat1.npy` name a class."""
    name = storage.basename(entry.uri)
    if len(folder) > 3 or not name.startswith(folder) or not name[len(folder) : len(folder) + 1].isalnum():
        return False
    return len(folder) < 3 or not (folder.isalpha() and name[len(folder)].isdigit())


def _are_numbered_blocks(folders: Folders) -> bool:
    """Whether each folder's number is its files' numbers divided by one block size."""
    if not all(name.isascii() and name.isdigit() and 3 <= len(name) <= 18 for name in folders):
        return False
    spans = {}
    for name, entries in folders.items():
        found = [_LAST_NUMBER.search(storage.basename(entry.uri).rpartition(".")[0]) for entry in entries]
        if not all(found):
            return False
        numbers = [int(match[1]) for match in found if match]
        spans[int(name)] = min(numbers), max(numbers)
    last = max(spans)
    sizes = {100, 1000, 10_000, 100_000}
    if last and spans[last][0] % last == 0 and (size := spans[last][0] // last) >= 100 and size % 100 == 0:
        sizes.add(size)
    sizes |= {256, 512, 1024, 2048, 4096}
    return any(all(low // size == high // size == at for at, (low, high) in spans.items()) for size in sizes)


def _survey(folders: Folders, *, stop_at_latent: bool) -> list[_Seen]:
    """Files that cannot be opened say nothing."""
    largest = max(entries[0].size for entries in folders.values())
    room = max(6, min(_HEADERS, _OPENED_BYTES // max(largest, 1)))
    chosen = list(folders)[:: math.ceil(2 * len(folders) / room)]
    each = room // len(chosen)
    wanted = [(name, entry) for name in chosen for entry in folders[name][:: math.ceil(len(folders[name]) / each)]]

    def share(item: tuple[str, Entry]) -> float:
        return max(1 / 8, item[1].size / BLOCK_BYTES) if storage.at(item[1].uri).high_latency else 2

    seen = []
    for _, get in storage.ahead(_look_at, wanted, share):
        try:
            seen.append(get())
        except BadFileError:
            continue
        if stop_at_latent and seen[-1].outline.main == LATENT:
            break
    return seen


def _look_at(item: tuple[str, Entry]) -> _Seen:
    folder, entry = item
    file = opening.open_headers(entry)
    signature = signatures.of(file)
    main = signatures.main_of(signature)
    is_bucketed = any(signatures.has_size(header.name) or header.counts_rows for header in signature)
    has_prompt = any(header.shape and header != main and words.names_a_prompt(header.name) for header in signature)
    outline, shape = signatures.outline_of(signature), main.shape if main else ()
    return _Seen(folder, outline, shape, classes.label_of(file), is_bucketed, has_prompt)


def _by_content(seen: Sequence[_Seen], in_split: bool) -> str | None:
    if not seen:
        return None if in_split else "none of the files that were tried could be opened"
    if not is_rare(sum(each.has_sizes for each in seen), len(seen)):
        return "the files are tables, or their fields are named after sizes"
    if not in_split and all(each.has_prompt and each.label is None for each in seen):
        return "each file holds its own prompt"
    sorts = [(each.outline.main, each.outline.rank, signatures.is_float(each.outline.dtype)) for each in seen]
    usual_sort, count = Counter(sorts).most_common(1)[0]
    if not is_rare(len(seen) - count, len(seen)):
        return "they hold several kinds of file"
    shapes = Counter(each.shape for each, sort in zip(seen, sorts, strict=True) if sort == usual_sort)
    usual, alike = shapes.most_common(1)[0]
    if not is_rare(count - alike, count) and (len(shapes) > 2 or not in_split):
        return "the files' shapes vary"
    usual_in = {
        each.folder for each, sort in zip(seen, sorts, strict=True) if (sort, each.shape) == (usual_sort, usual)
    }
    unlike = Counter(each.folder for each in seen if each.folder not in usual_in)
    if not in_split and max(unlike.values(), default=0) > 2:
        return "they hold several kinds of file"
    if not in_split and any(may_be_healthy(shape, usual) for shape in shapes if shape != usual):
        return "the files' shapes vary"
    return None


def may_be_healthy(shape: Shape, usual: Shape) -> bool:
    """Whether a shape is the usual one in another aspect ratio, or a sequence of another length."""
    if len(shape) != len(usual) or len(shape) < 2:
        return False
    if len(shape) == 2:
        return shape[1] == usual[1]
    return shape[:-2] == usual[:-2] and (shape[-2] - usual[-2]) * (shape[-1] - usual[-1]) < 0


def _by_labels(seen: Sequence[_Seen]) -> str | None:
    labelled = Counter((each.folder, each.label) for each in seen if each.label is not None)
    usual = {folder: label for (folder, label), _ in reversed(labelled.most_common())}
    others = sum(count for (folder, label), count in labelled.items() if label != usual[folder])
    if not is_rare(others, labelled.total()) or len(set(usual.values())) < len(usual):
        return "the labels in the files do not follow them"
    return None
