"""What the lead leaves in the work folder to tell each helper its units."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from tensormill import storage
from tensormill.engine.records import Record
from tensormill.engine.runners.local import LocalRunner, Unit
from tensormill.engine.step import AnyStep
from tensormill.errors import TransientError


@dataclass(frozen=True)
class Shares:
    step: str
    pass_name: str
    jobs: list[tuple[str, str, str, str, int, str]]
    """Each job's reference."""
    units: list[list[tuple[int, int]]]
    """For each share, its units: a position in `jobs`, and an index in that job."""
    most_processes: int | None

    @classmethod
    def cut(cls, step: AnyStep, pass_name: str, units: Sequence[Unit], count: int, most_processes: int | None) -> Self:
        """Cut the units, in their order, into at most `count` shares of nearly one size."""
        positions = {job: position for position, job in enumerate(dict.fromkeys(job for job, _ in units))}
        numbered = [(positions[job], index) for job, index in units]
        count = min(count, len(units))
        bounds = [len(units) * share // count for share in range(count + 1)]
        shares = [numbered[start:end] for start, end in pairwise(bounds)]
        return cls(step.name, pass_name, [job.reference() for job in positions], shares, most_processes)

    def save(self, uri: str) -> None:
        storage.at(uri).write(uri, _SHARES.encode(self))

    @staticmethod
    def load(uri: str) -> "Shares":
        data = storage.at(uri).read(uri)
        if data is None:
            raise TransientError(f"{uri}: the list of shares is gone. Can every pod reach this folder?")
        return _SHARES.decode(data)

    def work(self, step: AnyStep, share: int, cores: int) -> None:
        jobs = [step.job(reference) for reference in self.jobs]
        with LocalRunner(cores, self.most_processes) as runner:
            runner.work(step, self.pass_name, [(jobs[position], index) for position, index in self.units[share]])


_SHARES = Record("shares", Shares)
