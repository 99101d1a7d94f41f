"""A series is the files that share one trait of their paths, such as a folder or the last word of their names."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

from tensormill.dataset.describe import paths
from tensormill.dataset.describe.fields import chief_of, is_float
from tensormill.dataset.describe.shapes import axes_of
from tensormill.dataset.describe.survey import File, K, commonest, is_most, without_numbers
from tensormill.dataset.schema import ANY, OTHER, Shape
from tensormill.dataset.signature import Header
from tensormill.formats.container import BARE
from tensormill.formats.opening import OFTEN_METADATA

_UNNAMED_IN_NPZ = "arr_0"


class Series:
    """What a series holds is judged by the chief arrays of its opened files, without the few that are unlike the rest.

    `named` are the keys that name a field. Any other key is a sample's id, so its array is as good as bare.
    """

    def __init__(self, files: Iterable[File], named: frozenset[str]) -> None:
        self.files, self._named = list(files), named

    def __len__(self) -> int:
        return len(self.files)

    @classmethod
    def joined(cls, several: Sequence["Series"]) -> "Series":
        return cls((file for series in several for file in series.files), several[0]._named)

    def of(self, files: Iterable[File]) -> "Series":
        return Series(files, self._named)

    @cached_property
    def was_opened(self) -> bool:
        return any(file.signature is not None for file in self.files)

    @cached_property
    def is_metadata(self) -> bool:
        """Whether the files are tables or pickles, in which producers also keep captions and indexes."""
        return all(file.extension.lower() in OFTEN_METADATA for file in self.files)

    @cached_property
    def chiefs(self) -> dict[File, Header]:
        return {file: chief for file in self.files if file.signature and (chief := chief_of(file.signature))}

    @cached_property
    def chief_keys(self) -> set[str]:
        return _usual(self._key(chief) for chief in self.chiefs.values())

    @cached_property
    def keys(self) -> set[str]:
        """Those that its usual files have."""
        usual = (file for file, chief in self.chiefs.items() if self._key(chief) in self.chief_keys)
        return {self._key(header) for file in usual for header in file.signature or () if header.dtype != OTHER}

    @property
    def is_bare(self) -> bool:
        return self.chief_keys == {BARE}

    @cached_property
    def outlines(self) -> set[tuple[bool, int]]:
        """Whether the arrays hold floats, and their rank."""
        return _usual((is_float(chief.dtype), len(chief.shape)) for chief in self.chiefs.values())

    @cached_property
    def width(self) -> int | None:
        """The number of channels, if the files show one. ANY for signals of many lengths."""
        shapes = [chief.shape for chief in self.chiefs.values()]
        if len(self.outlines) != 1:
            return None
        if len(shapes[0]) == 1 and len(set(shapes)) > 2:
            return ANY
        if len(shapes[0]) == 1 and len(shapes) < 2 * len(set(shapes)):
            return None
        axes = axes_of(shapes, counts_rows=next(iter(self.chiefs.values())).counts_rows)
        return next((length for length in axes.shape if length != ANY), None)

    @cached_property
    def ids(self) -> list[Hashable]:
        return paths.ids(self.files)

    def has_the_form_of(self, other: "Series") -> bool:
        widths = {self.width, other.width} - {None}
        return bool(self.outlines & other.outlines) and len(widths) < 2

    def is_like(self, other: "Series") -> bool:
        """Named arrays are the same field if they have one name, and bare ones if they have one form."""
        if not (self.was_opened and other.was_opened):
            return True
        if self.is_metadata != other.is_metadata:
            return False
        if self.is_bare and other.is_bare:
            return self.has_the_form_of(other)
        if not (self.chiefs and other.chiefs):
            return True
        return bool(self.chief_keys & other.keys or other.chief_keys & self.keys)

    def _key(self, header: Header) -> str:
        key = without_numbers(header.name)
        return key if key in self._named and header.name != _UNNAMED_IN_NPZ else BARE


def field_keys(files: Sequence[File]) -> frozenset[str]:
    """The keys that occur in more than one file, without their numbers."""
    counts = Counter(key for file in files for key in {without_numbers(header.name) for header in file.signature or ()})
    return frozenset(key for key, count in counts.items() if count > 1)


def partner_shapes(several: Sequence[Series]) -> list[list[Shape]]:
    """The shapes of the chief arrays, for each id whose files were all opened."""
    shapes = []
    for series in several:
        opened = ((file_id, series.chiefs.get(file)) for file_id, file in zip(series.ids, series.files, strict=True))
        shapes.append({file_id: chief.shape for file_id, chief in opened if chief and all(chief.shape)})
    return [[own[file_id] for own in shapes] for file_id in shapes[0] if all(file_id in own for own in shapes)]


def vary_together(several: Sequence[Series]) -> bool:
    """Whether partners' sizes differ, but keep one ratio: pitch and energy of a clip, or a picture at two scales."""
    partners = [list(map(math.prod, shapes)) for shapes in partner_shapes(several)]
    if len(partners) < 2 or len({size for sizes in partners for size in sizes}) == 1:
        return False
    if all(len(set(sizes)) == 1 for sizes in partners):
        return True
    ratios = [tuple(round(size / min(sizes), 1) for size in sizes) for sizes in partners]
    usual = commonest(ratios)
    are_multiples = max(usual) > 1.8 and all(abs(ratio - round(ratio)) < 0.15 for ratio in usual)
    return are_multiples and is_most(ratios.count(usual), len(ratios))


def are_recordings(several: Sequence[Series]) -> bool:
    """Whether the files that pair up come in many shapes."""
    return len({shape for shapes in partner_shapes(several) for shape in shapes}) > 2


def _usual(values: Iterable[K]) -> set[K]:
    """Those that more than a quarter have."""
    counts = Counter(values)
    total = counts.total()
    return {value for value, count in counts.items() if not is_most(total - count, total)} or set(counts)
