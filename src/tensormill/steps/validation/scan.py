"""Reads one unit, and notes what is wrong with each file by itself."""

import math
import os
from collections.abc import Mapping, Sequence

import numpy as np
import xxhash

from tensormill.dataset import classes, fields, signatures, tensors, written
from tensormill.dataset.layouts import coil
from tensormill.dataset.signatures import OTHER
from tensormill.engine.results import ResultWriter
from tensormill.errors import BadFileError
from tensormill.formats.container import BARE, TensorFile, Unread
from tensormill.formats.lazy import LazyArray
from tensormill.steps.validation import batches, contents, saved
from tensormill.steps.validation.batches import BESIDE_KEYS, Batch, Checked, Fault
from tensormill.steps.validation.model import PROBLEMS, REUSED, Output, Postings, RowRange, Samples, ValidateTask
from tensormill.steps.validation.problems import Problem


def work(task: ValidateTask) -> None:
    part = task.unit.part
    with task.saving() as result:
        if isinstance(part, Samples):
            _scan_samples(task, part, result)
            return
        known = saved.known_problems(task.job, task.unit)
        result.save(PROBLEMS, _scan_part(part) if known is None else known)
        result.save(REUSED, int(known is not None))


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


def _scan_samples(task: ValidateTask, part: Samples, result: ResultWriter) -> None:
    settings, plan = task.job.settings, task.job.plan
    root = None if part.folder is None else plan.folders[part.folder].root
    files = saved.Files(task.job, part)
    known = files.known()
    opened = tensors.open_files([entry for position, entry in enumerate(part.files) if position not in known])
    checked = (
        known[position] if position in known else _check(next(opened), settings.key, root, settings.strict)
        for position in range(len(part.files))
    )
    files.save(result, Batch.of(checked))
    result.save(REUSED, len(known))
    if root is not None and len(plan.roots) > 1:
        paths = [xxhash.xxh3_64_intdigest(os.fsencode(entry.uri[len(root) :])) for entry in part.files]
        result.put("paths", np.array(paths, np.uint64))
        result.put("folder", np.array([part.folder]))


def _check(file: TensorFile | BadFileError, keys: Sequence[str], class_root: str | None, strict: bool) -> Checked:
    if isinstance(file, BadFileError):
        return Checked(None, [(file.code, file.reason)])
    faults: list[Fault] = []
    signature, label = None, None
    try:
        entries = {BARE: file.tensor()} if file.keys is None else file.entries()
        headers = signatures.of_entries(entries)
        arrays = {header.name: entries[header.name] for header in headers if header.dtype != OTHER}
        chosen = _chosen(file, arrays, keys) if keys and file.keys is not None else arrays
        file.verify()
        signature = headers
        if not keys and len(arrays) < len(entries):
            faults = _faults_beside_arrays(file, entries, arrays)
        if class_root is not None:
            label = classes.as_label(entries.get("label"))
            if strict:
                faults += _destination_faults(file, class_root)
        found = contents.examine(file.uri, chosen)
        if keys:
            faults += _faults_beside_keys(file.uri, arrays, chosen)
    except BadFileError as error:
        description = None if signature is None else batches.encode(signature, ())
        return Checked(description, [*faults, (error.code, error.reason)], label=label)
    return Checked(batches.encode(signature, found.constants), faults, found.hash, label)


def _chosen(file: TensorFile, arrays: dict[str, LazyArray], keys: Sequence[str]) -> dict[str, LazyArray]:
    """The arrays whose values are checked, by name. An entry that a key names must be one."""
    chosen, names = {}, list(file.keys or ())
    for key in fields.rejoin(keys, names):
        for name in fields.resolve(key, names):
            if name in arrays or not fields.is_glob(key) or _holds_numbers(file.get(name)):
                chosen[name] = file.tensor(name)
    return dict(sorted(chosen.items()))


def _holds_numbers(entry: object) -> bool:
    return isinstance(entry, Unread) and entry.holds_numbers


def _faults_beside_arrays(file: TensorFile, entries: Mapping[str, object], arrays: dict[str, LazyArray]) -> list[Fault]:
    faults = []
    for name, entry in entries.items():
        if name in arrays:
            continue
        if isinstance(entry, float) and math.isnan(entry):
            faults.append(("nan-number", f"its number {name!r} is NaN."))
        elif entry.dtype.kind not in "SUmM" if isinstance(entry, LazyArray) else _holds_numbers(entry):
            faults.append(("unread-field", f"{name!r} was not checked: it holds {file.unread()[name].reason}."))
    return faults[:5]


def _faults_beside_keys(uri: str, arrays: dict[str, LazyArray], chosen: dict[str, LazyArray]) -> list[Fault]:
    """A table's other columns and HDF5's other datasets are left alone, since decoding them is what a key saves."""
    others = {name: array for name, array in arrays.items() if name not in chosen and not array.read_verifies}
    try:
        contents.check_finite(uri, others)
    except BadFileError as error:
        return [(BESIDE_KEYS, error.reason)]
    return []


def _destination_faults(file: TensorFile, root: str) -> list[Fault]:
    try:
        classes.check_destination(file, root)
    except BadFileError as error:
        return [(error.code, error.reason)]
    return []
