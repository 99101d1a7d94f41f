"""Runs a step, or some of its units, on this machine's cores."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, as_completed, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

from tensormill.engine import marks, process, progress, run_id
from tensormill.engine.job import AnyJob
from tensormill.engine.step import AnyStep, manifests
from tensormill.errors import TransientError, UsageError, explained
from tensormill.formats.manifest import Manifest

Unit = tuple[AnyJob, int]
"""A job, and the index of one of its units."""


class Outcome(NamedTuple):
    manifests: list[Manifest]
    up_to_date: bool


def allowed_cores() -> int:
    """The container's CPU quota, or else the cores that this process may use."""
    import loky

    return int(loky.cpu_count())


class LocalRunner(ExitStack):
    """Processes that start when there is work for more than one, and last from pass to pass."""

    def __init__(self, count: int | None, most: int | None = None, *, one_machine: bool = False) -> None:
        super().__init__()
        if count is not None and (not isinstance(count, int) or count < 1):
            raise UsageError(f"workers: it must be at least 1 (got {count!r}).")
        self._count = count or allowed_cores()
        self._most, self._one_machine = most, one_machine
        self._pool: Any = None
        self._pool_size = 0

    def finish(self, step: AnyStep, planned: Sequence[AnyJob], *, leave_last_merge: bool = False) -> Outcome:
        """Work and merge each pass. What earlier runs said of these folders no longer holds.

        With `leave_last_merge`, nothing is published, and so the outcome has no manifests unless it is up to date.
        """
        with explained():
            for folder in {job.folder for job in planned}:
                marks.forget_failures(folder)
            marks.arrive(planned[0].folder)
        open_jobs = [job for job in planned if not job.is_done()]
        if open_jobs:
            for current in step.passes:
                self.work(step, current.name, step.units(current.name, planned))
                if leave_last_merge and current is step.passes[-1]:
                    return Outcome([], up_to_date=False)
                step.merge(current.name, open_jobs, partial(self.work, step))
        return Outcome(manifests(planned), not open_jobs)

    def work(self, step: AnyStep, pass_name: str, units: Sequence[Unit]) -> None:
        """Do those units of a pass or a fold that are unfinished."""
        title, unfinished = f"{step.name}: {pass_name}", step.unfinished(pass_name, units)
        if len(unfinished) < len(units):
            progress.say_kept(title, len(units) - len(unfinished), len(units))
        if unfinished:
            with progress.bar(title, len(unfinished)) as advance:
                self._work_on(step, pass_name, unfinished, advance)

    def _work_on(self, step: AnyStep, pass_name: str, units: Sequence[Unit], advance: Callable[[int], None]) -> None:
        processes = self._processes_for(units)
        if processes == 1:
            for job, index in units:
                step.work_or_fold(pass_name, job, index, self._count, self._one_machine)
                advance(1)
            return
        futures = [self._submit(step, pass_name, unit, processes, self._one_machine) for unit in units]
        try:
            for future in as_completed(futures):
                future.result()
                advance(1)
        except BrokenExecutor:
            raise worker_killed() from None
        except Exception:
            for future in futures:
                future.cancel()
            wait([future for future in futures if not future.cancelled()])  # Keep what is under way.
            raise

    def _processes_for(self, units: Sequence[Unit]) -> int:
        return min(self._count, self._most or self._count, len(units))

    def _submit(self, step: AnyStep, pass_name: str, unit: Unit, processes: int, one_machine: bool) -> Future[None]:
        if processes > self._pool_size:  # A resumed pass may have had fewer units left than this one has.
            self.close()
            self._pool, self._pool_size = self.enter_context(_processes(processes)), processes
        future: Future[None] = self._pool.submit(_work, step, pass_name, *unit, self._count // processes, one_machine)
        return future

    def _kill_processes(self) -> None:
        if self._pool_size:
            self._pool.shutdown(kill_workers=True)
            self._pool_size = 0


def worker_killed() -> TransientError:
    return TransientError("A worker was killed, perhaps for memory. Run again to resume.")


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
    process.reuse_freed_memory()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
