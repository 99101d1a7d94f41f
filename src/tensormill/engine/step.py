"""The one shape of every step, and the three things that a task can do: plan, work and merge."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic

from tensormill.engine import downloads
from tensormill.engine.draft import Draft, start
from tensormill.engine.job import AnyJob, Job, P, S, Types, U
from tensormill.engine.pods import SMALL, Size
from tensormill.engine.publish import overtaken
from tensormill.engine.results import ResultWriter
from tensormill.errors import TensormillError, TransientError, explained
from tensormill.formats.manifest import Manifest

ShareOut = Callable[[str, Sequence[tuple[AnyJob, int]]], None]
"""Takes a fold's name and its shares, and has those done that are unfinished."""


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

    @contextmanager
    def saving(self) -> Iterator[ResultWriter]:
        """Write this unit's result, which marks it as finished."""
        with self.job.saving(self.pass_name, self.index) as result:
            yield result
            downloads.check_or_hand_over(self.job, self.pass_name, self.index)


@dataclass(frozen=True)
class Fold(Generic[S, P, U]):
    """The part of a merge that many workers can share. `work` saves a share's result under the fold's name."""

    name: str
    shares: Callable[[Job[S, P, U]], int]
    work: Callable[[Job[S, P, U], int], None]
    prepare: Callable[[Job[S, P, U]], None] | None = None
    """Comes before the shares."""


@dataclass(frozen=True)
class Pass(Generic[S, P, U]):
    """`work` saves a unit's result under the pass's name. The last pass's `merge` publishes."""

    name: str
    work: Callable[[Task[S, P, U]], None] | None = None
    merge: Callable[[Job[S, P, U]], None] | None = None
    takes: Callable[[Job[S, P, U]], bool] | None = None
    """Which of the step's jobs have this pass. By default, all."""
    _: KW_ONLY
    units: Callable[[Job[S, P, U]], Sequence[int]] = lambda job: range(job.unit_count)
    """Which of a job's units it needs. Until the passes before it are merged, that is a forecast."""
    fold: Fold[S, P, U] | None = None
    """Comes between the work and the merge."""
    repair: Callable[[Job[S, P, U]], None] | None = None
    """Discards what rests on results that were found damaged."""


@dataclass(frozen=True)
class Tool(Generic[S]):
    """A command and function that is no step: it has no plan to resume, and no component."""

    command: str
    description: str
    settings: type[S]
    run: Callable[[S], str]
    """Does the work, and returns a line that sums it up."""

    def call(self, options: Mapping[str, Any]) -> str:
        """Run it from its Python function's arguments, and return the output's URI."""
        settings = self.settings.checked(**options)
        self.run(settings)
        return settings.out


@dataclass(frozen=True, kw_only=True)
class Step(Generic[S, P, U]):
    """A step's declaration. Its command, function and component are all derived from it."""

    name: str
    """Of its package, its component and its pipeline."""
    command: str = ""
    """The name of its command and of its Python function. Every step in `steps.NAMES` has one."""
    description: str = ""
    types: Types[S, P, U]
    draft: Callable[[S], Sequence[Draft[S, P, U]]]
    passes: tuple[Pass[S, P, U], ...]
    result_file: str | None = None
    """The output that components give as their `result` artifact. By default, the manifest."""
    size: Size = SMALL
    """Of its component's pod, and of each helper."""
    gate: Callable[[Manifest], None] | None = None
    """Raises if a finished run must count as failed, as a validation that found errors does."""
    most_workers: Callable[[S], int | None] = lambda settings: None
    """How many processes this machine can use with these settings. It raises if the machine cannot run them."""
    tools: tuple[Tool[Any], ...] = ()
    """Further commands, which use this step's output."""

    def tool(self, command: str) -> Tool[Any]:
        return next(tool for tool in self.tools if tool.command == command)

    @property
    def settings(self) -> type[S]:
        return self.types.settings

    def plan(self, settings: S) -> list[Job[S, P, U]]:
        with explained():
            with downloads.watched():
                drafts = self.draft(settings)
                downloads.check()
            # Starting a part may withdraw the manifest of its whole, which must then be found unfinished.
            parts_first = sorted(range(len(drafts)), key=lambda position: drafts[position].part_of is None)
            started = {position: start(self.name, self.types, settings, drafts[position]) for position in parts_first}
            return [started[position] for position in range(len(drafts))]

    def job(self, reference: Sequence[Any]) -> Job[S, P, U]:
        folder, manifest_name, step, fingerprint, unit_count, role = reference
        return Job(folder, manifest_name, step, fingerprint, unit_count, role, self.types)

    def units(self, pass_name: str, planned: Sequence[AnyJob]) -> list[tuple[AnyJob, int]]:
        """Of a pass, or the shares of a fold."""
        fold, each = self._fold(pass_name), self._pass(pass_name)
        units: list[tuple[AnyJob, int]] = []
        for job in self._having(pass_name, planned):
            with _unless_done(job):
                units += [(job, index) for index in (range(fold.shares(job)) if fold else each.units(job))]
        return units

    def unfinished(self, pass_name: str, units: Sequence[tuple[AnyJob, int]]) -> list[tuple[AnyJob, int]]:
        with explained():
            jobs = {job for job, _ in units}
            finished = {job: job.finished(pass_name) for job in jobs if not job.is_done()}
        return [(job, index) for job, index in units if job in finished and index not in finished[job]]

    def work(self, pass_name: str, job: AnyJob, index: int, threads: int = 1, one_machine: bool = False) -> None:
        work = self._pass(pass_name).work
        if work is not None:
            with _attempt(job):
                work(Task(job, pass_name, index, job.unit(index), threads, one_machine))

    def work_or_fold(self, name: str, job: AnyJob, index: int, threads: int = 1, one_machine: bool = False) -> None:
        """One of the `units` of this name."""
        fold = self._fold(name)
        if fold is None:
            self.work(name, job, index, threads, one_machine)
            return
        with _attempt(job):
            fold.work(job, index)

    def merge(self, pass_name: str, planned: Sequence[AnyJob], share_out: ShareOut | None = None) -> None:
        """All that follows a pass's work. Without `share_out`, this process does what is left of the fold."""
        each = self._pass(pass_name)
        if each.merge is None and each.fold is None:
            return
        for job in self._having(pass_name, planned):
            with _attempt(job):
                if not job.is_done():
                    self._merge(each, job, share_out or self._work_here)

    def _merge(self, each: Pass[S, P, U], job: AnyJob, share_out: ShareOut) -> None:
        try:
            downloads.check_handed_over(job, each.name, each.fold.name if each.fold else None)
            if each.fold and each.fold.prepare:
                each.fold.prepare(job)
        except TransientError:
            if each.repair:
                each.repair(job)
            raise
        if each.fold:
            share_out(each.fold.name, self.units(each.fold.name, [job]))
        if each.merge:
            each.merge(job)

    def _work_here(self, name: str, units: Sequence[tuple[AnyJob, int]]) -> None:
        for job, index in self.unfinished(name, units):
            self.work_or_fold(name, job, index)

    def judge(self, found: Sequence[Manifest]) -> None:
        if self.gate:
            for manifest in found:
                self.gate(manifest)

    def _pass(self, pass_name: str) -> Pass[S, P, U]:
        """By its own name, or by its fold's."""
        return next(each for each in self.passes if pass_name in (each.name, each.fold and each.fold.name))

    def _fold(self, name: str) -> Fold[S, P, U] | None:
        return next((each.fold for each in self.passes if each.fold and each.fold.name == name), None)

    def _having(self, pass_name: str, planned: Sequence[AnyJob]) -> list[AnyJob]:
        takes = self._pass(pass_name).takes
        return [job for job in planned if takes is None or takes(job)]


AnyStep = Step[Any, Any, Any]


def manifests(planned: Sequence[AnyJob]) -> list[Manifest]:
    found = []
    for job in planned:
        manifest = job.place.manifest()
        if manifest is None or manifest.fingerprint != job.fingerprint:
            raise overtaken(job)
        found.append(manifest)
    return found


def summing_up(found: Sequence[Manifest], out: str) -> list[Manifest]:
    """The manifests to show. A step that fills subfolders sums them up in its own folder."""
    return [manifest for manifest in found if manifest.folder == out] or list(found)


@contextmanager
def _unless_done(job: AnyJob) -> Iterator[None]:
    """For a block that reads the work folder, which a finished or overtaken job no longer has."""
    with explained():
        try:
            yield
        except TensormillError as error:
            if job.is_done():
                return
            if job.place.claimant() == job.work_name:
                raise
            raise overtaken(job) from error


@contextmanager
def _attempt(job: AnyJob) -> Iterator[None]:
    """Make a late or duplicated attempt harmless: it succeeds if its job is done, and leaves nothing behind."""
    try:
        with explained(), downloads.watched():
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
