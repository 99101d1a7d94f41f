"""Files that hold many samples, each under a name of its own, such as an utterance's id.

A sample is one array, as in `{id: array}`, or a group of them, as in `id/features` and `id/label`.
"""

import fnmatch
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from tensormill.dataset import fields, signatures, words
from tensormill.dataset.axes import is_rare
from tensormill.dataset.signatures import OTHER, Header, Signature
from tensormill.formats.container import BARE, TensorFile

_FEWEST_SAMPLES = 16
"""With fewer, the arrays of one file may as well be the fields of one sample."""
_FEWEST_IN_A_LONE_FILE = 100
"""For validation. No other file shows that its names are ids, and a wrong guess would fail healthy data."""
_DEEPEST_GROUP = 3


@dataclass(frozen=True)
class Keyed:
    """How the name of an entry divides into that of a sample and that of a field."""

    depth: int | None
    """How many parts of the path name the sample. None if all of it does, and so each array is a sample."""
    glob: str = "*"
    """Without a depth, the arrays that are samples."""

    def divide(self, header: Header) -> tuple[str, str] | None:
        """The sample and the field. None for an entry that belongs to no sample."""
        if self.depth is None:
            is_sample = header.name != BARE and header.dtype != OTHER and fnmatch.fnmatchcase(header.name, self.glob)
            return (header.name, BARE) if is_sample else None
        *groups, field = header.name.split("/", self.depth)
        return ("/".join(groups), field) if len(groups) == self.depth else None

    def samples_in(self, signature: Signature) -> dict[str, Signature]:
        """Each sample's entries, by the names of their fields."""
        found = defaultdict(list)
        for header in signature:
            if divided := self.divide(header):
                sample, field = divided
                found[sample].append(header._replace(name=field))
        return {sample: tuple(headers) for sample, headers in found.items()}

    def usual_sample(self, signature: Signature) -> Signature:
        """One with the commonest fields, dtypes and ranks. A file without samples stands for itself."""
        samples = self.samples_in(signature).values()
        counts = Counter(map(_outline, samples))
        return max(samples, key=lambda sample: counts[_outline(sample)], default=signature)

    def marked_names(self, signature: Signature) -> dict[str, str]:
        """A new name for each entry of a sample, which shows the id. An entry such as `mean` or `labels` gets none."""
        names = {}
        for header in signature:
            if divided := self.divide(header):
                sample, field = divided
                if any(map(str.isdigit, sample)) or not words.names_a_role(sample):
                    names[header.name] = signatures.marked(sample, field)
        return names

    def open(self, file: TensorFile) -> tuple[list[TensorFile], set[str]]:
        """Each sample as a file called FILE#NAME, and the entries that belong to none."""
        keys: dict[str, dict[str, str]] = defaultdict(dict)
        others = set()
        for header in signatures.of(file):
            if divided := self.divide(header):
                sample, field = divided
                keys[sample][field] = header.name
            else:
                others.add(header.name)
        in_order = sorted(keys, key=lambda sample: (len(sample), sample))  # So 9 comes before 10.
        return [_Sample(file, sample, keys[sample]) for sample in in_order], others


class _Sample(TensorFile):
    def __init__(self, file: TensorFile, name: str, keys: Mapping[str, str]) -> None:
        self._file, self._keys = file, keys
        self.uri = f"{file.uri}#{name}"
        self.keys = None if BARE in keys else list(keys)

    def get(self, key: str) -> Any:
        return self._file.get(self._keys[BARE if self.keys is None else key])


def detect(files: Sequence[Signature], keys: Sequence[str] = ()) -> Keyed | None:
    """None unless these files hold many arrays that are alike, under names that differ from file to file.

    A key that is exactly an entry's name says that the entries are fields.
    """
    large = [signature for signature in files if len(signature) >= _FEWEST_SAMPLES]
    side_files = len(files) - len(large)
    if not large or side_files > max(2, len(large)):
        return None
    largest = max(large, key=len)
    if any(header.counts_rows for header in largest):  # A table's columns, or the fields of a list of steps.
        return None
    names = {header.name for signature in files for header in signature}
    if any(key.removeprefix("/") in names for key in keys):
        return None
    candidates = [Keyed(depth) for depth in range(1, _DEEPEST_GROUP + 1)]
    if not keys:
        candidates.append(Keyed(None))
    elif len(keys) == 1 and fields.is_glob(keys[0]):
        candidates.append(Keyed(None, keys[0].removeprefix("/")))
    for keyed in candidates:
        if _are_alike(list(keyed.samples_in(largest).values())) and _are_named_apart(keyed, large):
            return keyed
    return None


def detect_unmarked(files: Mapping[str, Signature]) -> Keyed | None:
    """As `detect`, for files by path, but only if their ids must be marked for the samples to be compared."""
    found = detect(list(files.values()))
    if found is None:
        return None
    held = {path: found.samples_in(signature) for path, signature in files.items()}
    held = {path: samples for path, samples in held.items() if len(samples) >= _FEWEST_SAMPLES}
    ids = [sample for samples in held.values() for sample in samples]
    are_plainly_ids = all("*" in signatures.generic(f"{sample}/" if found.depth else sample) for sample in ids)
    if are_plainly_ids or (len(held) == 1 and len(ids) < _FEWEST_IN_A_LONE_FILE):
        return None
    are_one_series = len(set(map(words.of, held))) == 1  # Unlike audio.h5 and text.h5.
    as_many_of_each = [each for samples in held.values() for each in islice(samples.values(), _FEWEST_SAMPLES)]
    return found if are_one_series or _are_alike(as_many_of_each) else None


def _outline(sample: Signature) -> tuple[tuple[str, str, int], ...]:
    return tuple((header.name, header.dtype, len(header.shape)) for header in sample)


def _are_alike(samples: Sequence[Signature]) -> bool:
    """Whether nearly all have the same fields, and main arrays of one width. Recordings differ in length alone."""
    if len(samples) < _FEWEST_SAMPLES:
        return False
    [(outline, count)] = Counter(map(_outline, samples)).most_common(1)
    shapes = [signatures.main_shape(sample) for sample in samples if _outline(sample) == outline]
    if not is_rare(len(samples) - count, len(samples)) or not shapes[0]:
        return False
    length_last = Counter(shape[:-1] for shape in shapes)
    length_first = Counter(shape[1:] for shape in shapes)
    channels_first = Counter(shape[0] for shape in shapes if len(shape) > 2)
    agreeing = max(*length_last.values(), *length_first.values(), *channels_first.values())
    return is_rare(count - agreeing, count)


def _are_named_apart(keyed: Keyed, files: Sequence[Signature]) -> bool:
    """Names that every file has, such as those of a model's layers, are fields."""
    names = [name for signature in files for name in keyed.samples_in(signature)]
    return is_rare(len(names) - len(set(names)), len(names))
