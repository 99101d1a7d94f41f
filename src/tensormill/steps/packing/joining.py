"""Decides which kinds of file make up a sample, and names the files that are left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tensormill.dataset import fields, words
from tensormill.errors import BadFileError, DataError, raise_all
from tensormill.formats.container import BARE
from tensormill.steps.packing import pairing, surveyed
from tensormill.steps.packing.parts import Part
from tensormill.steps.packing.source import Source
from tensormill.storage import Entry

_ADVICE = "--key, --pattern and --exclude choose what is packed."
_JOINED = "Files of one name make one sample"


@dataclass
class Joined:
    parts: list[Part]
    """The main kind first."""
    companions: list[Sequence[Entry | None]] = field(default_factory=list)
    """For each further part, its file for each of the main kind's."""
    labels: Part | None = None
    """A kind that holds nothing but a label for each sample."""


def join(
    source: Source, kinds: list[Part], keys: Sequence[str], label_key: str | None, *, seeks_labels: bool
) -> Joined:
    """Without keys, every kind that has a file for each sample is joined. With keys, only those that they need."""
    needed = _needed(source, kinds, keys, label_key)
    main = (needed or kinds)[0]
    joined = Joined([main])
    for kind in (kind for kind in kinds if kind is not main):
        paired = None if source.keyed else _paired(main, kind)
        if paired and seeks_labels and joined.labels is None and kind not in needed and _holds_labels(kind):
            joined.labels = kind
        elif paired and (kind in needed or not keys):
            _check_pairs(source, main, kind, paired)
            joined.parts.append(kind)
            joined.companions.append(paired)
        elif kind in needed:
            raise DataError(
                f"{source.folder}: the fields lie in two kinds of file whose names do not pair up, such as "
                f"{main.files[0].uri} and {kind.files[0].uri}. Pack each kind on its own."
            )
        elif kind.doubt and not keys:
            raise_all([BadFileError(entry.uri, kind.doubt) for entry in kind.files], _ADVICE)
        else:
            source.leave_out(kind.files, "of another kind", _ADVICE)
    return joined


def _needed(source: Source, kinds: list[Part], keys: Sequence[str], label_key: str | None) -> list[Part]:
    """For each key, and for the field of labels, the first kind that has it."""
    needed: list[Part] = []
    for key in keys:
        having = [kind for kind in kinds if surveyed.matches(kind, key) or _is_called(kind, key)]
        names_bare_tensors = len(keys) == 1 and BARE in surveyed.fields_of(kinds[0])
        if not having and not names_bare_tensors:
            names = [name or kind.name for kind in kinds for name in surveyed.fields_of(kind)]
            raise fields.no_such_key(key, names, source.folder)
        needed.append((having or kinds)[0])
    if label_key:
        needed = needed or kinds[:1]
        needed.append(next(kind for kind in needed + kinds if label_key in surveyed.names_in(kind)))
    return sorted(dict.fromkeys(needed), key=kinds.index)


def _is_called(kind: Part, key: str) -> bool:
    """Bare tensors go by the name of their kind."""
    return BARE in surveyed.fields_of(kind) and bool(fields.resolve(key, [kind.name]))


def _holds_labels(kind: Part) -> bool:
    """Unlike masks and lengths, which have the same role in validation."""
    is_named_so = not {"label", "labels"}.isdisjoint(words.of(kind.name))
    signatures = [example.signature for example in kind.examples]
    return is_named_so and all(len(each) == 1 and each[0].shape in ((), (1,)) for each in signatures)


def _paired(main: Part, other: Part) -> Sequence[Entry | None] | None:
    """The other kind's file for each of the main kind's. None unless most have one."""
    if other.role == "summary" or (len(other.files) < 2 and len(main.files) > 1):
        return None
    paired = pairing.pair(main.files, other.files)
    return paired if 2 * paired.count(None) < len(paired) else None


def _check_pairs(source: Source, main: Part, kind: Part, paired: Sequence[Entry | None]) -> None:
    example = next(
        f"{source.path_of(entry.uri)} and {source.path_of(other.uri)}"
        for entry, other in zip(main.files, paired, strict=True)
        if other
    )
    reason = f"it has no file of the kind {kind.name!r} to go with it, as there is in {example}."
    alone = [entry.uri for entry, other in zip(main.files, paired, strict=True) if other is None]
    raise_all([BadFileError(uri, reason, "missing-file") for uri in alone], _ADVICE)
    if not any(guess.startswith(_JOINED) for guess in source.guesses):
        source.guesses.append(f"{_JOINED}, as {example} do. {_ADVICE}")
    used = set(paired)
    source.leave_out([entry for entry in kind.files if entry not in used], "with no sample to go with")
