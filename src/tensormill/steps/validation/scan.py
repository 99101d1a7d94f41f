"""Reads one unit, and notes what is wrong with each file by itself."""

import os
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np
import xxhash

from tensormill import storage
from tensormill.datasets import classes, coil
from tensormill.engine.results import ResultWriter
from tensormill.engine.step import Task
from tensormill.errors import BadFileError
from tensormill.files import dtypes, opening, values
from tensormill.files.container import TensorFile
from tensormill.files.dtypes import Array
from tensormill.files.tensor import BLOCK_BYTES, Tensor
from tensormill.steps.validation.problems import Problem
from tensormill.steps.validation.schema import BARE, Signature
from tensormill.steps.validation.settings import ValidateSettings

STAGE = "validate"
UNREAD = -1
_Problems = list[Problem]


def work(task: Task) -> None:
    problems: _Problems = []
    with task.job.saving(STAGE, task.index) as result:
        if task.unit.facts["kind"] == "samples":
            _scan_samples(task, result, problems)
        else:
            with _Noting(problems):
                (_scan_rows if task.unit.facts["kind"] == "rows" else _scan_postings)(task)
        result.put_json("problems", problems)


class _Noting:
    """Turns a bad file's error into a problem. A class costs a quarter of what a generator would for each file."""

    def __init__(self, problems: _Problems) -> None:
        self._problems = problems

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, BadFileError):
            self._problems.append(Problem.of(error))
        return isinstance(error, BadFileError)


def _scan_rows(task: Task) -> None:
    tensor, (first, stop) = opening.open_tensor(task.unit.files[0]), task.unit.facts["rows"]
    step = max(1, BLOCK_BYTES // (tensor.shape[1] * tensor.dtype.itemsize))
    for start in range(first, stop, step):
        values.check_finite(tensor.source.uri, tensor.rows(start, min(start + step, stop)), [start])


def _scan_postings(task: Task) -> None:
    split = coil.Split(task.unit.files)
    split.offsets()
    deque(split.posting_rows(), maxlen=0)


def _scan_samples(task: Task, result: ResultWriter, problems: _Problems) -> None:
    """Each file also leaves its signature and a hash of its values, which the merge compares with the others'."""
    settings, entries = task.job.settings, task.unit.files
    check_place = _place_check(task, settings)
    signatures: dict[Signature, int] = {}
    which, hashes = [UNREAD] * len(entries), [(0, 0)] * len(entries)
    for position, (_, source) in enumerate(storage.open_each(entries)):
        with _Noting(problems):
            file = opening.open_file(source())
            tensors = _tensors(file, settings.key)
            file.verify()
            keys = None if file.keys is None else tuple(sorted(file.keys))
            arrays = tuple((key, dtypes.name_of(tensor.dtype), tensor.shape) for key, tensor in tensors.items())
            which[position] = signatures.setdefault(Signature(keys, arrays), len(signatures))
            check_place(file, problems)
            hashes[position] = divmod(_read_values(file, tensors, problems), 1 << 64)
    result.put_json("signatures", list(signatures))
    result.put("which", np.array(which, np.int32))
    result.put("hashes", np.array(hashes, np.uint64))
    if "folder" in task.unit.facts:
        root = len(task.job.facts["folders"][task.unit.facts["folder"]]["root"])
        result.put(
            "paths",
            np.array([xxhash.xxh3_64_intdigest(os.fsencode(e.uri[root:])) for e in entries], np.uint64),
        )


def _tensors(file: TensorFile, key: str | None) -> dict[str, Tensor]:
    if file.keys is None:
        return {BARE: file.tensor()}
    if key:
        return {key: file.tensor(key)}
    held = ((name, file.get(name)) for name in sorted(file.keys))
    return {name: value for name, value in held if isinstance(value, Tensor) and dtypes.is_numeric(value.dtype)}


def _place_check(task: Task, settings: ValidateSettings) -> Callable[[TensorFile, _Problems], None]:
    if "folder" not in task.unit.facts:
        return lambda file, problems: None
    folder = task.job.facts["folders"][task.unit.facts["folder"]]
    usual = {name: target for target, name in enumerate(task.job.facts["classes"])}
    # A label may follow the usual numbering: shifted classes are one problem, not one for each file.
    targets = {name: (own, usual.get(name, own)) for own, name in enumerate(folder["classes"])}
    start = len(f"{folder['root']}/{folder['split']}/")

    def check(file: TensorFile, problems: _Problems) -> None:
        with _Noting(problems):
            classes.check_label(file, targets[file.uri[start:].partition("/")[0]])
        if settings.strict:
            with _Noting(problems):
                classes.check_destination(file, folder["root"])

    return check


def _read_values(file: TensorFile, tensors: dict[str, Tensor], problems: _Problems) -> int:
    """Check every value. Returns the sample's hash, or 0 if comparing it with others would say nothing new."""
    sample = {key for key, tensor in tensors.items() if tensor.shape}
    sample = {classes.KEY} if classes.KEY in sample else sample
    digest, seen = xxhash.xxh3_128(), set()
    for key, tensor in tensors.items():
        if key not in sample and not dtypes.is_float(tensor.dtype):
            continue
        for corner, block in _blocks(tensor):
            values.check_finite(file.uri, block, corner, key)
            if key in sample and block.size:
                flat = np.ascontiguousarray(block).reshape(-1)
                digest.update(flat.view(np.uint8).data)
                seen.add(_constant(flat))
        digest.update(repr(tensor.shape).encode() * (key in sample))
    if sample and not seen:
        problems.append(Problem("no-values", file.uri, "its tensor has no values."))
    elif len(seen) == 1 and (value := seen.pop()) is not None:
        if sum(tensors[key].nbytes // tensors[key].dtype.itemsize for key in sample) > 1:
            problems.append(Problem("constant" if value else "all-zero", file.uri, f"every value is {value:g}."))
    elif sample:
        return digest.intdigest() or 1
    return 0


def _blocks(tensor: Tensor) -> Iterator[tuple[list[int], Array]]:
    if tensor.nbytes <= BLOCK_BYTES:
        yield [], tensor.read()
        return
    for box in tensor.tiles(BLOCK_BYTES, stored_order=False):
        yield [start for start, _ in box], tensor.read(box)


def _constant(flat: Array) -> float | None:
    """The one value of a block, if it has only one."""
    flat = flat if flat.dtype.kind in "biuf" else dtypes.widen(flat)
    return float(flat[0]) if flat[0] == flat[-1] == flat[len(flat) // 2] and (flat == flat[0]).all() else None
