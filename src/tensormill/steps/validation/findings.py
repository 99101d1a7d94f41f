"""All the problems of one validation, of which there may be millions."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import IO

from tensormill import storage
from tensormill.formats import text
from tensormill.formats.documents import Json
from tensormill.steps.validation.problems import KINDS, Problem, Severity

_EXAMPLES = 20
_LINES = 5


class Findings:
    """It keeps counts and a few examples in memory, and the whole list in a scratch file."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.counts = Counter[str]()
        self.examples: dict[str, list[Problem]] = defaultdict(list)
        self._all = storage.spool("validation.json", (json.dumps(problem).encode() + b"\n" for problem in problems))
        for problem in self:
            self.counts[problem.code] += 1
            if self.counts[problem.code] <= _EXAMPLES:
                self.examples[problem.code].append(problem)

    def __iter__(self) -> Iterator[Problem]:
        return (Problem(*json.loads(line)) for line, _ in text.lines(self._all))

    def total(self, severity: Severity) -> int:
        return sum(count for code, count in self.counts.items() if KINDS[code].severity == severity)

    def lines(self, severity: Severity) -> list[str]:
        """A few examples of each kind, for a terminal."""
        lines = []
        for code in KINDS:
            if self.counts[code] and KINDS[code].severity == severity:
                lines += [f"{problem.file}: {problem.message}" for problem in self.examples[code][:_LINES]]
                if self.counts[code] > _LINES:
                    lines.append(f"... and {self.counts[code] - _LINES:,} more like that ({code}).")
        return lines

    def write(self, head: Json, file: IO[str]) -> None:
        """`head` as JSON, followed by the counts and every problem."""
        json.dump(head | {"counts": self.counts, "problems": _Streamed(self)}, file, indent=1, allow_nan=False)
        file.write("\n")


class _Streamed(list[Json]):
    """The problems as a list that `json.dump` writes an item at a time. It takes no other kind of iterable."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings

    def __len__(self) -> int:
        return self._findings.counts.total()

    def __iter__(self) -> Iterator[Json]:
        return ({"severity": KINDS[problem.code].severity, **problem._asdict()} for problem in self._findings)
