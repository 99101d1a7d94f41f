"""What lies around a feature's files. It tells a faulty file from one that was never meant to hold the feature."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from tensormill import storage
from tensormill.dataset import names, words
from tensormill.dataset.header_sample import Seen
from tensormill.dataset.headers import Header
from tensormill.dataset.inputs import Inputs
from tensormill.errors import UsageError
from tensormill.formats.container import listed

_POOLED_FOLDERS = 8
_COMPARED_NAMES = 100
_VARIANTS = {"plain", "original", "flip", "flipped"}
"""Words for copies of one feature."""
_TOKEN = re.compile(r"[^\W\d_]+|\d+")


@dataclass(frozen=True)
class Surroundings:
    families: list[str]
    """Of all the entries of the files that hold the feature."""
    folders: list[str]
    extensions: list[str]
    endings: list[str] | None
    """Of their names. None if the names follow no scheme."""
    other_kinds: list[str]
    """Those of the files that recur beside them."""
    are_floats: bool
    are_vectors: bool

    def stands_apart(self, uri: str) -> bool:
        """Whether a file is not named or placed as the feature's files are."""
        if names.folder_family(uri) not in self.folders or names.extension(uri) not in self.extensions:
            return True
        if self.endings is None:  # Among embeddings named after people, max.npy is a sample.
            return names.is_summary(uri) and not self.are_vectors
        return names.ending(uri) not in self.endings


def of(seen: Sequence[Seen], fitting: Sequence[Seen], lacking: Sequence[Header]) -> Surroundings:
    """`fitting` are those of the feature's arrays that have its width. `lacking` are files without its key."""
    holders = {each.header for each in seen}
    families = {family for header in holders for family in header.families}
    uris = list({each.header.uri for each in fitting})
    endings = set(map(names.ending, uris))
    kinds = defaultdict(list)
    for header in lacking:
        kinds[header.kind].append(header)

    def is_another_kind(headers: list[Header]) -> bool:
        own = headers[0].families
        if len(headers) < 2 or (own and own <= families):  # With only a part of the usual entries, it lost the rest.
            return False
        is_a_habit = own.isdisjoint(families) and 3 * len(headers) >= len(holders)
        return is_a_habit or names.are_marked_off([header.uri for header in headers], uris)

    return Surroundings(
        families=sorted(families),
        folders=sorted(set(map(names.folder_family, uris))),
        extensions=sorted(set(map(names.extension, uris))),
        endings=sorted(endings) if 2 * len(endings) <= len(uris) else None,
        other_kinds=sorted(kind for kind, headers in kinds.items() if is_another_kind(headers)),
        are_floats=all(each.form.is_float for each in fitting),
        are_vectors=all(each.form.is_vector for each in fitting),
    )


def check_pooled_folders(found: Inputs, usual: Surroundings) -> list[str]:
    """Folders whose files pair up by name may hold different things about the same samples.

    They are refused if their names say so, as pitch/ and energy/ do. Otherwise this returns a warning.
    """
    twins = _paired_folders(found, usual)
    if not twins:
        return []
    shown = listed([storage.basename(twin) for twin in twins])
    roles = [roles_of(storage.basename(twin)) for twin in twins]
    if all(roles) and len(set(roles)) > 1:
        raise UsageError(
            f"{storage.parent(twins[0])}: the folders {shown} hold different features of the same samples. "
            "Give one of them, or use --exclude. To count them together, give each as an input."
        )
    return [
        f"The folders {shown} are counted together, though their files pair up by name. "
        "If they hold different features, give one folder at a time."
    ]


def roles_of(name: str) -> frozenset[str]:
    """The words of a folder's or a file's name that say what it holds."""
    return frozenset(filter(words.names_a_role, words.of(name))) - _VARIANTS


def _paired_folders(found: Inputs, usual: Surroundings) -> list[str]:
    """Not splits, the classes of a split, numbered blocks, or folders that the user gave one by one."""
    folders: dict[str, list[str]] = defaultdict(list)
    for entry in found.files:
        folder, _, name = entry.uri.rpartition("/")
        if len(folders[folder]) < _COMPARED_NAMES:
            folders[folder].append(name.partition(".")[0].replace(storage.basename(folder), ""))
        if len(folders) > _POOLED_FOLDERS:
            return []
    read = [folder for folder in folders if names.folder_family(f"{folder}/") in usual.folders]
    for folder in read:
        parent = storage.parent(folder)
        twins = [other for other in read if storage.parent(other) == parent and folders[other] == folders[folder]]
        are_numbered = len({names.folder_family(f"{twin}/") for twin in twins}) == 1
        are_splits_or_classes = names.is_split(storage.basename(folder)) or names.is_split(storage.basename(parent))
        is_below_a_root = any(folder != root and storage.is_within(folder, root) for root in found.roots)
        if is_below_a_root and not are_numbered and not are_splits_or_classes:
            return twins
    return []


def check_pooled_names(found: Inputs, uris: Sequence[str]) -> list[str]:
    """As `check_pooled_folders`, for files in one folder, such as 7_state.npy and 7_action.npy. `uris` are a sample.

    A user who has given a pattern has chosen the files, and is only warned.
    """
    twins = _paired_names(found, uris)
    if not twins:
        return []
    shown = f"{listed([storage.basename(twin) for twin in twins])} in {storage.parent(twins[0])}"
    roles = [roles_of(storage.basename(twin)) for twin in twins]
    if all(roles) and len(set(roles)) > 1 and not found.pattern:
        raise UsageError(
            f"Files such as {shown} hold different features of the same samples. "
            "Choose one with --pattern or --exclude. To count them together, give --pattern '*'."
        )
    return [
        f"Files such as {shown} are counted together, though they pair up by name. "
        "If they hold different features, choose one with --pattern."
    ]


def _paired_names(found: Inputs, uris: Sequence[str]) -> list[str]:
    """Files in one folder whose names differ only in words that mark off a good part of the sample."""
    counts = Counter(word for uri in uris for word in set(_tokens(uri)) if len(word) > 1 and word.isalpha())
    marks = {
        word
        for word, count in counts.items()
        if max(2, len(uris) / _POOLED_FOLDERS) <= count < len(uris)
        and word not in _VARIANTS
        and not names.is_split(word)
    }

    def parts(uri: str) -> tuple[list[str], tuple[str, ...]]:
        tokens = _tokens(uri)
        return [token for token in tokens if token not in marks], tuple(token for token in tokens if token in marks)

    examples = {mark: uri for uri in reversed(uris) if (mark := parts(uri)[1])}
    if len(examples) < 2:
        return []
    first = min(examples.values())
    folder, rest = storage.parent(first), parts(first)[0]
    anchor = max(rest, key=len, default="")  # It rules out most files quickly.
    near = (entry.uri for entry in found.files if anchor in entry.uri and entry.uri.rpartition("/")[0] == folder)
    twins = [uri for uri in near if (own := parts(uri))[0] == rest and own[1] in examples]
    return twins if len({parts(twin)[1] for twin in twins}) > 1 else []


def _tokens(uri: str) -> list[str]:
    """The words and numbers of a file's name, without its extension."""
    return _TOKEN.findall(storage.basename(uri).rpartition(".")[0])
