"""A job: one frozen plan, the work folder where its results gather, and the place of its outputs."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from tensormill import storage
from tensormill._version import VERSION
from tensormill.engine import results
from tensormill.engine.place import Place
from tensormill.engine.results import Result, ResultWriter
from tensormill.engine.settings import Settings
from tensormill.engine.units import Unit
from tensormill.errors import BadFileError, TransientError, UsageError
from tensormill.files import documents
from tensormill.files.documents import Json
from tensormill.storage import Entry

T = TypeVar("T")


@dataclass(frozen=True)
class Draft:
    """What a step decides when it plans."""

    place: Place
    units: Iterable[Unit]
    outputs: Sequence[str]
    """The names known so far, so that a clash with the user's files shows before the work."""
    facts: Json = field(default_factory=dict)
    """What all units and the merge need. It is read after `units`, which may add to it."""
    overrides: Json = field(default_factory=dict)
    """Settings as they apply to this job alone, such as its one split out of several."""
    role: str = ""
    """Tells a step's kinds of job apart."""
    part_of: Place | None = None
    """A place whose manifest vouches for this job's outputs too, and so goes when they are redone."""


@dataclass(frozen=True)
class Job:
    """Small enough to hand from task to task. The plan itself is read from the work folder."""

    folder: str
    manifest_name: str
    step: str
    fingerprint: str
    unit_count: int
    role: str

    @property
    def place(self) -> Place:
        return Place(self.folder, self.manifest_name)

    @property
    def store(self) -> storage.Store:
        return storage.at(self.folder)

    @property
    def work_name(self) -> str:
        return f"{self.step}-{self.fingerprint}"

    @property
    def work(self) -> str:
        return f"{self.place.private}/{self.work_name}"

    @cached_property
    def plan(self) -> Json:
        plan = documents.load(f"{self.work}/plan.json", "plan")
        if plan is None:
            raise TransientError(f"{self.work}: the plan is gone. Can every task reach this folder? Run again.")
        return plan

    @property
    def facts(self) -> Json:
        facts: Json = self.plan["facts"]
        return facts

    def is_done(self) -> bool:
        manifest = self.place.manifest()
        return manifest is not None and manifest.fingerprint == self.fingerprint

    def unit(self, index: int) -> Unit:
        start, end = self.plan["offsets"][index : index + 2]
        return Unit.decode(bytes(self._units.read(start, end - start)))

    @cached_property
    def _units(self) -> storage.Source:
        entry = self.store.stat(f"{self.work}/units.jsonl")
        if entry is None:
            raise TransientError(f"{self.work}: the list of units is gone. Run again.")
        return self.store.open(entry)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def finished(self, stage: str) -> dict[int, Entry]:
        """The units that have a result in one pass."""
        named = {storage.basename(entry.uri): entry for entry in self.store.children(f"{self.work}/{stage}")[0]}
        return {int(name[:-4]): entry for name, entry in named.items() if name.endswith(".npz")}

    def saving(self, stage: str, index: int) -> AbstractContextManager[ResultWriter]:
        return results.saving(self._result_uri(stage, index))

    def results(self, stage: str, load: Callable[[Result], T], indices: Sequence[int] | None = None) -> Iterator[T]:
        """What `load` takes from each unit's result, in the units' order."""
        finished = self.finished(stage)
        indices = range(self.unit_count) if indices is None else indices
        if missing := [index for index in indices if index not in finished]:
            raise TransientError(f"{self.work}: {len(missing):,} units of `{stage}` have no result. Run again.")

        def read(index: int) -> T:
            return self._load(stage, index, finished[index], load)

        if not self.store.remote:
            return map(read, indices)
        reading = storage.ahead(read, indices, lambda index: max(1 / 16, finished[index].size / (128 << 20)))
        return (get() for _, get in reading)

    def result(self, stage: str, index: int, load: Callable[[Result], T]) -> T:
        entry = self.store.stat(self._result_uri(stage, index))
        if entry is None:
            raise TransientError(f"{self._result_uri(stage, index)}: this intermediate result is missing. Run again.")
        return self._load(stage, index, entry, load)

    def _load(self, stage: str, index: int, entry: Entry, load: Callable[[Result], T]) -> T:
        try:
            return load(Result(entry))
        except BadFileError:
            self.discard(stage, [index])
            raise

    def _result_uri(self, stage: str, index: int) -> str:
        return f"{self.work}/{stage}/{index:06d}.npz"

    def discard(self, stage: str, damaged: Sequence[int]) -> None:
        """If any results were damaged on disk, drop them and fail, so that the next run redoes their units."""
        for index in damaged:
            self.store.delete(self._result_uri(stage, index))
        if damaged:
            raise TransientError(f"{self.work}: damaged intermediate results were discarded. Run again to redo them.")


def start(step: str, settings: Settings, draft: Draft) -> Job:
    """Freeze a draft into a job, and prepare its work folder unless its outputs are already there."""
    place = draft.place
    options = settings.plain() | draft.overrides
    with tempfile.SpooledTemporaryFile(1 << 20) as lines:
        digest, offsets = hashlib.sha256(), [0]
        for unit in draft.units:
            digest.update(line := unit.encode())
            offsets.append(offsets[-1] + lines.write(line))
        identity = {name: value for name, value in options.items() if name != "out"}
        digest.update(json.dumps([VERSION, step, identity, draft.facts], sort_keys=True).encode())
        job = Job(place.folder, place.manifest_name, step, digest.hexdigest()[:24], len(offsets) - 1, draft.role)
        if not _needs_work(job, draft.outputs):
            return job
        if draft.part_of and draft.part_of.is_finished(step):
            draft.part_of.withdraw()
        place.claim(job.work_name)
        if job.store.stat(f"{job.work}/plan.json") is None:
            lines.seek(0)
            with (
                job.store.writing(f"{job.work}/units.jsonl", only_if_absent=True) as path,
                path.open("wb") as file,
            ):
                file.writelines(lines)
            plan = {"settings": options, "facts": draft.facts, "offsets": offsets}
            job.store.write(f"{job.work}/plan.json", documents.dump("plan", plan))
    return job


def _needs_work(job: Job, outputs: Sequence[str]) -> bool:
    place = job.place
    if not job.store.remote and job.store.stat(job.folder):
        raise UsageError(f"{job.folder}: this is a file, but the output must be a folder.")
    manifest = place.manifest()
    if manifest and manifest.step != job.step:
        raise UsageError(f"{job.folder}: it holds the output of the {manifest.step} step. Choose another folder.")
    if manifest and manifest.fingerprint == job.fingerprint:
        if manifest.intact():
            if place.claimant() in (None, job.work_name):
                place.release(job.work_name)
            return False
        place.withdraw()
    place.check_room(outputs)
    # A full set may be an earlier run's whose manifest was lost. The merge accepts it if it is identical.
    if (foreign := place.foreign(outputs)) and len(foreign) < len(outputs):
        raise place.refusal(foreign[0])
    return True
