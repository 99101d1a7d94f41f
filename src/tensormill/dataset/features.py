"""A feature: what `stats` takes from each file for one key, and what it must look like there."""

from collections.abc import Sequence
from dataclasses import dataclass

from tensormill.dataset import fields, names
from tensormill.dataset.headers import Header, holds_numbers
from tensormill.dataset.signatures import Shape
from tensormill.dataset.surroundings import Surroundings
from tensormill.errors import BadFileError
from tensormill.formats.container import BARE, TensorFile, listed


@dataclass(frozen=True)
class Feature:
    name: str
    """In stats.json and the exports."""
    key: str | None
    """The user's, or else the name in most files. None if most hold a bare tensor."""
    axis: int
    """Of a sample. In a pack's shard, the axis that counts samples comes before."""
    flatten: bool
    """Whether each value is a row of one dimension."""
    dims: int
    ndim: int
    names: list[str] | None
    """Of the dimensions."""
    dtypes: list[str]
    """Those that the survey saw. Any other file may have another."""
    example: str
    """A file with these `dims` and `ndim`."""
    surroundings: Surroundings
    is_signal: bool = False
    """Whether it is flattened because it has one value for each frame, and not because the user said so."""

    @property
    def meaning(self) -> list[object]:
        """Equal where two runs take the same rows from a file."""
        return [self.key, self.axis, self.flatten, self.is_signal, self.dims, self.ndim if self.axis >= 0 else None]

    def fields_in(self, file: TensorFile) -> Sequence[str]:
        """The names that the key stands for in a file that is not bare. There is at least one."""
        key, entries = self.key, file.keys
        assert key is not None
        assert entries is not None
        if key in entries:
            return file.arrays_for(key)
        matches = fields.resolve(key, entries)
        if fields.is_glob(key):  # A caption that a glob happens to match is no fault, but a ragged column is.
            matches = [name for name in matches if holds_numbers(file, name)]
        if not matches:
            reason = f"it has no key {key!r}. Its keys: {listed(entries)}. Check --key, or leave it out with --exclude."
            raise BadFileError(file.uri, reason, "missing-key")
        return matches

    def axis_from_the_end(self, uri: str, field: str, shape: Shape) -> int | None:
        """Refuses a sample of this shape unless it fits. None if the feature is flattened."""
        if self.flatten:
            if self.is_signal and sum(length != 1 for length in shape) > 1:
                reason = f"{_its(field)} has shape {list(shape)}, but {self.example} has one value for each frame."
                raise BadFileError(uri, reason, "wrong-shape")
            return None
        if self.axis >= 0 and len(shape) != self.ndim:
            reason = (
                f"its tensor of shape {list(shape)} has rank {len(shape)}, but that of {self.example} has rank "
                f"{self.ndim}, so axis {self.axis} may not mean the same in both. Count --axis from the end, as in -1."
            )
            raise BadFileError(uri, reason, "wrong-shape")
        axis = self.axis if self.axis < 0 else self.axis - self.ndim
        if len(shape) < -axis:
            reason = f"{_its(field)} of shape {list(shape)} has no axis {self.axis}. Check --axis and --key."
            raise BadFileError(uri, reason, "wrong-shape")
        if shape[axis] != self.dims:
            where = f"{field!r}: " if field else ""
            reason = f"{where}its width is {shape[axis]:,}, but that of {self.example} is {self.dims:,}. Check --axis."
            if len(shape) == 1:
                reason += " For signals of varying length, give --flatten."
            raise BadFileError(uri, reason, "wrong-shape")
        return axis

    def fits(self, shape: Shape) -> bool:
        try:
            self.axis_from_the_end("", BARE, shape)
        except BadFileError:
            return False
        return True

    def side_file(self, header: Header) -> str | None:
        """Why a file is not data, even if its shape fits."""
        usual = self.surroundings
        is_named_apart = not usual.are_vectors and names.is_label(header.uri) and not names.is_label(self.example)
        if not is_named_apart and not usual.stands_apart(header.uri):
            return None
        if not header.forms:
            return "it holds no array"
        # A word says nothing of one file where it is in the path of them all.
        is_all_so = names.is_in_summary_folder(self.example) or names.is_summary(self.example, wholly=True)
        if header.holds_only_a_summary and not is_all_so:
            return "it looks like a producer's own index or statistics"
        is_an_index = header.is_bare and not header.holds_floats and names.is_label(header.uri)
        holds_labels = header.holds_only_labels and not (header.holds_floats and names.is_label(self.example))
        if usual.are_floats and (holds_labels or (is_an_index and usual.families)):
            return "it looks like labels, lengths or an index"
        return None

    def unrelated(self, header: Header) -> str | None:
        """Why a file without this feature is not expected to have it. None if it may have lost it."""
        usual = self.surroundings
        other_kind = f"it is of another kind, with {listed(header.keys) if header.keys else 'a bare tensor'}"
        if header.kind in usual.other_kinds:
            return other_kind
        if header.families.intersection(usual.families):
            return None
        side_file = self.side_file(header)
        if side_file or header.is_bare or not usual.stands_apart(header.uri):
            return side_file
        may_be_renamed = any(len(form.shape) == self.ndim and self.fits(form.shape) for form in header.forms.values())
        return None if may_be_renamed else other_kind


def _its(field: str) -> str:
    return repr(field) if field else "its tensor"
