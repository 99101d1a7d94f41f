"""fairseq's feature layout: utterances end to end in one array, with a line for each in the files beside it."""

import array
import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from tensormill import storage
from tensormill.dataset import listing, names
from tensormill.dataset.layouts import cluster_ids
from tensormill.dataset.layouts.cluster_ids import SAME_RUN
from tensormill.errors import BadFileError, Code, counted
from tensormill.formats import limits, opening, text
from tensormill.formats.dtypes import Array, name_of
from tensormill.formats.tensor import Tensor
from tensormill.storage import Entry

DICTIONARY = "dict.phn.txt"
SIDECARS = ("tsv", "phn", "wrd", "ltr")
_LENGTHS = ("lengths", "len")
_PART = re.compile(r"(.+)_(\d{1,6})_(\d{1,6})", re.ASCII)
_FILE_NAME = re.compile(rb".+\.\w+")


@dataclass(frozen=True)
class Part:
    """One array and its lengths. HuBERT writes several for a split."""

    entry: Entry
    tensor: Tensor
    lengths: Array

    @property
    def stem(self) -> str:
        return storage.basename(self.entry.uri).rpartition(".")[0]

    @property
    def kind(self) -> str:
        return f"{name_of(self.tensor.dtype)}, {self.tensor.shape[1]:,} wide"


@dataclass
class Split:
    name: str
    parts: list[Part] = field(default_factory=list)
    sidecars: dict[str, Entry] = field(default_factory=dict)
    """By the name that their copies get."""
    files: list[Entry] = field(default_factory=list)
    """Every file that was looked at."""
    arrays: list[tuple[Entry, Tensor]] = field(default_factory=list)
    """The feature files that open, whatever is wrong with their lengths."""
    utterances: dict[str, int] = field(default_factory=dict)
    """By part, for those whose lengths could be read."""
    problems: list[BadFileError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def lengths(self) -> Array:
        return np.concatenate([part.lengths for part in self.parts])

    @contextmanager
    def noting(self) -> Iterator[None]:
        try:
            yield
        except BadFileError as error:
            self.problems.append(error)


class Folder:
    def __init__(self, uri: str, files: list[Entry] | None = None) -> None:
        """`files` spares a listing, if the caller has one."""
        if files is None:
            storage.require_folder(uri)
            files, _ = listing.children(uri)
        self.uri = uri
        self._files: dict[tuple[str, str], Entry] = {}
        for entry in files:
            stem, _, extension = storage.basename(entry.uri).rpartition(".")
            self._files[stem, extension.lower()] = entry

    def find(self, stem: str, *extensions: str) -> Entry | None:
        return next((self._files[stem, end] for end in extensions if (stem, end) in self._files), None)

    def holds_a_split(self) -> bool:
        """Whether this is the layout. Other programs also write .len and .tsv files beside their tensors."""
        with_lengths = [stem for stem, extension in self._files if extension in _LENGTHS]
        if any(self.find(stem, "npy") or names.is_split(stem) for stem in with_lengths):
            return True
        return any(names.is_split(name) and _lists_audio(tsv) for name, tsv in self._without_lengths().items())

    def split_names(self) -> list[str]:
        """Every name that has lengths, or should have. Numbered parts count as one."""
        with_lengths = [_whole_name(stem) for stem, extension in self._files if extension in _LENGTHS]
        lost = [name for name, tsv in self._without_lengths().items() if names.is_split(name) or _lists_audio(tsv)]
        return sorted({*with_lengths, *lost})

    def feature_files(self) -> list[Entry]:
        """The arrays of all splits. A whole split's takes the place of its numbered parts."""
        splits = set(self.split_names())
        arrays = {stem: entry for (stem, extension), entry in self._files.items() if extension == "npy"}
        parts = {stem for stem in arrays if _whole_name(stem) in splits.difference(arrays)}
        return [entry for stem, entry in arrays.items() if stem in splits or stem in parts]

    def _without_lengths(self) -> dict[str, Entry]:
        """The .tsv of each name that has one, and has features but no lengths."""
        stems = [stem for stem, extension in self._files if extension == "npy" and not self.find(stem, *_LENGTHS)]
        return {name: tsv for name in map(_whole_name, stems) if (tsv := self.find(name, "tsv"))}

    def open(self, name: str) -> Split:
        """A split, with all that is wrong with it. Its features are not read."""
        split, stems = Split(name), []
        with split.noting():
            stems = self._stems(name)
        parts = [stem for stem, end in self._files if end == "npy" and stem != name and _whole_name(stem) == name]
        if stems == [name] and parts:
            split.notes.append(
                f"Not read: {counted(len(parts), 'numbered part')} such as {parts[0]}.npy, because {name}.npy is there."
            )
        for stem in stems:
            with split.noting():
                self._add_part(split, stem)
        for extension in SIDECARS:
            if entry := self.find(name, extension):
                split.sidecars[f"{name}.{extension}"] = entry
        if stems and len(split.utterances) == len(stems):
            utterances = sum(split.utterances.values())
            for copy, entry in split.sidecars.items():
                with split.noting():
                    _check_lines(entry, utterances, has_root=copy.endswith(".tsv"))
        if stems and len(split.parts) == len(stems):
            self._add_cluster_ids(split)
        if entry := self.find(*DICTIONARY.rsplit(".", 1)):
            split.sidecars[DICTIONARY] = entry
            with split.noting():
                next(text.lines(storage.open_entry(entry)), None)  # This refuses a placeholder.
        split.files += split.sidecars.values()
        return split

    def id_files(self, split: Split, extension: str) -> list[tuple[Entry, Array]]:
        """This folder's cluster ids for a split, each file with the lengths of the utterances that it covers."""
        if whole := self.find(split.name, extension) or self.find(f"{split.name}_0_1", extension):
            return [(whole, split.lengths)]
        return [(entry, part.lengths) for part in split.parts if (entry := self.find(part.stem, extension))]

    def _add_cluster_ids(self, split: Split) -> None:
        pooled = self.find(f"{split.name}.manifest", "json") is not None
        for extension in cluster_ids.EXTENSIONS:
            for entry, lengths in self.id_files(split, extension):
                split.sidecars[storage.basename(entry.uri)] = entry
                with split.noting():
                    cluster_ids.check(entry, lengths, pooled=pooled)

    def _stems(self, name: str) -> list[str]:
        if self.find(name, "npy"):
            return [name]
        stems = [stem for stem, extension in self._files if extension in ("npy", *_LENGTHS)]
        parts = [match for stem in stems if (match := _PART.fullmatch(stem)) and match[1] == name]
        counts = {int(match[3]) for match in parts}
        if len(counts) > 1:
            reason = f"there are parts of runs with {sorted(counts)} parts. Remove the older run's."
            raise BadFileError(f"{self.uri}/{name}_*.npy", reason, "missing-file")
        if not any(counts):
            reason = f"no such file. The splits here: {', '.join(self.split_names()) or 'none'}."
            raise BadFileError(f"{self.uri}/{name}.npy", reason, "missing-file")
        count = counts.pop()
        beyond = [match[0] for match in parts if int(match[2]) >= count]
        if beyond:
            reason = f"parts are numbered from 0 to {count - 1}, so this one has no place. Rename or remove it."
            raise BadFileError(f"{self.uri}/{beyond[0]}.npy", reason, "missing-file")
        return [f"{name}_{rank}_{count}" for rank in range(count)]

    def _add_part(self, split: Split, stem: str) -> None:
        entry, listed = self.find(stem, "npy"), self.find(stem, *_LENGTHS)
        split.files += filter(None, (entry, listed))
        if entry is None:
            raise BadFileError(f"{self.uri}/{stem}.npy", "this part is missing. Did its job finish?", "missing-file")
        tensor = opening.open_tensor(entry)
        if len(tensor.shape) != 2 or not tensor.shape[1]:
            raise BadFileError(entry.uri, f"its shape is {list(tensor.shape)}, not [frames, width].", "wrong-shape")
        if tensor.shape[1] > limits.WIDTH:
            raise limits.exceeded(entry.uri, f"its width is {tensor.shape[1]:,}", limits.WIDTH)
        split.arrays.append((entry, tensor))
        if listed is None:
            reason = f"no such file, nor {stem}.len. It must give each utterance's length."
            raise BadFileError(f"{self.uri}/{stem}.lengths", reason, "missing-file")
        part = Part(entry, tensor, _read_lengths(listed))
        split.utterances[stem] = len(part.lengths)
        if (total := sum(part.lengths.tolist())) != tensor.shape[0]:
            reason = f"the lengths add up to {total:,} frames, but {stem}.npy has {tensor.shape[0]:,}. {SAME_RUN}"
            raise BadFileError(listed.uri, reason, "bad-lengths")
        if split.parts:
            check_alike(part, split.parts[0])
        split.parts.append(part)


def explain_further_datasets(omitted: listing.Omitted, roots: Sequence[str]) -> None:
    """wav2vec-U and HuBERT keep whole datasets in subfolders. Their files are not read, but they are no litter."""
    folders = {storage.parent(stray.uri) for stray in omitted.strays if names.is_split(storage.basename(stray.uri))}
    further = {uri for uri in folders - set(roots) if Folder(uri).holds_a_split()}
    reason = "its folder is a dataset of its own, so it was not read. Validate that folder by itself."
    omitted.strays = [
        listing.Stray(stray.uri, reason) if storage.parent(stray.uri) in further else stray for stray in omitted.strays
    ]


def check_alike(part: Part, first: Part) -> None:
    found, usual = part.kind, first.kind
    if found != usual:
        code: Code = "wrong-shape" if part.tensor.dtype == first.tensor.dtype else "wrong-dtype"
        raise BadFileError(part.entry.uri, f"it is {found}, but {first.entry.uri} is {usual}. {SAME_RUN}", code)


def _lists_audio(entry: Entry) -> bool:
    """Whether it starts with the audio root alone, and then a file and its samples. A table starts with a header."""
    try:
        root, first = (line for line, _ in itertools.islice(text.lines(storage.at(entry.uri).open(entry)), 2))
    except (BadFileError, ValueError):  # It is not text, or has under two lines.
        return False
    for separator in (b"\t", b",", b";"):  # A spreadsheet may have saved it.
        file, _, samples = first.partition(separator)
        if samples and _FILE_NAME.fullmatch(file.strip(b'"')):
            return separator not in root.rstrip(separator)
    return False


def _whole_name(stem: str) -> str:
    match = _PART.fullmatch(stem)
    return match[1] if match and int(match[2]) < int(match[3]) else stem


def _read_lengths(entry: Entry) -> Array:
    lengths = array.array("q")
    for number, (line, _) in enumerate(text.lines(storage.open_entry(entry)), 1):
        if line and number != len(lengths) + 1:
            reason = f"line {len(lengths) + 1} is blank. Write 0 for an empty utterance, or remove the line."
            raise BadFileError(entry.uri, reason, "bad-lengths")
        if line:
            lengths.append(text.whole_number(entry.uri, number, line))
    return np.array(lengths, np.int64)


def _check_lines(entry: Entry, utterances: int, *, has_root: bool) -> None:
    """Blank lines at the end of a transcript may be empty transcripts or mere padding, so either count will do."""
    filled = total = 0
    for total, (line, _) in enumerate(text.lines(storage.open_entry(entry)), 1):
        if line and has_root and total > max(filled, 1) + 1:
            raise BadFileError(entry.uri, f"line {total - 1} is blank, but must name an utterance.", "bad-lengths")
        filled = total if line else filled
    needed = utterances + 1 if has_root else utterances
    most = max(filled, 1) if has_root else total  # The root may be blank, but no other line of a .tsv.
    if not filled <= needed <= most:
        layout = "the audio root and then one for each" if has_root else "one for each"
        reason = f"it has {counted(filled, 'line')}, but needs {needed:,}: {layout} of {utterances:,} utterances."
        raise BadFileError(
            entry.uri, f"{reason} They part at line {min(filled, needed) + 1}. {SAME_RUN}", "bad-lengths"
        )
