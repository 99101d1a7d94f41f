"""The options that make a command read one kind of file, one field and its channel axis."""

import glob
from collections.abc import Sequence
from typing import NamedTuple

from tensormill.dataset import fields, guesses, marks, names, words
from tensormill.dataset.headers import Form
from tensormill.dataset.signatures import Header
from tensormill.dataset.survey import commonest
from tensormill.formats import dtypes
from tensormill.inspection.groups import Group, path_in
from tensormill.inspection.shell import Option

_MAX_FEATURES = 4
_MOST_NAMED = 8


class Files(NamedTuple):
    root: str
    options: list[Option]


def files(root: str, pattern: str | None, wanted: Sequence[str], unwanted: Sequence[str]) -> Files:
    """The plainest way to read the `wanted` files below `root` and none of the `unwanted`, which are given by URI."""
    if len(wanted) == 1 and unwanted:
        return Files(wanted[0], [])
    while unwanted and pattern != "./*":
        folder = f"{root}/{path_in(root, wanted[0]).partition('/')[0]}"
        if not all(uri.startswith(f"{folder}/") for uri in wanted):
            break
        root, unwanted = folder, [uri for uri in unwanted if uri.startswith(f"{folder}/")]
    ours, theirs = [path_in(root, uri) for uri in wanted], [path_in(root, uri) for uri in unwanted]
    if theirs and pattern is None:
        for mark in marks.of(ours[0]):
            if all(names.matches(path, mark) for path in ours) and not any(names.matches(p, mark) for p in theirs):
                return Files(root, [("--pattern", mark)])
    options: list[Option] = [("--pattern", pattern)] if pattern else []
    return Files(root, options + [("--exclude", each.replace(",", "[,]")) for each in _exclusions(ours, theirs)])


def _exclusions(ours: list[str], theirs: list[str]) -> list[str]:
    found = []
    while theirs:
        harmless = [mark for mark in marks.of(theirs[0]) if not any(names.excluded_by(path, [mark]) for path in ours)]
        candidates = [*harmless, f"./{glob.escape(theirs[0])}"]
        found.append(max(candidates, key=lambda mark: sum(bool(names.excluded_by(path, [mark])) for path in theirs)))
        theirs = [path for path in theirs[1:] if not names.excluded_by(path, found[-1:])]
    return found


def features(group: Group) -> list[str]:
    """The generic names of the main array or, where several are equals, as a robot's are, of those."""
    most = max(map(len, group.arrays.values()), default=0)
    forms = {name: _form(headers[0]) for name, headers in group.arrays.items() if 2 * len(headers) > most}
    main = guesses.main_field(forms)
    if main is not None:
        return [main]
    tables = [name for name, form in forms.items() if form.is_float and len(form.shape) == 2]
    steady = [name for name in tables if len({header.shape[-1:] for header in group.arrays[name]}) == 1]
    return steady[:_MAX_FEATURES] or [name for name in [group.main] if name in forms and forms[name].shape]


def samples_in(group: Group) -> list[Header]:
    """All its arrays, if they are many and alike, as those of a list or of a dict by id are. Otherwise none."""
    headers = [header for found in group.arrays.values() for header in found]
    forms = {(header.dtype, len(header.shape), header.shape[-1:]) for header in headers}
    are_alike = len(forms) == 1 and bool(headers[0].shape) and not headers[0].counts_rows
    return headers if are_alike and len(group.arrays) > _MOST_NAMED else []


def _form(header: Header) -> Form:
    return Form(header.shape, dtypes.named(header.dtype), header.counts_rows)


def key(group: Group, name: str) -> str:
    """The key for all the fields of one generic name, and for no other."""
    present = {header.name for seen in group.seen for header in seen.signature}
    meant = {header.name for header in group.arrays[name]}
    if meant == {name}:
        return name
    loose = "*".join(glob.escape(piece).replace(",", "[,]") for piece in name.split("*"))
    return loose if set(fields.resolve(loose, present)) <= meant else loose.replace("*", "[0-9]*")


class Axis(NamedTuple):
    options: list[Option]
    what: str
    """What the statistics are then taken of."""


def axis(headers: Sequence[Header]) -> Axis:
    rank = commonest(len(header.shape) for header in headers)
    usual = [header for header in headers if len(header.shape) == rank]
    shapes = [header.shape for header in usual if 0 not in header.shape] or [usual[0].shape]
    if all(set(shape) <= {1} for shape in shapes) or (rank == 1 and (usual[0].counts_rows or len(shapes) == 1)):
        return Axis([("--flatten",)], "all values together")
    found = guesses.channel_axis(shapes, counts_rows=usual[0].counts_rows)
    steady = [at for at, lengths in enumerate(zip(*shapes, strict=True)) if len(set(lengths)) == 1 and lengths[0] > 1]
    if found is None and not steady:
        return Axis([("--flatten",)], "all values together")
    is_latent = words.names_a_latent(usual[0].name) or (rank == 3 and len(set(shapes[0])) == 1)
    number = found.axis if found else steady[0 if is_latent else -1]
    count = f"{shapes[0][number]:,}"
    options: list[Option] = [] if number == -1 else [("--axis", str(number))]
    if found is None:
        return Axis(options, f"axis {number}, which is a guess: the shapes do not show where the channels are")
    return Axis(options, f"each of the {count} {'dimensions' if number == -1 else 'channels'}")
