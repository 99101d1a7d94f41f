"""The one shape of every step, and the three things that a task can do: plan, work and merge."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from tensormill.engine import job as jobs
from tensormill.engine.job import Draft, Job
from tensormill.engine.manifest import Manifest
from tensormill.engine.publish import overtaken
from tensormill.engine.settings import Settings
from tensormill.engine.units import Unit
from tensormill.errors import TensormillError, explained


@dataclass(frozen=True)
class Task:
    """One unit in one pass."""

    job: Job
    index: int
    unit: Unit
    threads: int
    one_machine: bool
    """Whether all of this run's workers share one kernel, and so see each other's writes at once."""


@dataclass(frozen=True)
class Pass:
    """`work` saves a unit's result under the pass's name. The last pass's `merge` publishes."""

    name: str
    work: Callable[[Task], None] | None
    merge: Callable[[Job], None] | None = None
    takes: Callable[[Job], bool] | None = None
    """Which of the step's jobs have this pass. By default, all."""


@dataclass(frozen=True)
class Step:
    name: str
    settings: type[Settings]
    draft: Callable[[Any], Sequence[Draft]]
    passes: tuple[Pass, ...]
    gate: Callable[[Manifest], None] | None = None
    """Raises if a finished run must count as failed, as a validation that found errors does."""
    most_workers: Callable[[Any], int | None] = lambda settings: None
    """How many processes this machine can use with these settings. It raises if the machine cannot run them."""

    def plan(self, settings: Settings) -> list[Job]:
        with explained():
            drafts = list(enumerate(self.draft(settings)))
            parts_first = sorted(drafts, key=lambda item: item[1].part_of is None)
            started = {position: jobs.start(self.name, settings, draft) for position, draft in parts_first}
            return [started[position] for position, _ in drafts]

    def units(self, stage: str, planned: Sequence[Job]) -> list[tuple[Job, int]]:
        return [(job, index) for job in self._having(stage, planned) for index in range(job.unit_count)]

    def unfinished(self, stage: str, units: Sequence[tuple[Job, int]]) -> list[tuple[Job, int]]:
        with explained():
            finished = {job: job.finished(stage) for job in {job for job, _ in units} if not job.is_done()}
        return [(job, index) for job, index in units if job in finished and index not in finished[job]]

    def work(self, stage: str, job: Job, index: int, threads: int = 1, one_machine: bool = False) -> None:
        if work := self._pass(stage).work:
            with _attempt(job):
                work(Task(job, index, job.unit(index), threads, one_machine))

    def merge(self, stage: str, planned: Sequence[Job]) -> None:
        merge = self._pass(stage).merge
        if merge is None:
            return
        for job in self._having(stage, planned):
            with _attempt(job):
                if not job.is_done():
                    merge(job)

    def judge(self, found: Sequence[Manifest]) -> None:
        for manifest in found:
            if self.gate:
                self.gate(manifest)

    def _pass(self, stage: str) -> Pass:
        return next(candidate for candidate in self.passes if candidate.name == stage)

    def _having(self, stage: str, planned: Sequence[Job]) -> list[Job]:
        takes = self._pass(stage).takes
        return [job for job in planned if takes is None or takes(job)]


def manifests(planned: Sequence[Job]) -> list[Manifest]:
    found = []
    for job in planned:
        manifest = job.place.manifest()
        if manifest is None or manifest.fingerprint != job.fingerprint:
            raise overtaken(job)
        found.append(manifest)
    return found


@contextmanager
def _attempt(job: Job) -> Iterator[None]:
    """Make a late or duplicated attempt harmless: it succeeds if its job is done, and leaves nothing behind."""
    try:
        with explained():
            yield
    except Exception as error:
        current = True
        with suppress(TensormillError, OSError):  # If storage is down, the first error says more.
            if job.is_done():
                job.place.release(job.work_name)
                return
            current = job.place.claimant() == job.work_name
        if current:
            raise
        _stand_down(job)
        raise overtaken(job) from error
    with explained():
        if job.place.claimant() != job.work_name:
            if not job.is_done():
                _stand_down(job)
                raise overtaken(job)
            job.place.release(job.work_name)


def _stand_down(job: Job) -> None:
    job.store.delete_tree(job.work)
    job.store.prune(job.place.private)
    manifest = job.place.manifest()
    if manifest and not manifest.intact():  # This run may have deleted one of its outputs as stale.
        job.place.withdraw()
