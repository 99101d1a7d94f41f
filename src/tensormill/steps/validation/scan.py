"""Reads one unit, and notes what is wrong with each file by itself."""

import os
from dataclasses import dataclass

import numpy as np
import xxhash

from tensormill.datasets import classes, coil, tensors, written
from tensormill.engine.records import Record
from tensormill.engine.results import ResultWriter
from tensormill.errors import BadFileError
from tensormill.files import dtypes
from tensormill.files.container import TensorFile
from tensormill.files.lazy import LazyArray
from tensormill.steps.validation import contents
from tensormill.steps.validation.model import Output, Postings, RowRange, Samples, ValidateTask
from tensormill.steps.validation.problems import Problem
from tensormill.steps.validation.schema import Signature

PASS = "validate"
UNREAD = -1
"""In place of the number of a file's signature."""


@dataclass(frozen=True)
class Scanned:
    """A unit of samples also leaves three arrays, with a row for each file.

    `which` is the position of its signature, `hashes` stands for its values, and `paths` for its path below its root.
    """

    signatures: list[Signature]
    folder: int | None


PROBLEMS = Record("problems", list[Problem])
SCANNED = Record("scanned", Scanned)


def work(task: ValidateTask) -> None:
    part = task.unit.part
    with task.saving() as result:
        result.save(PROBLEMS, _scan_samples(task, part, result) if isinstance(part, Samples) else _scan_part(part))


def _scan_part(part: RowRange | Postings | Output) -> list[Problem]:
    try:
        if isinstance(part, RowRange):
            tensors.check_rows(part.file, part.start, part.stop)
        elif isinstance(part, Postings):
            coil.Split(part.files).check_postings()
        elif part.shard:
            part.shard.check(part.file)
        else:
            written.check_digest(part.file, part.digest)
    except BadFileError as error:
        return [Problem.of(error)]
    return []


def _scan_samples(task: ValidateTask, part: Samples, result: ResultWriter) -> list[Problem]:
    """Each file also leaves its signature and a hash of its values, which the merge compares with the others'."""
    key = next(iter(task.job.settings.key), None)
    place = None if part.folder is None else _PlaceCheck(task, part.folder)
    problems: list[Problem] = []
    signatures: dict[Signature, int] = {}
    which, hashes = [UNREAD] * len(part.files), [(0, 0)] * len(part.files)
    for position, file in enumerate(tensors.open_files(part.files)):
        if isinstance(file, BadFileError):
            problems.append(Problem.of(file))
            continue
        try:
            arrays = {key: file.tensor(key)} if key and file.keys is not None else dict(sorted(file.fields().items()))
            file.verify()
            which[position] = signatures.setdefault(_signature(file, arrays), len(signatures))
            if place:
                problems += place.problems(file)
            found = contents.examine(file.uri, arrays)
        except BadFileError as error:
            problems.append(Problem.of(error))
            continue
        if isinstance(found, Problem):
            problems.append(found)
        else:
            hashes[position] = divmod(found, 1 << 64)
    result.save(SCANNED, Scanned(list(signatures), part.folder))
    result.put("which", np.array(which, np.int32))
    result.put("hashes", np.array(hashes, np.uint64))
    paths = [place.path_hash(entry.uri) for entry in part.files] if place else []
    result.put("paths", np.array(paths, np.uint64))
    return problems


def _signature(file: TensorFile, arrays: dict[str, LazyArray]) -> Signature:
    keys = None if file.keys is None else tuple(sorted(file.keys))
    return Signature(keys, tuple([(key, dtypes.name_of(array.dtype), array.shape) for key, array in arrays.items()]))


class _PlaceCheck:
    """Compares what a sample stores with the class folder that it lies in."""

    def __init__(self, task: ValidateTask, folder: int) -> None:
        folders = task.job.plan.folders[folder]
        self._root, self._strict = folders.root, task.job.settings.strict
        self._class_starts = len(classes.split_uri(folders.root, folders.split)) + 1
        usual = {name: target for target, name in enumerate(task.job.plan.usual_classes)}
        # A label may follow the usual numbering: shifted classes are one problem, not one for each file.
        self._targets = {name: (own, usual.get(name, own)) for own, name in enumerate(folders.classes)}

    def problems(self, file: TensorFile) -> list[Problem]:
        found = []
        try:
            classes.check_label(file, self._targets[file.uri[self._class_starts :].partition("/")[0]])
        except BadFileError as error:
            found.append(Problem.of(error))
        try:
            if self._strict:
                classes.check_destination(file, self._root)
        except BadFileError as error:
            found.append(Problem.of(error))
        return found

    def path_hash(self, uri: str) -> int:
        return xxhash.xxh3_64_intdigest(os.fsencode(uri[len(self._root) :]))
