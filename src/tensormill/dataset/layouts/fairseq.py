"""fairseq's feature layout: utterances end to end in one array, with a line for each in the files beside it."""

import array
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from tensormill import storage
from tensormill.dataset import listing, names
from tensormill.dataset.layouts import cluster_ids
from tensormill.dataset.layouts.cluster_ids import SAME_RUN
from tensormill.errors import BadFileError, Code, counted
from tensormill.formats import dtypes, limits, opening, text
from tensormill.formats.dtypes import Array, name_of
from tensormill.formats.tensor import Tensor
from tensormill.storage import Entry

SIDECARS = ("tsv", "phn", "wrd", "ltr")
_LENGTHS = ("lengths", "len")
_PART = re.compile(r"(.+)_(\d{1,6})_(\d{1,6})", re.ASCII)
_DICTIONARY = re.compile(r"dict(\..+)?")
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
    dictionaries: dict[str, Entry] = field(default_factory=dict)
    """The folder's, which its splits share."""
    is_whole: bool = False
    """Whether all of its parts open, and fit their lengths."""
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
        arrays = [_whole_name(stem) for stem, extension in self._files if extension == "npy"]
        named_as_splits = [name for name in arrays if not names.after_split(name)]
        return sorted({*with_lengths, *lost, *named_as_splits})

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
        """A split, with all that is wrong with it but for its cluster ids. Its features are not read."""
        split, stems = Split(name), []
        with split.noting():
            stems = self._stems(name)
        self._add_parts(split, stems)
        if stems == [name] and split.is_whole:
            self._compare_with_parts(split)
        is_counted = stems and len(split.utterances) == len(stems)
        self.add_sidecars(split, sum(split.utterances.values()) if is_counted else None)
        return split

    def add_sidecars(self, split: Split, utterances: int | None) -> None:
        """With the folder's dictionaries. Their lines are checked if the number of utterances is known."""
        for extension in SIDECARS:
            if entry := self.find(split.name, extension):
                split.sidecars[f"{split.name}.{extension}"] = entry
                if utterances is not None:
                    with split.noting():
                        _check_lines(entry, utterances, has_root=extension == "tsv")
        for (stem, extension), entry in self._files.items():
            if extension == "txt" and _DICTIONARY.fullmatch(stem):
                split.dictionaries[f"{stem}.txt"] = entry
                with split.noting():
                    next(text.lines(storage.open_entry(entry)), None)  # This refuses a placeholder.
        split.files += [*split.sidecars.values(), *split.dictionaries.values()]

    def audio_lists(self) -> list[Entry]:
        """The manifests, each of which lists a split's audio files."""
        return [entry for (_, extension), entry in self._files.items() if extension == "tsv" and _lists_audio(entry)]

    def ids_of(self, split: Split) -> list[Entry]:
        """All of this folder's files of cluster ids for a split, joined or in parts."""
        files = self._files.items()
        return [entry for (stem, end), entry in files if end in cluster_ids.EXTENSIONS and _is_of(stem, split.name)]

    def check_ids(self, split: Split) -> None:
        """Add what is wrong with this folder's cluster ids to the problems of a split, which may be another's."""
        split.files += self.ids_of(split)
        for extension in cluster_ids.EXTENSIONS if split.is_whole else ():
            with split.noting():
                for entry, lengths in self.id_files(split, extension):
                    with split.noting():
                        cluster_ids.check(entry, lengths)

    def id_files(self, split: Split, extension: str) -> list[tuple[Entry, Array]]:
        """This folder's cluster ids for a split, each file with the lengths of the utterances that it covers.

        It refuses a missing part, and a joined file that differs from its parts.
        """
        stems = self._numbered_stems(split.name, extension)
        entries = [self._require_part(stem, extension) for stem in stems]
        if stems == [part.stem for part in split.parts]:
            lengths = [part.lengths for part in split.parts]
        else:
            lengths = cluster_ids.share_out(entries, split.lengths) if entries else []
        parts = list(zip(entries, lengths, strict=True))
        joined = self.find(split.name, extension)
        if joined and parts:
            cluster_ids.check_joined(joined, split.lengths, parts)
        return [(joined, split.lengths)] if joined else parts

    def _stems(self, name: str) -> list[str]:
        stems = [name] if self.find(name, "npy") else self._numbered_stems(name, "npy", *_LENGTHS)
        if not stems:
            reason = f"no such file. The splits here: {', '.join(self.split_names()) or 'none'}."
            raise BadFileError(f"{self.uri}/{name}.npy", reason, "missing-file")
        return stems

    def _numbered_stems(self, name: str, *extensions: str) -> list[str]:
        """All the parts that there should be, going by the names of those that there are."""
        stems = [stem for stem, extension in self._files if extension in extensions]
        parts = [match for stem in stems if (match := _PART.fullmatch(stem)) and match[1] == name]
        counts = {int(match[3]) for match in parts}
        if len(counts) > 1:
            reason = f"there are parts of runs with {sorted(counts)} parts. Remove the older run's."
            raise BadFileError(f"{self.uri}/{name}_*.{extensions[0]}", reason, "missing-file")
        count = max(counts, default=0)
        beyond = [match[0] for match in parts if int(match[2]) >= count]
        if count and beyond:
            reason = f"parts are numbered from 0 to {count - 1}, so this one has no place. Rename or remove it."
            raise BadFileError(f"{self.uri}/{beyond[0]}.{extensions[0]}", reason, "missing-file")
        return [f"{name}_{rank}_{count}" for rank in range(count)]

    def _require_part(self, stem: str, extension: str) -> Entry:
        if entry := self.find(stem, extension):
            return entry
        reason = "this part is missing. Did its job finish?"
        raise BadFileError(f"{self.uri}/{stem}.{extension}", reason, "missing-file")

    def _compare_with_parts(self, joined: Split) -> None:
        """Numbered parts that make a whole split are a second reading, so they must agree with the joined array."""
        name = joined.name
        stems = [stem for stem, end in self._files if end == "npy" and stem != name and _is_of(stem, name)]
        if not stems:
            return
        numbered = Split(name)
        with numbered.noting():
            self._add_parts(numbered, self._numbered_stems(name, "npy", *_LENGTHS))
        which = f"{counted(len(stems), 'numbered part')} such as {stems[0]}.npy"
        if numbered.is_whole and not _is_join(joined.parts[0], numbered):
            reason = f"it differs from its {which}. Remove whichever is older."
            joined.problems.append(BadFileError(joined.parts[0].entry.uri, reason, "bad-lengths"))
        joined.notes.append(f"Not read: {which}, because {name}.npy is there.")

    def _add_parts(self, split: Split, stems: Sequence[str]) -> None:
        for stem in stems:
            with split.noting():
                self._add_part(split, stem)
        split.is_whole = 0 < len(stems) == len(split.parts)

    def _add_part(self, split: Split, stem: str) -> None:
        listed = self.find(stem, *_LENGTHS)
        split.files += filter(None, (self.find(stem, "npy"), listed))
        entry = self._require_part(stem, "npy")
        tensor = opening.open_tensor(entry)
        if len(tensor.shape) != 2 or not tensor.shape[1]:
            raise BadFileError(entry.uri, f"its shape is {list(tensor.shape)}, not [frames, width].", "wrong-shape")
        if tensor.shape[1] > limits.WIDTH:
            raise limits.exceeded(entry.uri, f"its width is {tensor.shape[1]:,}", limits.WIDTH)
        split.arrays.append((entry, tensor))
        if listed is None:
            reason = f"no such file, nor {stem}.len. It must give each utterance's length."
            raise BadFileError(f"{self.uri}/{stem}.lengths", reason, "missing-file")
        part = Part(entry, tensor, read_lengths(listed))
        split.utterances[stem] = len(part.lengths)
        if (total := sum(part.lengths.tolist())) != tensor.shape[0]:
            reason = f"the lengths add up to {total:,} frames, but {stem}.npy has {tensor.shape[0]:,}. {SAME_RUN}"
            raise BadFileError(listed.uri, reason, "bad-lengths")
        if split.parts:
            check_alike(part, split.parts[0])
        split.parts.append(part)


def id_folders(root: str, is_wanted: Callable[[str], bool]) -> list[Folder]:
    """The root's folders of cluster ids, such as CLUS128. Those within a further dataset are that dataset's."""
    endings = tuple(f".{extension}" for extension in cluster_ids.EXTENSIONS)
    ids = defaultdict(list)
    for entry in storage.at(root).walk(root):
        if entry.uri.lower().endswith(endings) and is_wanted(entry.uri):
            ids[storage.parent(entry.uri)].append(entry)

    def is_the_roots(uri: str) -> bool:
        if not storage.is_within(uri, root) or uri == root:
            return True
        return not Folder(uri, listing.glance(uri)[0]).holds_a_split() and is_the_roots(storage.parent(uri))

    return [Folder(uri, entries) for uri, entries in ids.items() if is_the_roots(uri)]


def explain_further_datasets(omitted: listing.Omitted, roots: Sequence[str]) -> None:
    """wav2vec-U and HuBERT keep whole datasets in subfolders. Their files are not read, but they are no litter."""
    folders = {storage.parent(stray.uri) for stray in omitted.strays if names.is_split(storage.basename(stray.uri))}
    further = {uri for uri in folders - set(roots) if Folder(uri).holds_a_split()}
    reason = "its folder is a dataset of its own, so it was not read. Validate that folder by itself."
    omitted.strays = [
        listing.Stray(stray.uri, reason) if storage.parent(stray.uri) in further else stray for stray in omitted.strays
    ]


def lengths_files(arrays: Iterable[Entry]) -> dict[str, Entry]:
    """The file of lengths beside each of these arrays that has one, by the array's URI."""
    folder = cache(Folder)
    stems = {entry.uri: storage.basename(entry.uri).rpartition(".")[0] for entry in arrays}
    return {uri: own for uri, stem in stems.items() if (own := folder(storage.parent(uri)).find(stem, *_LENGTHS))}


def check_alike(part: Part, first: Part) -> None:
    found, usual = part.kind, first.kind
    if found != usual:
        code: Code = "wrong-shape" if part.tensor.dtype == first.tensor.dtype else "wrong-dtype"
        raise BadFileError(part.entry.uri, f"it is {found}, but {first.entry.uri} is {usual}. {SAME_RUN}", code)


def _is_join(joined: Part, numbered: Split) -> bool:
    """By the lengths, the width and each part's first frame. Joining may have rounded to a narrower float."""
    if not np.array_equal(joined.lengths, numbered.lengths):
        return False
    row = 0
    for part in numbered.parts:
        rows = min(1, part.tensor.shape[0])
        ours, theirs = dtypes.widen(joined.tensor.rows(row, row + rows)), dtypes.widen(part.tensor.rows(0, rows))
        if ours.shape != theirs.shape or not np.allclose(ours, theirs, rtol=1e-2, atol=1e-6, equal_nan=True):
            return False
        row += part.tensor.shape[0]
    return True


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


def _is_of(stem: str, split: str) -> bool:
    return split in (stem, _whole_name(stem))


def read_lengths(entry: Entry) -> Array:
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
