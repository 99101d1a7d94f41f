"""Sorts a folder's files into kinds."""

from dataclasses import dataclass, field

from tensormill import storage
from tensormill.dataset import keyed, kinds, marks, signatures, surroundings, survey, words
from tensormill.dataset.keyed import Keyed
from tensormill.dataset.marking import Example
from tensormill.dataset.signatures import Signature
from tensormill.errors import BadFileError, raise_all
from tensormill.steps.packing import entries, pairing
from tensormill.steps.packing.settings import PackSettings
from tensormill.steps.packing.source import Source
from tensormill.storage import Entry

_MOST_SUSPECTS = 32
_MOST_FEATURES = 16


@dataclass(eq=False)
class Part:
    """The files of one kind."""

    name: str
    role: marks.Role
    examples: list[Example]
    files: list[Entry] = field(default_factory=list)
    doubt: str = ""
    """Why they may instead be faulty files of another kind."""


def sort(source: Source, settings: PackSettings) -> list[Part]:
    """The main kind comes first. Class folders have only one, in which every file must fit."""
    if source.split:
        found = survey.survey(source.files, signatures.of, strict=True)
        return [Part("", "data", [Example(source.path_of(uri), each) for uri, each in found.items()], source.files)]
    examples = _examples(source)
    source.keyed = _keyed([example.signature for example in examples], settings)
    examples = [example._replace(signature=_of_a_sample(source, example.signature)) for example in examples]
    sorter = kinds.Sorter(examples)
    parts = [Part(kind.name, kind.role, kind.examples, doubt=kind.doubt) for kind in sorter.kinds]
    known = {example.path: at for at, part in enumerate(parts) for example in part.examples}
    positions = dict.fromkeys(source.files, 0) if len(parts) > 1 else {}
    if any(len(part.examples) > 1 for part in parts[1:]):
        positions = _kinds_of_all(source, sorter)
    for entry in source.files:  # A rare side file that the survey missed stays here, for a worker to find.
        parts[known.get(source.path_of(entry.uri), positions.get(entry, 0))].files.append(entry)
    return [feature for part in parts for feature in _features(source, part)]


def _keyed(files: list[Signature], settings: PackSettings) -> Keyed | None:
    if settings.batched and len(files) == 1:  # Its arrays are the columns of its rows.
        return None
    names = [header.name for signature in files for header in signature]
    if 2 * sum(bool(entries.spelling(name).variant) for name in names) > len(names):
        return None  # Sizes and numbered episodes make samples by their own rule.
    return keyed.detect(files, settings.key)


def _of_a_sample(source: Source, signature: Signature) -> Signature:
    return source.keyed.usual_sample(signature) if source.keyed else signature


def _features(source: Source, part: Part) -> list[Part]:
    """Files that look alike are still several fields if they pair up in folders such as pitch/ and energy/."""
    if not part.files:
        return [part]
    start = len(pairing.shared_folder(part.files)) + 1
    by_folder: dict[str, Part] = {}
    for entry in part.files:
        name, slash, _ = entry.uri[start:].partition("/")
        if not slash or len(by_folder) > _MOST_FEATURES:
            return [part]
        by_folder.setdefault(name, Part(name, part.role, [])).files.append(entry)
    for example in part.examples:
        by_folder[f"{source.folder}/{example.path}"[start:].partition("/")[0]].examples.append(example)
    main, *others = features = sorted(by_folder.values(), key=lambda each: not words.names_a_latent(each.name))
    roles = {surroundings.roles_of(name) for name in by_folder}
    are_named_apart = len(roles) == len(features) and (all(roles) or words.names_a_latent(main.name))
    if not are_named_apart or not all(each.examples for each in features):
        return [part]
    pair_up = all(2 * pairing.pair(main.files, other.files).count(None) < len(main.files) for other in others)
    return features if pair_up else [part]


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
        entry: sorter.kind_of(source.path_of(entry.uri), _of_a_sample(source, found))
        for entry, found in survey.describe_each(source.files, signatures.of)
        if found and not isinstance(found, BadFileError)
    }
