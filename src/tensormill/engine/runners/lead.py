"""The runner of a step's own pod, the lead, which spreads a large pass over helper pods.

Kubernetes is the queue: each index of a Job does one share of the units. The lead works too, from the last unit
backwards, so it finishes even if no helper is ever scheduled. It learns what is finished from the work folder.
"""

import math
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack

from tensormill.engine import progress
from tensormill.engine.runners.indexed_job import IndexedJob, NoHelpersError
from tensormill.engine.runners.local import LocalRunner, Unit, worker_killed
from tensormill.engine.runners.shares import Shares
from tensormill.engine.step import AnyStep
from tensormill.errors import TransientError, UsageError, counted, explained

TRIAL_SECONDS = 10.0
"""With `fan_out=auto`, the lead works alone for this long, to learn its pace."""
SHARE_SECONDS = 30.0
"""About what a pod takes to start. With `fan_out=auto`, each helper gets at least this much work."""
POLL_SECONDS = 1.0
_SHARES_PER_HELPER = 4
"""Several, so that a slow or evicted pod costs little."""


class LeadRunner(LocalRunner):
    def __init__(self, cores: int, most: int | None, pod_name: str, *, most_helpers: int, always: bool) -> None:
        super().__init__(cores, most, one_machine=True)
        self._pod_name, self._most_helpers, self._always = pod_name, most_helpers, always

    def _work_on(self, step: AnyStep, pass_name: str, units: Sequence[Unit], advance: Callable[[int], None]) -> None:
        """The units run in other processes, so that this one is always free to watch the helpers."""
        if len(units) == 1 or not self._most_helpers:
            super()._work_on(step, pass_name, units, advance)
            return
        processes = self._processes_for(units)
        waiting, unfinished = list(units), set(units)
        running: dict[Future[None], Unit] = {}
        helpers: IndexedJob | None = None
        start = next_look = time.monotonic()
        with ExitStack() as cleanup:
            cleanup.callback(lambda: self._kill_processes() if running else None)
            while unfinished:
                before = len(unfinished)
                if helpers is None:
                    wanted = self._helpers_wanted(len(waiting), len(units) - before, time.monotonic() - start)
                    if wanted:
                        helpers = self._start_helpers(step, pass_name, waiting, wanted, cleanup)
                try:
                    while waiting and len(running) < processes:
                        unit = waiting.pop()
                        running[self._submit(step, pass_name, unit, processes, one_machine=helpers is None)] = unit
                    for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                        future.result()
                        unfinished.discard(running.pop(future))
                except BrokenExecutor:
                    raise worker_killed() from None
                if helpers and (now := time.monotonic()) >= next_look:
                    unfinished = set(step.unfinished(pass_name, list(unfinished)))
                    waiting = [unit for unit in waiting if unit in unfinished]
                    if unfinished:
                        helpers.check()
                    # Listing very many results is slow, and must not take much of the lead's time.
                    next_look = now + max(POLL_SECONDS, 10 * (time.monotonic() - now))
                advance(before - len(unfinished))
        if helpers:
            helpers.wait_until_stopped()
            progress.say(f"{step.name}: {pass_name}: {len(units):,} units took {time.monotonic() - start:,.0f} s.")

    def _helpers_wanted(self, waiting: int, finished: int, seconds: float) -> int:
        """How many helpers the units that are waiting deserve, when the lead has finished some in so many seconds."""
        most = min(self._most_helpers, waiting)
        if self._always:
            return most
        if seconds < TRIAL_SECONDS:
            return 0
        shares = waiting * seconds / max(finished, 1) / SHARE_SECONDS
        if shares < 2:
            return 0
        return min(most, math.floor(shares)) if finished else most  # Until one ends, a unit may take any time.

    def _start_helpers(
        self, step: AnyStep, pass_name: str, units: Sequence[Unit], count: int, cleanup: ExitStack
    ) -> IndexedJob | None:
        title = f"{step.name}: {pass_name}"
        shares = Shares.cut(step, pass_name, units, count * _SHARES_PER_HELPER, self._most)
        first_job, _ = units[0]
        uri = first_job.in_work(f"shares/{uuid.uuid4().hex}.json")
        with explained():
            shares.save(uri)
        try:
            helpers = cleanup.enter_context(IndexedJob(self._pod_name, title))
            helpers.create(uri, completions=len(shares.units), parallelism=count)
        except NoHelpersError as error:
            if self._always:
                kind = TransientError if error.may_pass else UsageError
                raise kind(f"fan_out is always, but this pod cannot start helpers. {error}") from None
            progress.say(f"{title}: this pod works alone, because it cannot start helpers. {error}")
            self._most_helpers = 0
            return None
        progress.say(
            f"{title}: the Job {helpers.name} spreads {counted(len(units), 'unit')} over {counted(count, 'helper')}."
        )
        return helpers
