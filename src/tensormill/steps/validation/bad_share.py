"""Counts the samples that have errors, and says whether --max-bad-share lets a run go on without them."""

from collections import defaultdict

from tensormill.dataset.exclusions import name_of
from tensormill.errors import counted
from tensormill.steps.validation.judging import Judge
from tensormill.steps.validation.model import ValidateJob
from tensormill.steps.validation.problems import KINDS, Findings

_EXAMPLES = 50
_ERRORS = {code for code, kind in KINDS.items() if kind.severity == "error"}


class BadShare:
    """A sample counts once, however many errors its files have. COIL, packs and indexes have no such counts."""

    def __init__(self, job: ValidateJob, findings: Findings, judge: Judge | None) -> None:
        self._reader, self._most = job.plan.reader, job.settings.max_bad_share
        self._samples, usual = judge.count_samples() if judge else (0, 1)
        if job.plan.layout == "fairseq":
            self._samples = sum(int(job.plan.kept(job.unit(index)).sum()) for index in range(job.unit_count))
        self._incurable = 0
        self.examples: list[str] = []
        """The first few bad samples, each with its error."""
        whole: dict[int, int] = {}
        within: dict[int, set[str]] = defaultdict(set)
        for problem in findings.having(_ERRORS):
            if not problem.excludable:
                self._incurable += 1
                continue
            owner = hash(self._reader.owner(problem.file))  # A number takes less memory than the name.
            if problem.within:
                within[owner].add(problem.within)
            else:
                whole[owner] = problem.size or usual
            if len(self.examples) < _EXAMPLES:
                self.examples.append(f"{name_of(problem.file, problem.within, self._reader.roots)}: {problem.message}")
        bad = sum(whole.values()) + sum(len(own) for key, own in within.items() if key not in whole)
        self._bad = min(bad, self._samples)
        self.is_allowed = 0 < self._bad / max(1, self._samples) <= self._most and not self._incurable
        is_counted = judge or job.plan.layout == "fairseq"
        self.metrics = {"samples": self._samples, "bad_samples": self._bad} if is_counted else {}

    def remarks(self) -> list[str]:
        """For the summary."""
        if self._incurable and (self._most or self._bad):
            return [f"Leaving out samples does not cure {counted(self._incurable, 'error')}."]
        if not self._bad:
            return []
        found = f"Bad samples: {self._bad:,} of {self._samples:,} ({100 * self._bad / self._samples:.3g}%)"
        if self._most:
            found += f", {'within' if self.is_allowed else 'over'} --max-bad-share {self._most:g}"
        return [f"{found}. A step goes on without them if it is given validation.json as --exclude-from."]
