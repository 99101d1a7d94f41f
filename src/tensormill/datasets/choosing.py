"""Decides from a few headers what `stats` reads. Options that do not suit the data are refused here, once."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tensormill import storage
from tensormill.datasets import fields, guesses, inputs, measuring, names, survey
from tensormill.datasets.features import NAME_WITHOUT_KEY, Feature, Surroundings
from tensormill.datasets.guesses import Axis
from tensormill.datasets.headers import Header
from tensormill.datasets.inputs import Inputs
from tensormill.datasets.lerobot import Robot
from tensormill.datasets.measuring import Seen, Size
from tensormill.datasets.selection import Selection
from tensormill.errors import BadFileError, DataError, UsageError, counted, raise_all
from tensormill.files import dtypes, opening
from tensormill.files.container import BARE, TensorFile, listed
from tensormill.storage import Entry

_SEARCHED = 500
"""Files that are opened, at most, before a key is said to match nothing."""
_SIZE = re.compile(r"\d+(?:x\d+)+")
_POOLED_FOLDERS = 8


@dataclass(frozen=True)
class Request:
    """The user's options."""

    keys: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    axis: int = -1
    flatten: bool = False
    in_halves: bool = False
    """Whether the axis must hold means and then spreads."""


class Guess(NamedTuple):
    key: str | None
    """None where no key is needed."""
    why: str


class _Sample:
    """The headers of an even sample of the files, and of a few that are named or placed otherwise."""

    def __init__(self, found: Inputs, keys: Sequence[str], *, strict: bool) -> None:
        self._found, self._keys = found, keys
        files = _without_metadata(found.files) if not keys else found.files
        even = survey.survey(files, self._header, strict=strict)
        self.even = set(even)
        others = [entry for entry in survey.varied_sample(files) if entry.uri not in even]
        self.headers = [*even.values(), *self._sound(others)] if even else []
        self.where = storage.parent(files[0].uri) if len(files) > 1 else files[0].uri
        while not storage.is_within(files[-1].uri, self.where) and storage.parent(self.where) != self.where:
            self.where = storage.parent(self.where)

    def holding(self, key: str) -> list[Seen]:
        """A key that the sample lacks is looked for in more files."""
        seen = self._matches(key)
        if not seen and not all(header.is_bare for header in self.headers):
            files = self._found.files
            more = self._sound(files[:: math.ceil(len(files) / _SEARCHED) | 1])
            known = {header.uri for header in self.headers}
            self.headers += [header for header in more if header.uri not in known]
            seen = self._matches(key)
        return seen

    def typical(self, seen: list[Seen]) -> list[Seen]:
        """Only the even sample says what is usual."""
        return [each for each in seen if each.header.uri in self.even] or seen

    def _matches(self, key: str) -> list[Seen]:
        return [
            Seen(header, name, header.forms[name])
            for header in self.headers
            for name in fields.resolve(key, header.keys)
            if name in header.forms
        ]

    def _header(self, file: TensorFile) -> Header | None:
        """None for a file without rows."""
        header = Header.of(file, self._keys, batched=file.uri in self._found.shards)
        if not header.forms and not file.is_side_file:
            file.tensor(next((key for key in self._keys if key in header.keys), None))  # It says what is there instead.
        return header if not header.forms or any(form.size for form in header.forms.values()) else None

    def _sound(self, entries: Sequence[Entry]) -> list[Header]:
        described = survey.describe_each(entries, self._header)
        return [header for _, header in described if isinstance(header, Header)]


def choose(found: Inputs, request: Request, *, strict: bool) -> Selection | None:
    """None if no file has rows. With `strict`, no file is to be skipped as bad."""
    keys = request.keys or _robot_keys(found)
    sample = _Sample(found, keys, strict=strict)
    if not sample.headers:
        return None
    warnings: list[str] = []
    named = None
    groups: list[tuple[str | None, list[Seen]]] = []
    if request.keys:
        keys = fields.rejoin(keys, {key for header in sample.headers for key in header.keys})
        groups = [(key, _under_key(sample, key, several=len(keys) > 1)) for key in keys]
    elif keys:
        if request.names:
            raise UsageError(f"{sample.where}: --name needs a --key to rename. The features: {listed(keys)}.")
        groups = _robot_groups(sample, keys, warnings)
    by_key = bool(groups)
    if not groups:
        seen = _only_arrays(sample, strict=strict)
        glob = _glob_for([each.field for each in seen], sample)
        by_key = glob is not None
        named = None if glob else fields.usual_name({each.header.uri: each.field or None for each in seen})
        groups = [(glob or survey.commonest(each.field for each in sample.typical(seen)) or None, seen)]
    features = []
    for (key, seen), name in zip(groups, _names([key for key, _ in groups], request.names), strict=True):
        feature = _feature(name, key, seen, sample, request, warnings, strict=strict, robots=found.robots)
        if feature is None:
            return None
        features.append(feature)
    warnings += _pooled_folders(found, features)
    is_all_of_them = [robot.root for robot in found.robots] == list(found.roots)
    frames = sum(robot.frames or 0 for robot in found.robots) if is_all_of_them else 0
    return Selection(features, by_key, named, found.shards, warnings, frames)


def main_key(
    roots: Sequence[str], pattern: str | None = None, exclude: Sequence[str] = (), out: str | None = None
) -> Guess:
    """The key of a folder's main array. It asks, with a `UsageError`, if the headers leave that open."""
    found = _listed(roots, pattern, exclude, out)
    if found.robots:
        return Guess(None, "Every numeric feature of the LeRobot dataset is taken.")
    return _main_key(_Sample(found, (), strict=False))


def channel_axis(
    roots: Sequence[str],
    keys: Sequence[str] = (),
    pattern: str | None = None,
    exclude: Sequence[str] = (),
    out: str | None = None,
    option: str = "--axis",
) -> Axis:
    """The axis to take statistics on. If the headers leave it open, a `UsageError` asks for `option`."""
    found = _listed(roots, pattern, exclude, out)
    if found.robots:
        return Axis(-1, "Axis -1 holds the dimensions: each row of a LeRobot table is a frame.")
    sample = _Sample(found, keys, strict=False)
    if not sample.headers:
        raise DataError(f"{', '.join(roots)}: no file has any rows.")
    groups = [_under_key(sample, key, several=len(keys) > 1) for key in keys] or [_only_arrays(sample, strict=False)]
    axes = [measuring.likely_axis(sample.typical(seen)) for seen in groups]
    first = axes[0]
    if first and all(axis and axis.axis == first.axis for axis in axes):
        return first
    shapes = list(dict.fromkeys(str(list(each.form.shape)) for seen in groups for each in seen))
    raise UsageError(
        f"{sample.where}: the shapes do not show which axis holds the channels: {', '.join(shapes[:4])}. "
        f"Give {option}, such as 0 for [C, H, W], 1 for [N, C, H, W], or -1 for [T, D]."
    )


def _listed(roots: Sequence[str], pattern: str | None, exclude: Sequence[str], out: str | None) -> Inputs:
    found = inputs.find(roots, pattern, out, exclude)
    if not found.files:
        raise_all(found.omitted.blocked)
    return found


def _without_metadata(files: list[Entry]) -> list[Entry]:
    """Tables and pickles are the data where they outnumber and outweigh the other files."""
    others = [entry for entry in files if not entry.uri.endswith(opening.OFTEN_METADATA)]
    if len(others) in (0, len(files)):
        return files
    are_lighter = 2 * sum(entry.size for entry in others) < sum(entry.size for entry in files)
    return files if are_lighter and 2 * len(others) < len(files) else others


def _robot_keys(found: Inputs) -> tuple[str, ...]:
    """Several datasets give the features that they all have."""
    if not found.robots:
        return ()
    return tuple(key for key in found.robots[0].features if all(key in robot.features for robot in found.robots))


def _robot_groups(sample: _Sample, keys: Sequence[str], warnings: list[str]) -> list[tuple[str | None, list[Seen]]]:
    entries = {key for header in sample.headers for key in header.keys}
    groups = {key: sample.holding(key) for key in keys if key in entries}
    absent = [key for key in keys if not groups.get(key)]
    if absent:
        warnings.append(
            f"Not read: {listed(absent)}, which meta/info.json lists, but the tables do not hold as numbers."
        )
    return [(key, seen) for key, seen in groups.items() if seen]


def _under_key(sample: _Sample, key: str, *, several: bool) -> list[Seen]:
    """Where no file has named fields, bare tensors stand for one key."""
    seen = sample.holding(key)
    if seen:
        return seen
    data = _data_among(sample.headers)
    if not several and survey.commonest(header.is_bare for header in data):
        return [Seen(header, BARE, header.forms[BARE]) for header in data if header.is_bare]
    for header in sample.headers:
        matches = fields.resolve(key, header.keys)
        if matches:
            _refuse_as_no_array(sample, header.uri, matches[0])
    known = [name for header in sample.headers for name in header.forms if name]
    raise fields.no_such_key(key, known, sample.where)


def _refuse_as_no_array(sample: _Sample, uri: str, name: str) -> None:
    """A key that names a caption is wrong usage, while a column with nulls or ragged rows is bad data."""
    entry = storage.at(uri).stat(uri)
    if entry is None:
        return
    file = opening.open_headers(entry)
    try:
        file.tensor(name)
    except BadFileError as error:
        if getattr(file.get(name), "holds_numbers", True):
            raise
        raise UsageError(f"{sample.where}: {error.reason} Check --key.") from None


def _data_among(headers: list[Header]) -> list[Header]:
    """Without labels, indexes and statistics, unless there is nothing else."""
    headers = [header for header in headers if header.forms] or headers
    headers = [header for header in headers if not header.holds_only_a_summary] or headers
    return [header for header in headers if not header.holds_only_labels] or headers


def _by_kind(headers: Sequence[Header]) -> list[list[Header]]:
    """The commonest kind first. Bare tensors are one kind."""
    kinds = defaultdict(list)
    for header in headers:
        kinds["" if header.is_bare else header.kind].append(header)
    return sorted(kinds.values(), key=len, reverse=True)


def _only_arrays(sample: _Sample, *, strict: bool) -> list[Seen]:
    data = _data_among(sample.headers)
    usual, *others = _by_kind(data)
    rivals = [kind for kind in others if len(kind) > 1 and not kind[0].is_bare and not usual[0].is_bare]
    choices = list(dict.fromkeys(name for kind in (usual, *rivals) for header in kind for name in header.main))
    if not choices:
        raise DataError(f"{usual[0].uri}: it holds no numeric array with an axis. Its keys: {listed(usual[0].keys)}.")
    main_families = {_SIZE.sub("", name) for name in choices}
    if len(usual[0].main) > 1 or (strict and len(main_families) > 1 and rivals):
        raise UsageError(f"{sample.where}: the files hold several arrays: {listed(choices)}. {_key_advice(sample)}")
    seen = [Seen(header, header.main[0], header.forms[header.main[0]]) for header in data if len(header.main) == 1]
    name = survey.commonest([_SIZE.sub("", each.field) for each in seen if each.field] or [BARE])
    return [each for each in seen if _SIZE.sub("", each.field) in (BARE, name)]


def _key_advice(sample: _Sample) -> str:
    try:
        key = _main_key(sample).key
    except UsageError:
        key = None
    return f"Choose with --key, such as --key {key!r}." if key else "Choose one or more with --key."


def _main_key(sample: _Sample) -> Guess:
    if not sample.headers:
        return Guess(None, "No file has any rows.")
    kinds = _by_kind(_data_among(sample.headers))
    kinds = [kind for kind in kinds if len(kind) > 1] or kinds
    if kinds[0][0].is_bare:
        return Guess(None, "Each file holds one tensor.")
    mains = [[guesses.main_field(header.forms) or BARE for header in kind] for kind in kinds if not kind[0].is_bare]
    latents = [found for found in mains if guesses.is_named_as_latent(found[0])]
    chosen = [name for found in latents or mains for name in found]
    everything = list(dict.fromkeys(name for kind in kinds for header in kind for name in header.main))
    if not all(chosen) or len({_SIZE.sub("", name) for name in chosen}) > 1:
        raise UsageError(f"{sample.where}: no array is clearly the main one: {listed(everything)}. Give a key.")
    if len(everything) == 1:
        return Guess(None, f"Each file holds one array, {everything[0]!r}.")
    key = _glob_for(chosen, sample, always=True) or chosen[0]
    return Guess(key, f"The key {key!r} is taken for the main array, out of {listed(everything)}.")


def _glob_for(found: Sequence[str], sample: _Sample, *, always: bool = False) -> str | None:
    """A glob for names that differ only in a size, as latents_64x96 does, which matches no other field."""
    distinct = set(found) - {BARE}
    if not distinct or not all(map(_SIZE.search, distinct)) or (len(distinct) == 1 and not always):
        return None
    name = min(distinct)
    others = {key for header in sample.headers for key in header.keys if _SIZE.sub("", key) != _SIZE.sub("", name)}
    glob = _SIZE.sub("*", name)
    return _SIZE.sub("[0-9]*", name) if fields.resolve(glob, others) else glob


def _names(keys: Sequence[str | None], given: Sequence[str]) -> list[str]:
    if len(given) > len(keys):
        raise UsageError(
            f"There are {counted(len(given), 'name')} for {counted(len(keys), 'feature')}. "
            "The n-th --name renames the n-th --key."
        )
    chosen = [*given, *(key or NAME_WITHOUT_KEY for key in keys[len(given) :])]
    repeated = [name for name, count in Counter(chosen).items() if count > 1]
    if repeated:
        raise UsageError(f"Two features would be called {repeated[0]!r}. Give each its own --key and --name.")
    return chosen


def _feature(
    name: str,
    key: str | None,
    seen: list[Seen],
    sample: _Sample,
    request: Request,
    warnings: list[str],
    *,
    strict: bool,
    robots: Sequence[Robot],
) -> Feature | None:
    filled = [each for each in seen if each.form.size]
    if not filled:
        return None
    subject = f"{sample.where}, {key!r}" if key else sample.where
    size = measuring.measure(sample.typical(filled), filled, subject, request.axis, request.flatten, strict=strict)
    if request.in_halves:
        _check_halves(size, subject)
    fitting = [each for each in filled if size.fits(each.form)]
    warnings += [f"{name}: {note}" if key else note for note in size.notes]
    bare = [header for header in _data_among(sample.headers) if header.is_bare and size.fits(header.forms[BARE])]
    holders = {each.header.uri for each in seen}
    lacking = [header for header in sample.headers if header.uri not in holders]
    if bare and fitting[0].field and len(request.keys) == 1:
        lacking = [header for header in lacking if header.kind != bare[0].kind]
        warnings.append(f"Files that hold a bare tensor, such as {bare[0].uri}, were taken for {key!r}.")
    known = [robot.features.get(key or BARE) for robot in robots]
    has_names = known and known[0] and len(known[0]) == size.dims and known.count(known[0]) == len(known)
    if any(known) and known.count(known[0]) < len(known):
        warnings.append(
            f"{name}: the datasets name its dimensions differently. Are they the same joints, in one order?"
        )
    return Feature(
        name=name,
        key=key,
        axis=request.axis,
        flatten=size.flatten,
        dims=size.dims,
        ndim=size.ndim,
        names=known[0] if has_names else None,
        dtypes=sorted({dtypes.name_of(each.form.dtype) for each in fitting}),
        example=next(each.header.uri for each in fitting if len(each.form.shape) == size.ndim),
        surroundings=_surroundings(seen, fitting, lacking if request.keys or robots else []),
        is_signal=size.flatten and not request.flatten,
    )


def _check_halves(size: Size, subject: str) -> None:
    needed = "--gaussian needs the axis that holds the means and then the spreads"
    if size.likely:
        raise UsageError(f"{subject}: {needed}. {size.likely.why} Give --axis {size.likely.axis}.")
    if size.dims % 2:
        raise UsageError(f"{subject}: {needed}, but axis {size.axis} has the odd length {size.dims:,}. Check --axis.")


def _surroundings(seen: list[Seen], fitting: list[Seen], lacking: list[Header]) -> Surroundings:
    """`lacking` are the files that have no field for the feature's key."""
    holders = {each.header.uri: each.header for each in seen}
    uris = {each.header.uri for each in fitting}
    families = {family for header in holders.values() for family in header.families}
    # A file with nothing but a part of the usual entries has lost the others.
    kinds = Counter(header.kind for header in lacking if header.is_bare or not header.families <= families)
    endings = {names.ending(uri) for uri in uris}
    return Surroundings(
        families=sorted(families),
        folders=sorted({names.folder_family(uri) for uri in uris}),
        extensions=sorted({names.extension(uri) for uri in uris}),
        endings=sorted(endings) if 2 * len(endings) <= len(uris) else None,
        other_kinds=sorted(kind for kind, count in kinds.items() if count > 1),
        are_floats=all(each.form.is_float for each in fitting),
    )


def _pooled_folders(found: Inputs, features: Sequence[Feature]) -> list[str]:
    """A warning if bare tensors in folders side by side look like different things about the same samples."""
    if features[0].key is not None:
        return []
    folders: dict[str, list[str]] = defaultdict(list)
    for entry in found.files:
        folder, _, name = entry.uri.rpartition("/")
        if len(folders[folder]) < _SEARCHED:
            folders[folder].append(name.replace(storage.basename(folder), ""))
        if len(folders) > _POOLED_FOLDERS:
            return []
    for folder, listing in folders.items():
        parent, own = storage.parent(folder), storage.basename(folder)
        twins = [other for other in folders if storage.parent(other) == parent and folders[other] == listing]
        families = {names.folder_family(f"{twin}/") for twin in twins}.intersection(features[0].surroundings.folders)
        are_splits_or_classes = names.is_split(own) or names.is_split(storage.basename(parent))
        if len(families) > 1 and not are_splits_or_classes and not set(twins) <= set(found.roots):
            return [
                f"The folders {listed([storage.basename(twin) for twin in twins])} are counted together, though their "
                "files pair up by name. If they hold different features, give one folder at a time."
            ]
    return []
