"""Decides from a few headers what `stats` reads. Options that do not suit the data are refused here, once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tensormill.dataset import fields, inputs, main_array, measuring, signatures, surroundings
from tensormill.dataset.features import Feature
from tensormill.dataset.fields import NAME_WITHOUT_KEY
from tensormill.dataset.guesses import Axis
from tensormill.dataset.header_sample import HeaderSample, Seen
from tensormill.dataset.headers import Header
from tensormill.dataset.inputs import Inputs
from tensormill.dataset.main_array import Guess
from tensormill.dataset.measuring import Size
from tensormill.dataset.selection import Selection
from tensormill.dataset.survey import commonest
from tensormill.errors import DataError, UsageError, counted, raise_all
from tensormill.formats import dtypes
from tensormill.formats.container import BARE, listed

_NAMED = 5
_Arrays = list[tuple[str | None, list[Seen]]]
"""Each feature's key, and its arrays in the sample."""


@dataclass(frozen=True)
class Request:
    """The user's options."""

    keys: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    axis: int = -1
    flatten: bool = False
    in_halves: bool = False
    """Whether the axis must hold means and then spreads."""


def choose(found: Inputs, request: Request, *, strict: bool) -> Selection | None:
    """None if no file has rows. With `strict`, no file is to be skipped as bad."""
    return _Chooser(found, request, strict=strict).selection()


def main_key(
    roots: Sequence[str], pattern: str | None = None, exclude: Sequence[str] = (), out: str | None = None
) -> Guess:
    """The key of a folder's main array. If the headers leave it open, a `UsageError` asks for one."""
    found = _listed(roots, pattern, exclude, out)
    if found.robots:
        return Guess(None, "Every numeric feature of the LeRobot dataset is taken.")
    return main_array.guess(HeaderSample(found, (), strict=False))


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
    sample = HeaderSample(found, keys, strict=False)
    if not sample.headers:
        raise DataError(f"{sample.where}: no file has any rows.")
    groups = [seen for _, seen in _under_keys(sample, keys)] or [main_array.only_arrays(sample, strict=False)]
    first, *others = (measuring.likely_axis(sample.typical(seen)) for seen in groups)
    if first and all(axis and axis.axis == first.axis for axis in others):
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


def _under_keys(sample: HeaderSample, keys: Sequence[str]) -> _Arrays:
    keys = fields.rejoin(keys, {key for header in sample.headers for key in header.keys})
    return [(key, sample.require(key, may_be_bare=len(keys) == 1)) for key in keys]


class _Chooser:
    def __init__(self, found: Inputs, request: Request, *, strict: bool) -> None:
        self._found, self._request, self._strict = found, request, strict
        self._robots = found.robots
        self._keys = request.keys or self._shared_by_robots()
        self._sample = HeaderSample(found, self._keys, strict=strict)
        self._warnings: list[str] = []

    def selection(self) -> Selection | None:
        if not self._sample.headers:
            return None
        named = None
        if self._request.keys:
            arrays = _under_keys(self._sample, self._keys)
        elif self._keys:
            arrays = self._of_robots()
        else:
            seen = main_array.only_arrays(self._sample, strict=self._strict)
            arrays = [(self._key_of_only_arrays(seen), seen)]
            if len({each.field for each in seen} - {BARE}) < 2:
                named = fields.usual_name({each.header.uri: each.field or None for each in seen})
        if not all(any(each.form.size for each in seen) for _, seen in arrays):
            return None
        names = _names([key for key, _ in arrays], self._request.names)
        features = [self._feature(name, key, seen) for name, (key, seen) in zip(names, arrays, strict=True)]
        by_key = bool(self._keys) or (named is None and features[0].key is not None)
        if not by_key or not arrays[0][1][0].field:
            self._warnings += surroundings.check_pooled_folders(self._found, features[0].surroundings)
            self._warnings += surroundings.check_pooled_names(self._found, self._counted(features[0], arrays[0][1]))
        is_whole = [robot.root for robot in self._robots] == list(self._found.roots)
        frames = sum(robot.frames or 0 for robot in self._robots) if is_whole else 0
        return Selection(features, by_key, named, self._found.shards, self._found.records, self._warnings, frames)

    def _counted(self, feature: Feature, seen: list[Seen]) -> list[str]:
        """Those of the sample's files that give rows, unless the user has named each file as an input."""
        fitting = [each.header for each in seen if feature.fits(each.form.shape)]
        given = set(self._found.roots)
        return sorted({each.uri for each in fitting if each.uri not in given and not feature.side_file(each)})

    def _shared_by_robots(self) -> tuple[str, ...]:
        every = dict.fromkeys(key for robot in self._robots for key in robot.features)
        return tuple(key for key in every if all(key in robot.features for robot in self._robots))

    def _of_robots(self) -> _Arrays:
        sample = self._sample
        if self._request.names:
            raise UsageError(f"{sample.where}: --name needs a --key to rename. The features: {listed(self._keys)}.")
        columns = dict.fromkeys(key for header in sample.headers for key in header.keys)
        present = [key for key in self._keys if key in columns]
        if not present:
            raise DataError(f"{sample.where}: the tables have none of meta/info.json's features: {listed(self._keys)}.")
        pictures_and_text = {name for robot in self._robots for name in robot.others}
        unlisted = [key for key in columns if key not in present and key.partition("/")[0] not in pictures_and_text]
        if unlisted:
            self._warnings.append(f"Not read: {listed(unlisted)}, which not every meta/info.json lists. Use --key.")
        if len(present) < len(self._keys):
            absent = [key for key in self._keys if key not in present]
            self._warnings.append(f"Not read: {listed(absent)}, which meta/info.json lists, but the tables lack.")
        return [(key, sample.require(key, may_be_bare=False)) for key in present]

    def _key_of_only_arrays(self, seen: list[Seen]) -> str | None:
        """A glob if their names differ in a size. It warns of what else the files hold."""
        others = dict.fromkeys(name for each in seen for name in each.header.arrays_beside(each.field))
        if others:
            self._warnings.append(f"Not read: {listed(list(others))}. Choose fields with --key.")
        unread = {name: (each.header.uri, why) for each in seen for name, why in each.header.unread.items()}
        for name, (uri, why) in list(unread.items())[:_NAMED]:
            self._warnings.append(f"Not read: {name!r} in {uri}: it holds {why}.")
        found = [each.field for each in seen if each.field]
        if len(set(found)) > 1:
            return main_array.glob_for(found[0], self._sample)
        return commonest(each.field for each in self._sample.typical(seen)) or None

    def _feature(self, name: str, key: str | None, seen: list[Seen]) -> Feature:
        sample, request = self._sample, self._request
        subject = f"{sample.where}, key {key!r}" if key else sample.where
        filled = [each for each in seen if each.form.size]
        size = measuring.measure(
            sample.typical(filled), filled, subject, request.axis, request.flatten, strict=self._strict
        )
        if request.in_halves:
            _check_halves(size, subject)
        self._warnings += [f"{name}: {note}" if len(self._keys) > 1 else note for note in size.notes]
        fitting = [each for each in filled if size.fits(each.form)]
        lacking = self._lacking(key, seen, size) if self._keys else []
        feature = Feature(
            name=name,
            key=key,
            axis=request.axis,
            flatten=size.flatten,
            dims=size.dims,
            ndim=size.ndim,
            names=self._dimension_names(key, size.dims),
            dtypes=sorted({dtypes.name_of(each.form.dtype) for each in fitting}),
            example=next(each.header.uri for each in fitting if len(each.form.shape) == size.ndim),
            surroundings=surroundings.of(seen, fitting, lacking),
            is_signal=size.is_signal,
        )
        if self._strict and request.keys:
            self._refuse_a_rare_key(feature, seen, lacking)
        return feature

    def _lacking(self, key: str | None, seen: list[Seen], size: Size) -> list[Header]:
        """The files that have nothing for a key. A bare tensor stands for a lone key if it fits."""
        holders = {each.header.uri for each in seen}
        lacking = [header for header in self._sample.headers if header.uri not in holders]
        bare = [header for header in self._sample.data() if header.is_bare and size.fits(header.forms[BARE])]
        if not bare or len(self._keys) > 1:
            return lacking
        if seen[0].field:
            self._warnings.append(f"Files that hold a bare tensor, such as {bare[0].uri}, were taken for {key!r}.")
        return [header for header in lacking if header.kind != bare[0].kind]

    def _refuse_a_rare_key(self, feature: Feature, seen: list[Seen], lacking: list[Header]) -> None:
        """A few files without the key have lost it. If it has a size in it, or most lack it, the key is at fault."""
        related = [header for header in lacking if not header.is_bare and not feature.unrelated(header)]
        key, where = feature.key or BARE, self._sample.where
        for header in related:
            if signatures.has_size(key) and signatures.generic(key) in map(signatures.generic, header.keys):
                glob = main_array.glob_for(key, self._sample)
                raise UsageError(f"{where}: --key {key!r} is one size of several. Give --key {glob!r} for all of them.")
        holders = {each.header.uri for each in seen}
        if len(related) > max(2, len(holders)):
            raise UsageError(
                f"{where}: most files have no key {key!r}. {related[0].uri} has {listed(related[0].keys)}. "
                "Check --key, or give --on-bad skip to read only the files that have it."
            )

    def _dimension_names(self, key: str | None, dims: int) -> list[str] | None:
        given = [names for robot in self._robots if (own := robot.features.get(key or BARE)) and (names := own.names)]
        if any(names != given[0] for names in given):
            self._warnings.append(f"The datasets name the dimensions of {key!r} differently. Are they in one order?")
            return None
        return given[0] if given and len(given[0]) == dims else None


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


def _check_halves(size: Size, subject: str) -> None:
    needed = "--gaussian needs the axis that holds the means and then the spreads"
    if size.likely:
        raise UsageError(f"{subject}: {needed}. {size.likely.why} Give --axis {size.likely.axis}.")
    if size.dims % 2:
        raise UsageError(f"{subject}: {needed}, but axis {size.axis} has the odd length {size.dims:,}. Check --axis.")
