"""Runs a step, or some of its units, on this machine's cores."""

import os
import signal
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, as_completed, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

from tensormill.engine import marks, memory, progress, run_id
from tensormill.engine.job import AnyJob
from tensormill.engine.place import Place
from tensormill.engine.publish import OvertakenError
from tensormill.engine.settings import Settings
from tensormill.engine.step import AnyStep, manifests
from tensormill.errors import TensormillError, TransientError, UsageError, explain, explained
from tensormill.formats.manifest import Manifest


class Outcome(NamedTuple):
    manifests: list[Manifest]
    up_to_date: bool


def run(step: AnyStep, settings: Settings, workers: int | None) -> Outcome:
    """Plan, then work and merge each pass."""
    with Workers(workers, step.most_workers(settings), one_machine=True) as pool:
        return pool.finish(step, step.plan(settings))


def run_command(step: AnyStep, settings: Settings, workers: int | None) -> Outcome:
    """As `run`, for a command or a function: it applies the gate, and leaves a failure's message for `status`."""
    with Workers(workers, step.most_workers(settings), one_machine=True) as pool:
        try:
            planned = step.plan(settings)
        except Exception as error:
            if not isinstance(error, UsageError) and _holds_work_of(step, settings.out):
                marks.record_failure(settings.out, step.name, explain(error))
            raise
        try:
            outcome = pool.finish(step, planned)
        except OvertakenError:
            raise
        except Exception as error:
            # In the job's own folder, so that machines that build one shard each keep their records apart.
            marks.record_failure(planned[0].folder, step.name, explain(error))
            raise
    step.judge(outcome.manifests)
    return outcome


def _holds_work_of(step: AnyStep, out: str) -> bool:
    """A command that is refused while it plans leaves nothing in any other folder."""
    try:
        return any(place.is_of(step.name) for place in Place.splits_in(out) or [Place(out)])
    except (TensormillError, OSError):
        return False


def call(step: AnyStep, options: Mapping[str, Any], workers: int | None) -> str:
    """Run a step from its Python function's arguments, and return the output's URI."""
    settings: Settings = step.settings.checked(**options)
    run_command(step, settings, workers)
    return settings.out


def allowed_cores() -> int:
    """The container's CPU quota, or else the cores that this process may use."""
    import loky

    return int(loky.cpu_count())


class Workers(ExitStack):
    """Processes that start when there is work for more than one, and last from pass to pass."""

    def __init__(self, count: int | None, most: int | None = None, *, one_machine: bool = False) -> None:
        super().__init__()
        if count is not None and (not isinstance(count, int) or count < 1):
            raise UsageError(f"workers: it must be at least 1 (got {count!r}).")
        self._count = count or allowed_cores()
        self._most, self._one_machine = most or self._count, one_machine
        self._pool: Any = None
        self._pool_size = 0

    def finish(self, step: AnyStep, planned: Sequence[AnyJob]) -> Outcome:
        """Work and merge each pass. What earlier runs said of these folders no longer holds."""
        with explained():
            for folder in {job.folder for job in planned}:
                marks.forget_failures(folder)
            marks.arrive(planned[0].folder)
        open_jobs = [job for job in planned if not job.is_done()]
        if open_jobs:
            for each in step.passes:
                self.work(step, each.name, step.units(each.name, planned))
                step.merge(each.name, open_jobs, partial(self.work, step))
        return Outcome(manifests(planned), not open_jobs)

    def work(self, step: AnyStep, pass_name: str, units: Sequence[tuple[AnyJob, int]]) -> None:
        total = len(units)
        units = step.unfinished(pass_name, units)
        if len(units) < total:
            progress.say_kept(f"{step.name}: {pass_name}", total - len(units), total)
        if not units:
            return
        processes = min(self._count, self._most, len(units))
        threads = self._count // processes
        with progress.bar(f"{step.name}: {pass_name}", len(units)) as advance:
            if processes == 1:
                for job, index in units:
                    step.work_or_fold(pass_name, job, index, threads, self._one_machine)
                    advance()
                return
            if processes > self._pool_size:  # A resumed pass may have had fewer units left than this one has.
                self.close()
                self._pool, self._pool_size = self.enter_context(_processes(processes)), processes
            futures = [
                self._pool.submit(_work, step, pass_name, job, index, threads, self._one_machine)
                for job, index in units
            ]
            try:
                for future in as_completed(futures):
                    future.result()
                    advance()
            except BrokenExecutor:
                raise TransientError("A worker was killed, perhaps for memory. Run again to resume.") from None
            except Exception:
                for future in futures:
                    future.cancel()
                wait([future for future in futures if not future.cancelled()])  # Keep what is under way.
                raise


_jobs: dict[AnyJob, AnyJob] = {}
"""Each unit brings a new copy of its job. A worker keeps the first, which has the plan loaded."""


def _work(step: AnyStep, pass_name: str, job: AnyJob, index: int, threads: int, one_machine: bool) -> None:
    if job not in _jobs:
        _jobs[job] = job
    step.work_or_fold(pass_name, _jobs[job], index, threads, one_machine)


@contextmanager
def _processes(count: int) -> Iterator[Any]:
    # Unlike multiprocessing, loky neither forks nor imports the caller's script again.
    import loky

    pool = loky.ProcessPoolExecutor(count, initializer=_follow_parent, initargs=(os.getpid(), run_id.current()))
    try:
        yield pool
    except (KeyboardInterrupt, SystemExit):
        pool.shutdown(kill_workers=True)
        raise
    finally:
        pool.shutdown()


def _follow_parent(parent: int, run: str) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    os.environ[run_id.VARIABLE] = run
    memory.reuse_freed_memory()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
