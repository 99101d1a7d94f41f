"""The kinds of file in a sample, each with a table of its fields."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

from tensormill import storage
from tensormill.dataset import keyed, kinds, marks, signatures, surroundings
from tensormill.dataset.signatures import OTHER, Header
from tensormill.formats.container import BARE
from tensormill.formats.documents import Json
from tensormill.inspection.parts import Part
from tensormill.inspection.sampling import Sample, Seen


@dataclass(frozen=True)
class Group:
    """The opened files of one kind."""

    name: str
    role: marks.Role
    seen: list[Seen]
    main: str | None = None
    doubt: str = ""

    @property
    def is_metadata(self) -> bool:
        """Whether its files are tables with at most one value in a cell, as those of captions and sizes are."""
        arrays = [header for header in self.seen[0].signature if header.dtype != OTHER]
        return all(header.counts_rows and len(header.shape) == 1 for header in arrays)

    @cached_property
    def arrays(self) -> dict[str, list[Header]]:
        """Those of all its files, by their generic names."""
        found = defaultdict(list)
        for header in (header for seen in self.seen for header in seen.signature if header.dtype != OTHER):
            found[signatures.generic(header.name)].append(header)
        return found


def sort(part: Part, sample: Sample) -> list[Group]:
    """The main kind comes first."""
    if part.layout == "coil":
        by_name = defaultdict(list)
        for seen in sample.seen:
            by_name[storage.basename(seen.entry.uri)].append(seen)
        return [Group(name, "data", members) for name, members in by_name.items()]
    by_path = {path_in(part.root, seen.entry.uri): seen for seen in sample.seen}
    if ids := keyed.detect_unmarked({path: seen.signature for path, seen in by_path.items()}):
        by_path = {path: _with_marked_samples(seen, ids) for path, seen in by_path.items()}
    found = kinds.sort({path: seen.signature for path, seen in by_path.items()}) if by_path else []
    groups = [
        Group(
            "tables" if part.robot else kind.name, kind.role, [by_path[path] for path in paths], kind.main, kind.doubt
        )
        for kind, paths, _ in found
    ]
    return [each for group in groups for each in _by_folder(group)]


def _with_marked_samples(seen: Seen, ids: keyed.Keyed) -> Seen:
    names = ids.marked_names(seen.signature)
    signature = tuple(header._replace(name=names.get(header.name, header.name)) for header in seen.signature)
    return Seen(seen.entry, signature, {names.get(name, name): entry for name, entry in seen.unread.items()})


def _by_folder(group: Group) -> list[Group]:
    """Bare tensors of one shape are still different things if they lie in folders such as pitch/ and energy/."""
    by_roles = defaultdict(list)
    for seen in group.seen:
        by_roles[surroundings.roles_of(_folder_name(seen))].append(seen)
    if group.main != BARE or len(by_roles) == 1 or not all(by_roles):
        return _by_name(group)
    return [replace(group, name=_folder_name(members[0]), seen=members) for members in by_roles.values()]


def _by_name(group: Group) -> list[Group]:
    """So are those with names such as 7_state.npy and 7_action.npy."""
    by_roles = defaultdict(list)
    for seen in group.seen:
        by_roles[surroundings.roles_of(storage.basename(seen.entry.uri))].append(seen)
    if group.main != BARE or len(by_roles) == 1 or not all(by_roles) or min(map(len, by_roles.values())) < 2:
        return [group]
    return [replace(group, name=" ".join(sorted(roles)), seen=members) for roles, members in by_roles.items()]


def _folder_name(seen: Seen) -> str:
    return storage.basename(storage.parent(seen.entry.uri))


def path_in(root: str, uri: str) -> str:
    """A file's path below a folder. If the root is that file, its name."""
    return uri[len(root) :].lstrip("/") or storage.basename(uri)


def describe(group: Group, part: Part, sample: Sample) -> Json:
    unread = {signatures.generic(name): entry for seen in group.seen for name, entry in seen.unread.items()}
    return {
        "name": group.name,
        "role": group.role,
        "files": round(sum(sample.weights[seen.entry.uri] for seen in group.seen)),
        "opened": len(group.seen),
        "example": group.seen[0].entry.uri,
        "fields": _fields(group, part),
        "not_read": [{"name": name, "holds": entry.reason} for name, entry in unread.items()],
        "doubt": group.doubt or None,
    }


def _fields(group: Group, part: Part) -> list[Json]:
    """A field has a row for each dtype and rank that it comes in, so that odd files show."""
    forms: dict[tuple[str, str, int], list[tuple[str, Header]]] = defaultdict(list)
    for seen in group.seen:
        for header in seen.signature:
            if header.dtype != OTHER:
                forms[signatures.generic(header.name), header.dtype, len(header.shape)].append((seen.entry.uri, header))
    rows = []
    for (name, dtype, _), found in sorted(forms.items()):
        axes = list(zip(*(header.shape for _, header in found), strict=True))
        rows.append(
            {
                "name": name,
                "dtype": dtype,
                "shape": [lengths[0] if len(set(lengths)) == 1 else None for lengths in axes],
                "shortest": list(map(min, axes)),
                "longest": list(map(max, axes)),
                "files": len({uri for uri, _ in found}),
                "names": part.robot.features[name].names if part.robot and name in part.robot.features else None,
            }
        )
    return rows
