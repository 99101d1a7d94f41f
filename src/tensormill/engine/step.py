"""The one shape of every step, and the three things that a task can do: plan, work and merge."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Generic

from tensormill.engine.draft import Draft, start
from tensormill.engine.job import AnyJob, Job, P, S, Types, U
from tensormill.engine.publish import overtaken
from tensormill.engine.results import ResultWriter
from tensormill.errors import TensormillError, explained
from tensormill.files.manifest import Manifest


@dataclass(frozen=True)
class Task(Generic[S, P, U]):
    """One unit in one pass."""

    job: Job[S, P, U]
    pass_name: str
    index: int
    unit: U
    threads: int
    one_machine: bool
    """Whether all of this run's workers share one kernel, and so see each other's writes at once."""

    def saving(self) -> AbstractContextManager[ResultWriter]:
        """Write this unit's result, which marks it as finished."""
        return self.job.saving(self.pass_name, self.index)


@dataclass(frozen=True)
class Pass(Generic[S, P, U]):
    """`work` saves a unit's result under the pass's name. The last pass's `merge` publishes."""

    name: str
    work: Callable[[Task[S, P, U]], None] | None
    merge: Callable[[Job[S, P, U]], None] | None = None
    takes: Callable[[Job[S, P, U]], bool] | None = None
    """Which of the step's jobs have this pass. By default, all."""


@dataclass(frozen=True)
class Step(Generic[S, P, U]):
    name: str
    types: Types[S, P, U]
    draft: Callable[[S], Sequence[Draft[S, P, U]]]
    passes: tuple[Pass[S, P, U], ...]
    gate: Callable[[Manifest], None] | None = None
    """Raises if a finished run must count as failed, as a validation that found errors does."""
    most_workers: Callable[[S], int | None] = lambda settings: None
    """How many processes this machine can use with these settings. It raises if the machine cannot run them."""

    @property
    def settings(self) -> type[S]:
        return self.types.settings

    def plan(self, settings: S) -> list[Job[S, P, U]]:
        with explained():
            drafts = list(enumerate(self.draft(settings)))
            parts_first = sorted(drafts, key=lambda item: item[1].part_of is None)
            started = {position: start(self.name, self.types, settings, draft) for position, draft in parts_first}
            return [started[position] for position, _ in drafts]

    def job(self, reference: Sequence[Any]) -> Job[S, P, U]:
        folder, manifest_name, step, fingerprint, unit_count, role = reference
        return Job(folder, manifest_name, step, fingerprint, unit_count, role, self.types)

    def units(self, pass_name: str, planned: Sequence[AnyJob]) -> list[tuple[AnyJob, int]]:
        return [(job, index) for job in self._having(pass_name, planned) for index in range(job.unit_count)]

    def unfinished(self, pass_name: str, units: Sequence[tuple[AnyJob, int]]) -> list[tuple[AnyJob, int]]:
        with explained():
            finished = {job: job.finished(pass_name) for job in {job for job, _ in units} if not job.is_done()}
        return [(job, index) for job, index in units if job in finished and index not in finished[job]]

    def work(self, pass_name: str, job: AnyJob, index: int, threads: int = 1, one_machine: bool = False) -> None:
        if work := self._pass(pass_name).work:
            with _attempt(job):
                work(Task(job, pass_name, index, job.unit(index), threads, one_machine))

    def merge(self, pass_name: str, planned: Sequence[AnyJob]) -> None:
        merge = self._pass(pass_name).merge
        if merge is None:
            return
        for job in self._having(pass_name, planned):
            with _attempt(job):
                if not job.is_done():
                    merge(job)

    def judge(self, found: Sequence[Manifest]) -> None:
        for manifest in found:
            if self.gate:
                self.gate(manifest)

    def _pass(self, pass_name: str) -> Pass[S, P, U]:
        return next(candidate for candidate in self.passes if candidate.name == pass_name)

    def _having(self, pass_name: str, planned: Sequence[AnyJob]) -> list[AnyJob]:
        takes = self._pass(pass_name).takes
        return [job for job in planned if takes is None or takes(job)]


def manifests(planned: Sequence[AnyJob]) -> list[Manifest]:
    found = []
    for job in planned:
        manifest = job.place.manifest()
        if manifest is None or manifest.fingerprint != job.fingerprint:
            raise overtaken(job)
        found.append(manifest)
    return found


@contextmanager
def _attempt(job: AnyJob) -> Iterator[None]:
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


def _stand_down(job: AnyJob) -> None:
    job.store.delete_tree(job.work)
    job.store.prune(job.place.private)
    manifest = job.place.manifest()
    if manifest and not manifest.intact():  # This run may have deleted one of its outputs as stale.
        job.place.withdraw()
