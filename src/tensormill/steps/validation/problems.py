"""The kinds of problem, each with its severity, title and remedy, and the list of all that a validation found."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import IO, Literal, NamedTuple

from tensormill import storage
from tensormill.errors import BadFileError
from tensormill.formats import text
from tensormill.formats.documents import Json

_EXAMPLES = 20
_LINES = 5

Severity = Literal["error", "warning"]


class Kind(NamedTuple):
    severity: Severity
    title: str
    remedy: str


class Problem(NamedTuple):
    code: str
    file: str
    message: str
    within: str = ""
    """The row or the id of the sample, if the problem concerns one of several in the file."""
    size: int = 0
    """How many samples its file holds. It is 0 if that is not known."""
    excludable: bool = True
    """Whether leaving out the sample cures it."""
    score: float = 0
    """Of a suspect: 1 is just odd enough to be named."""

    @classmethod
    def of(cls, error: BadFileError) -> "Problem":
        return cls(error.code, error.file, error.reason)


_COPY = "Copy or download these files again."
_WRITE = "Compute these files again, or remove them."
_SPLIT = "Encode these splits again."

KINDS = {
    "empty": Kind("error", "Empty files", _WRITE),
    "truncated": Kind("error", "Truncated files", _COPY),
    "lfs-pointer": Kind("error", "Git LFS pointers", "Run `git lfs pull`."),
    "unreadable": Kind(
        "error", "Unreadable files and folders", "Make them readable, compute them again, or remove them."
    ),
    "bad-crc": Kind("error", "Failed checksums", f"{_COPY} If it happens again, check the disk."),
    "limit": Kind("error", "Files beyond a limit", _WRITE),
    "newer": Kind("error", "Files from a newer tensormill", "Upgrade tensormill."),
    "missing-file": Kind("error", "Missing files", "Finish or repeat the job that writes them."),
    "missing-key": Kind("error", "Missing keys", f"Check --key. {_WRITE}"),
    "extra-key": Kind("error", "Keys that the schema lacks", "Add them to the schema, or write these files again."),
    "unknown-kind": Kind(
        "error", "Files that the schema has no part for", "Add a part, or leave them out with --exclude."
    ),
    "missing-kind": Kind(
        "error", "Parts without a file", "Compute their files, or mark the part optional in the schema."
    ),
    "ambiguous-key": Kind("error", "Several arrays where one is needed", "Save each array in a file of its own."),
    "wrong-shape": Kind("error", "Wrong shapes", f"{_WRITE} If an axis may vary, say so with --shape or --schema."),
    "wrong-dtype": Kind("error", "Wrong dtypes", "Save them in the same precision as the rest."),
    "non-finite": Kind("error", "NaN or Inf", "Compute these again, in higher precision if the model overflowed."),
    "wrong-label": Kind("error", "Labels that contradict their folder", "Move each file, or correct its label."),
    "wrong-path": Kind("error", "Stored paths that do not match", "Move each file back, or validate without --strict."),
    "shifted-classes": Kind("error", "Roots with other classes", "Give every root the same class folders."),
    "bad-lengths": Kind("error", "Lengths or lines that do not add up", "Take all of a split's files from one run."),
    "bad-number": Kind("error", "Lines that are not numbers", "Correct the named lines."),
    "bad-offsets": Kind("error", "Offsets that do not add up", _SPLIT),
    "unsafe-pickle": Kind("error", "Pickles that ask for code", "Save the offsets as a plain dict of integers."),
    "unknown-document": Kind("error", "Postings without a document", _SPLIT),
    "repeated-id": Kind("error", "Repeated document ids", "Encode each document in one split only."),
    "id-too-large": Kind("error", "Ids that no index can hold", "Number the documents and tokens below 2^63."),
    "wrong-shard": Kind("error", "Shards of another index", "Run `tensormill shard` again."),
    "copied-from-train": Kind(
        "error", "Held-out splits that were copied from train", "Remove the copies: they make evaluation look better."
    ),
    "suspect": Kind(
        "warning",
        "Suspect samples, the likeliest first",
        "Look at them. To leave them out, copy suspects.txt, delete the healthy ones, and give it as --exclude-from.",
    ),
    "odd-shape": Kind(
        "warning", "Unusual lengths", "Check whether they were cut short. If the axis may vary, say so with --shape."
    ),
    "unread-field": Kind(
        "warning", "Entries that were not checked", "Save them as arrays, or choose others with --key."
    ),
    "nan-number": Kind("warning", "NaN outside the arrays", "Check whether it stands for a missing value."),
    "duplicate-across-splits": Kind(
        "warning", "Identical samples in two splits", "Remove one copy: it leaks into evaluation."
    ),
    "duplicate": Kind("warning", "Identical samples", "Remove the copies, unless they are meant as extra weight."),
    "all-zero": Kind("warning", "All-zero samples", "Check whether their sources failed to load."),
    "constant": Kind("warning", "Constant samples", "Check whether their sources are blank."),
    "no-values": Kind("warning", "Samples with no values", _WRITE),
    "empty-class": Kind("warning", "Empty classes", "Add their samples. An empty folder has a target too."),
    "fewer-classes": Kind("warning", "Splits that lack classes", "Add their samples, unless that is meant."),
    "missing-twin": Kind("warning", "Files that a twin root lacks", "Compute the missing twins."),
    "stray-file": Kind("warning", "Files that were not read", "Move, finish or remove them."),
}


LISTS = {
    "suspects.txt": ("suspect", "all-zero", "constant", "no-values", "odd-shape"),
    "duplicates.txt": ("copied-from-train", "duplicate-across-splits", "duplicate"),
}
"""The lists of samples that --exclude-from takes, each with the codes that put a sample on it."""


class Findings:
    """There may be millions. It keeps counts and a few examples in memory, and the whole list in a scratch file."""

    def __init__(self, problems: Iterable[Problem], path_of: Callable[[str], str]) -> None:
        self._path_of = path_of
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
                for problem in self.examples[code][:_LINES]:
                    within = f"#{problem.within}" if problem.within and code == "suspect" else ""
                    lines.append(f"{problem.file}{within}: {problem.message}")
                if self.counts[code] > _LINES:
                    lines.append(f"... and {self.counts[code] - _LINES:,} more like that ({code}).")
        return lines

    def to_json(self, problem: Problem) -> Json:
        head = {"severity": KINDS[problem.code].severity, "code": problem.code}
        whole = head | self.sample(problem.file, problem.within) | {"message": problem.message}
        whole |= {"score": round(problem.score, 2)} if problem.score else {}
        return whole if problem.excludable or head["severity"] != "error" else whole | {"excludable": False}

    def sample(self, file: str, within: str) -> Json:
        return {"file": file, "sample": self._path_of(file) + (f"#{within}" if within else "")}

    def having(self, codes: Collection[str]) -> Iterator[Problem]:
        return (problem for problem in self if problem.code in codes) if any(map(self.counts.get, codes)) else iter(())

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
        return map(self._findings.to_json, self._findings)
