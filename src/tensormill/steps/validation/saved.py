"""files.bin: what a validation found in each file, so that the next one reads only new and changed files.

It holds a block for each unit, and an index of the names that each block spans. A worker loads only the few
blocks that its own files can be in.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import xxhash

from tensormill.engine import results
from tensormill.engine.publish import Outputs
from tensormill.engine.records import Record
from tensormill.engine.results import Result, ResultWriter
from tensormill.formats.dtypes import Array
from tensormill.steps.validation.batches import Batch, Checked
from tensormill.steps.validation.model import PASS, PROBLEMS, Samples, ValidateJob, ValidateUnit
from tensormill.steps.validation.problems import Problem
from tensormill.storage import Entry

NAME = "files.bin"
_KEY = np.dtype("S16")


@dataclass(frozen=True)
class _Index:
    spans: list[tuple[str, str]] = field(default_factory=list)
    """The lowest and highest URI in each block."""
    parts: dict[str, list[Problem]] = field(default_factory=dict)
    """The problems of each unit that is a part of a large array, by the unit's hash."""


_INDEX = Record("index", _Index)
_SPAN = Record("span", tuple[str, str])
_UNIT = Record("unit", ValidateUnit)


class Files:
    """The files of one unit. Each has a key, for its version and for the options that change how it is read."""

    def __init__(self, job: ValidateJob, part: Samples) -> None:
        self._job = job
        checks_paths = job.settings.strict and part.folder is not None
        root = job.plan.folders[part.folder].root if part.folder is not None and checks_paths else None
        options = ascii((sorted(job.settings.key), part.folder is None, root))
        seed = xxhash.xxh3_64_intdigest(options.encode())
        self._keys = np.array([_key(entry, seed) for entry in part.files], _KEY)
        uris = [entry.uri for entry in part.files]
        self._span = min(uris), max(uris)

    def known(self) -> dict[int, Checked]:
        """What the earlier run found in those that have not changed, by position."""
        saved = _open(self._job)
        return dict(self._matches(saved)) if saved else {}

    def _matches(self, saved: Result) -> Iterator[tuple[int, Checked]]:
        for number, (lowest, highest) in enumerate(saved.load(_INDEX).spans):
            if lowest > self._span[1] or highest < self._span[0]:
                continue
            block = saved.nested(f"block{number}")
            _, ours, theirs = np.intersect1d(self._keys, _keys_in(block), return_indices=True)
            if not len(ours):
                continue
            batch = Batch.load(block)
            for position, earlier in zip(ours.tolist(), theirs.tolist(), strict=True):
                checked = batch.file(earlier)
                if not (checked.faults and _may_be_cured([code for code, _ in checked.faults])):
                    yield position, checked

    def save(self, result: ResultWriter, batch: Batch) -> None:
        """Leave the unit's block in its result."""
        result.save(_SPAN, self._span)
        with result.nested("block") as block:
            batch.save(block)
            block.put("keys", self._keys.view(np.uint8))


def _key(entry: Entry, seed: int) -> bytes:
    text = f"{entry.uri}\0{entry.size}\0{entry.version}\0{entry.fault}"
    return xxhash.xxh3_128_digest(text.encode(errors="surrogatepass"), seed)


def _keys_in(block: Result) -> Array:
    return block.get("keys").view(_KEY)


def batch_in(result: Result) -> Batch:
    return Batch.load(result.nested("block"))


def known_problems(job: ValidateJob, unit: ValidateUnit) -> list[Problem] | None:
    """What the earlier run found in a part of a large array, if that has not changed."""
    saved = _open(job)
    found = saved.load(_INDEX).parts.get(_hash(unit)) if saved else None
    return None if found is None or _may_be_cured([problem.code for problem in found]) else found


def _may_be_cured(codes: Sequence[str]) -> bool:
    """A permission can change while the file stays the same."""
    return "unreadable" in codes


def _hash(unit: ValidateUnit) -> str:
    return xxhash.xxh3_128_hexdigest(_UNIT.encode(unit))


def _open(job: ValidateJob) -> Result | None:
    if job.earlier is None or NAME not in job.earlier.outputs:
        return None
    entry = job.earlier.entry(NAME)
    return Result(job.store.open(entry))


def write(job: ValidateJob, outputs: Outputs) -> None:
    index = _Index()
    with outputs.writing(NAME) as path, results.writing(path) as saved:
        if job.plan.has_samples:
            for span, block in job.results(PASS, lambda result: (result.load(_SPAN), result.get("block"))):
                saved.put(f"block{len(index.spans)}", block)
                index.spans.append(span)
        else:
            for number, problems in enumerate(job.results(PASS, lambda result: result.load(PROBLEMS))):
                index.parts[_hash(job.unit(number))] = problems
        saved.save(_INDEX, index)
