"""The kinds of problem, each with its severity, title and remedy."""

from typing import Literal, NamedTuple

from tensormill.errors import BadFileError

Severity = Literal["error", "warning"]


class Kind(NamedTuple):
    severity: Severity
    title: str
    remedy: str


class Problem(NamedTuple):
    code: str
    file: str
    message: str

    @classmethod
    def of(cls, error: BadFileError) -> "Problem":
        return cls(error.code, error.file, error.reason)


_COPY = "Copy or download these files again."
_WRITE = "Compute these files again, or remove them."
_DECLARE = "To settle it, edit schema.json and give it with --schema."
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
        "error", "Files that the schema has no kind for", "Add a kind, or leave them out with --exclude."
    ),
    "missing-kind": Kind(
        "error", "Kinds without a file", "Compute their files, or mark the kind optional in the schema."
    ),
    "ambiguous-key": Kind("error", "Several arrays where one is needed", "Save each array in a file of its own."),
    "wrong-shape": Kind("error", "Wrong shapes", f"{_WRITE} If an axis may vary, say so with --shape or --schema."),
    "wrong-dtype": Kind("error", "Wrong dtypes", "Save them in the same precision as the rest."),
    "non-finite": Kind("error", "NaN or Inf", "Compute these again, in higher precision if the model overflowed."),
    "wrong-label": Kind("error", "Labels that contradict their folder", "Move each file, or correct its label."),
    "wrong-path": Kind("error", "Stored paths that do not match", "Move each file back, or validate without --strict."),
    "shifted-classes": Kind("error", "Class folders that differ", "Give every root and split the same class folders."),
    "bad-lengths": Kind("error", "Lengths or lines that do not add up", "Take all of a split's files from one run."),
    "bad-number": Kind("error", "Lines that are not numbers", "Correct the named lines."),
    "bad-offsets": Kind("error", "Offsets that do not add up", _SPLIT),
    "unsafe-pickle": Kind("error", "Pickles that ask for code", "Save the offsets as a plain dict of integers."),
    "unknown-document": Kind("error", "Postings without a document", _SPLIT),
    "repeated-id": Kind("error", "Repeated document ids", "Encode each document in one split only."),
    "id-too-large": Kind("error", "Ids that no index can hold", "Number the documents and tokens below 2^63."),
    "wrong-shard": Kind("error", "Shards of another index", "Run `tensormill shard` again."),
    "odd-kind": Kind("warning", "Files unlike the others", f"They were checked as a kind of their own. {_DECLARE}"),
    "odd-key": Kind("warning", "Files without a common key", f"The key may be optional. {_DECLARE}"),
    "odd-shape": Kind("warning", "Unusual shapes", f"The axis may be meant to vary. {_DECLARE}"),
    "odd-dtype": Kind("warning", "Unusual dtypes", f"Several dtypes may be meant. {_DECLARE}"),
    "unread-field": Kind(
        "warning", "Entries that were not checked", "Save them as arrays, or choose others with --key."
    ),
    "nan-number": Kind("warning", "NaN outside the arrays", "Check whether it stands for a missing value."),
    "side-file": Kind(
        "warning", "Faults in tables and pickles beside the data", "If they are not needed, use --exclude."
    ),
    "duplicate-across-splits": Kind(
        "warning", "Identical samples in two splits", "Remove one copy: it leaks into evaluation."
    ),
    "duplicate": Kind("warning", "Identical samples", "Remove the copies, unless they are meant as extra weight."),
    "all-zero": Kind("warning", "All-zero samples", "Check whether their sources failed to load."),
    "constant": Kind("warning", "Constant samples", "Check whether their sources are blank."),
    "no-values": Kind("warning", "Samples with no values", _WRITE),
    "empty-class": Kind("warning", "Empty classes", "Add their samples. Removing only the folder would shift targets."),
    "fewer-classes": Kind("warning", "Splits with other classes", "Add the missing folders, even if empty."),
    "missing-twin": Kind("warning", "Files that a twin root lacks", "Compute the missing twins."),
    "stray-file": Kind("warning", "Files that were not read", "Move, finish or remove them."),
}
