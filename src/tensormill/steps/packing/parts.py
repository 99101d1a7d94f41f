"""Sorts a folder's files into kinds."""

from dataclasses import dataclass, field

from tensormill import storage
from tensormill.datasets import kinds, marks, signatures, survey, words
from tensormill.datasets.marking import Example
from tensormill.errors import BadFileError, raise_all
from tensormill.steps.packing.source import Source
from tensormill.storage import Entry

_MOST_SUSPECTS = 32


@dataclass(eq=False)
class Part:
    """The files of one kind."""

    name: str
    role: marks.Role
    examples: list[Example]
    files: list[Entry] = field(default_factory=list)
    doubt: str = ""
    """Why they may instead be faulty files of another kind."""


def sort(source: Source) -> list[Part]:
    """The main kind comes first. Class folders have only one, in which every file must fit."""
    if source.split:
        found = survey.survey(source.files, signatures.of, strict=True)
        return [Part("", "data", [Example(source.path_of(uri), each) for uri, each in found.items()], source.files)]
    examples = _examples(source)
    sorter = kinds.Sorter(examples)
    parts = [Part(kind.name, kind.role, kind.examples, doubt=kind.doubt) for kind in sorter.kinds]
    known = {example.path: at for at, part in enumerate(parts) for example in part.examples}
    positions = dict.fromkeys(source.files, 0) if len(parts) > 1 else {}
    if any(len(part.examples) > 1 for part in parts[1:]):
        positions = _kinds_of_all(source, sorter)
    for entry in source.files:  # A rare side file that the survey missed stays here, for a worker to find.
        parts[known.get(source.path_of(entry.uri), positions.get(entry, 0))].files.append(entry)
    return parts


def _examples(source: Source) -> list[Example]:
    """A varied sample, and the files whose names say that they are no samples."""
    sample = survey.varied_sample(source.files)
    suspects = [entry for entry in source.files if _may_be_a_summary(storage.basename(entry.uri))]
    weight = max(1, round(len(source.files) / len(sample)))
    weights = dict.fromkeys(sample, weight) | dict.fromkeys(suspects if len(suspects) <= _MOST_SUSPECTS else [], 1)
    examples, problems = [], []
    for entry, found in survey.describe_each(sorted(weights), signatures.of):
        if isinstance(found, BadFileError):
            problems.append(found)
        elif found is not None:
            examples.append(Example(source.path_of(entry.uri), found, weights[entry]))
    raise_all(problems, "--exclude leaves files out.")
    return examples


def _may_be_a_summary(name: str) -> bool:
    stem = name.rpartition(".")[0]
    return not stem[-1:].isdigit() and words.names_a_summary(stem)


def _kinds_of_all(source: Source, sorter: kinds.Sorter) -> dict[Entry, int]:
    """By their paths if those tell the kinds apart, and otherwise by their headers."""
    if len({tuple(kind.globs) for kind in sorter.kinds}) == len(sorter.kinds):
        return {entry: sorter.kind_of(source.path_of(entry.uri), ()) for entry in source.files}
    return {
        entry: sorter.kind_of(source.path_of(entry.uri), found)
        for entry, found in survey.describe_each(source.files, signatures.of)
        if found and not isinstance(found, BadFileError)
    }
