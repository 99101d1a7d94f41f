"""A schema of version 1 says what files hold, but not which are splits, classes or partners. That is inferred."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tensormill.dataset import templates
from tensormill.dataset.describe.doubts import FIGURES_AND_SAMPLES, Doubt
from tensormill.dataset.reader import Reader
from tensormill.dataset.schema import Part, Schema
from tensormill.dataset.signature import Signature

DOUBT = Doubt(
    "The kinds of this schema, which is of version 1, are not the parts of this folder, so its splits and samples "
    "are unknown. Leave the schema out, or write a new one.",
    FIGURES_AND_SAMPLES,
)


def combined(old: Schema, inferred: Schema, roots: Sequence[str], opened: Mapping[str, Signature]) -> Schema | None:
    """Each inferred part, with the fields of the kind that its files are of. None if they are not all of one."""
    by_kind, by_part = Reader(old, tuple(roots)), Reader(inferred, tuple(roots))
    kinds: dict[int, set[int]] = defaultdict(set)
    lone: dict[int, list[str]] = defaultdict(list)
    for uri, signature in opened.items():
        place = by_part.place(uri)
        if place is None or by_kind.place(uri) is None:
            return None
        if place.parts:
            kinds[by_part.part_of(uri, signature)].add(by_kind.part_of(uri, signature))
        else:
            lone[by_kind.part_of(uri, signature)].append(templates.escape(by_part.path_of(uri)))
    if len(kinds) < len(inferred.parts) or any(len(own) > 1 for own in kinds.values()):
        return None
    parts = [_as_kind(part, old.parts[min(kinds[at])]) for at, part in enumerate(inferred.parts)]
    used = set().union(*kinds.values())
    for at, kind in enumerate(old.parts):
        if at not in used or lone[at]:
            parts.append(replace(kind, files=tuple(lone[at]) or kind.files))
    names = [field.name for part in parts for field in part.fields]
    if len(set(names)) < len(names):
        return None
    checked = {path for paths in lone.values() for path in paths}
    ignore = tuple(template for template in inferred.ignore if template not in checked)
    return replace(inferred, parts=tuple(parts), ignore=ignore, main=inferred.main if inferred.main in names else None)


def _as_kind(part: Part, kind: Part) -> Part:
    inferred = {field.key: field for field in part.fields}
    fields = []
    for field in kind.fields:
        own = inferred.get(field.key)
        fields.append(replace(own, dtypes=field.dtypes, shape=field.shape, optional=field.optional) if own else field)
    if not kind.may_be_bare:  # Otherwise the kind's first field is the one that may be bare.
        fields.sort(key=lambda field: field.key not in list(inferred)[:1])
    return replace(kind, files=part.files, fields=tuple(fields), joined=part.joined)
