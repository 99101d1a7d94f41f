"""What a folder means, as plain data: which files make up a sample, and what each field is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

Shape = tuple[int, ...]
ANY = -1
"""In a shape, a length that may vary."""
OTHER = "other"
"""The dtype of an entry that is no numeric array, such as a caption."""

Layout = Literal["files", "lerobot", "fairseq", "coil", "packed", "index"]
Sample = Literal["file", "entry", "row", "episode", "utterance"]
"""What one sample is. With `entry` and `row`, the `*` in a field's key names an entry of its own."""


@dataclass(frozen=True)
class RawBytes:
    """How to read a column of bytes as tensors. Each is a constant, or the name of the column that gives it."""

    dtype: str
    shape: str | Shape


@dataclass(frozen=True)
class Field:
    """One array of each sample. Its shape and axis are those of the stored array, with any axis that counts rows."""

    name: str
    """What samples, packs and statistics call it. No two fields of a schema have one name."""
    key: str
    """Its name in the file, where `*` stands for a size or an id. It is empty for a bare tensor."""
    dtypes: tuple[str, ...] = ()
    """Empty allows any."""
    shape: Shape | None = None
    """None allows any."""
    channels: int | None = None
    """The axis along which statistics are taken. None if that is unknown, or if the field is flat."""
    flat: bool = False
    """Whether it is a signal with one value for each frame, such as pitch, and so has no channels."""
    optional: bool = False
    names: tuple[str, ...] = ()
    """Of the channels."""
    raw: RawBytes | None = None

    @property
    def is_array(self) -> bool:
        return self.dtypes != (OTHER,)


@dataclass(frozen=True)
class Part:
    """Files that hold the same fields. Parts whose `files` match the same file are told apart by its content."""

    name: str
    files: tuple[str, ...]
    """Templates of paths below the input. See `templates`."""
    fields: tuple[Field, ...]
    """The part's chief array comes first. A part without fields is metadata, which only has to be readable."""
    joined: bool = True
    """Whether each of its files belongs to the files of the other joined parts that have the same split and id."""
    optional: bool = False
    """Whether the dataset may lack the part, or a sample its file."""
    may_be_bare: bool = False
    """Whether a file may hold just the first field, as a bare tensor."""
    allows_others: bool = False
    """Whether validation against this schema accepts entries that it does not list."""


@dataclass(frozen=True)
class Labels:
    """Where each sample's label is."""

    source: Literal["none", "folders", "field", "file", "files"] = "none"
    """`folders` is the `{class}` of the path. `file` lists paths and labels, and `files` has a file for each sample."""
    where: str = ""
    """The field's name, or the path of the file or folder."""
    path_column: str = ""
    label_column: str = ""


@dataclass(frozen=True)
class Schema:
    parts: tuple[Part, ...]
    layout: Layout = "files"
    sample: Sample = "file"
    main: str | None = None
    """The field that statistics measure when no key is given. None if no field clearly is that."""
    labels: Labels = Labels()
    splits: tuple[str, ...] = ()
    """Names that `{split}` matches besides the usual ones."""
    ignore: tuple[str, ...] = ()
    """Templates of the files that are not read."""
    lacks_places: bool = False
    """Whether it is of version 1, which says nothing of splits, labels or partners."""

    @property
    def fields(self) -> Iterator[Field]:
        return (field for part in self.parts for field in part.fields)

    def field(self, name: str) -> Field:
        return next(field for field in self.fields if field.name == name)


def fits(shape: Sequence[int], wanted: Sequence[int]) -> bool:
    return len(shape) == len(wanted) and all(want in (ANY, length) for length, want in zip(shape, wanted, strict=True))


def shown(shape: Sequence[int]) -> str:
    return f"[{', '.join('any' if length == ANY else str(length) for length in shape)}]"
