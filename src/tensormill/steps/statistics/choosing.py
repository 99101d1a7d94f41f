"""From the options and a few samples to a `Selection`: what is measured, under which view, and from which files."""

import fnmatch
import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tensormill import storage
from tensormill.dataset import episode_marks
from tensormill.dataset.dataset import Dataset
from tensormill.dataset.describe.shapes import axes_of
from tensormill.dataset.layouts import lerobot, lerobot_meta
from tensormill.dataset.schema import ANY, Field, Sample, Shape, shown
from tensormill.dataset.signature import Header
from tensormill.distributions import exports
from tensormill.distributions.view import View
from tensormill.engine.user_code import UserFunction
from tensormill.errors import BadFileError, UsageError, raise_all
from tensormill.formats import dtypes, limits
from tensormill.formats.container import Cells, listed
from tensormill.formats.lazy import BLOCK_BYTES
from tensormill.steps.statistics import features, samples, views
from tensormill.steps.statistics.features import Feature, last_word
from tensormill.steps.statistics.selection import Partners, Selection
from tensormill.steps.statistics.settings import NO_MASK, StatsSettings, dims_in

_EXAMPLES = 8
_USUAL_MASK = "attention_mask"
_Example = dict[str, Header]
"""One sample's arrays."""


def selection(dataset: Dataset, settings: StatsSettings, splits: Collection[str] | None) -> Selection:
    """Options that do not suit the data are refused here, once, and not for each file."""
    if settings.transform:
        return _of_transform(dataset, settings, splits, UserFunction.named(settings.transform))
    chosen = features.choose(dataset, settings)
    known = [field.name for field in dataset.schema.fields if field.is_array]
    masks, state = _masks(dataset, settings, known, chosen), _state(dataset, settings, known, chosen)
    if not (masks or state or settings.horizon > 1 or settings.skip_rows):
        return Selection.of(dataset, splits, chosen)
    sample = _sample(dataset, settings)
    others = [*masks, *filter(None, [state]), *_marks(settings, sample, _beside(dataset, chosen))]
    examples = _examples(dataset, Selection.of(dataset, splits, chosen, sample, others), splits)
    viewed = _with_views(dataset, settings, chosen, examples, masks, state, sample)
    others = [name for feature in viewed for name in (feature.view.mask, feature.view.relative_to) if name]
    others += [name for feature in viewed for name in feature.episode_marks]
    return Selection.of(dataset, splits, viewed, sample, others)


def partners(dataset: Dataset, chosen: Selection, splits: Collection[str] | None, bad: list[BadFileError]) -> Partners:
    """For each file whose samples need fields in other files, those files. A file that lacks one goes to `bad`."""
    wanted = chosen.partner_parts()
    if not wanted:
        return {}

    def parts_of(uri: str) -> Sequence[int]:
        place = chosen.reader.place(uri)
        return place.parts[:1] if place else ()

    found: Partners = {}
    problems: list[BadFileError] = []
    for item in dataset.items(chosen.reader.chosen, splits, problems):
        by_part = {part: entry for entry in item.files for part in parts_of(entry.uri)}
        for part in wanted.keys() & by_part.keys():
            found.setdefault(by_part[part].uri, [by_part[other] for other in wanted[part] if other in by_part])
    bad += [problem for problem in problems if not wanted.keys().isdisjoint(parts_of(problem.file))]
    return found


def _sample(dataset: Dataset, settings: StatsSettings) -> Sample:
    """A view must not take a table of several episodes for one, nor a transform a table of tensors for one sample."""
    schema, headers = dataset.schema, dataset.description.headers
    if schema.sample != "file":
        return schema.sample
    columns = {name: header for name, own in headers.items() for header in own if header.counts_rows}
    if lerobot.EPISODE in columns:
        return "episode"
    is_ragged = any(field.raw for field in schema.fields) or any(ANY in header.shape for header in columns.values())
    return "row" if is_ragged and settings.transform else "file"


def _field(dataset: Dataset, option: str, given: str, known: Sequence[str], chosen: Sequence[Feature]) -> str:
    """By its name, by the name of its feature, or by the end of its name."""
    given = given.removeprefix("/")
    for matching in (
        [name for name in known if name == given],
        [name for feature in chosen if feature.name == given for name in feature.fields],
        [name for name in known if name.endswith((f"/{given}", f".{given}")) or fnmatch.fnmatchcase(given, name)],
    ):
        if len(matching) == 1:
            return matching[0]
    raise UsageError(f"{', '.join(dataset.roots)}: {option} {given!r} names no one field. The fields: {listed(known)}.")


def _masks(dataset: Dataset, settings: StatsSettings, known: Sequence[str], chosen: Sequence[Feature]) -> list[str]:
    if settings.mask is None:
        return [name for name in known if last_word(name) == _USUAL_MASK]
    return [] if settings.mask == NO_MASK else [_field(dataset, "--mask", settings.mask, known, chosen)]


def _beside(dataset: Dataset, chosen: Sequence[Feature]) -> list[str]:
    """The arrays that belong to the same samples as these features."""
    measured, parts = {name for feature in chosen for name in feature.fields}, dataset.schema.parts
    own = [part for part in parts if any(field.name in measured for field in part.fields)]
    near = [part for part in parts if part in own or (part.joined and all(each.joined for each in own))]
    return [field.name for part in near for field in part.fields if field.is_array]


def _marks(settings: StatsSettings, sample: Sample, known: Iterable[str]) -> list[str]:
    """Where a file has samples of its own, those are the episodes. A pack of entries keeps the `*` in its names."""
    if settings.horizon == 1 or sample != "file":
        return []
    return [name for name in known if last_word(name) in episode_marks.WORDS and "*" not in name]


def _with_marks(feature: Feature, own: Sequence[tuple[Shape, _Example]], marks: Sequence[str]) -> Feature:
    def fits(name: str, shape: Shape, example: _Example) -> bool:
        mark = example[name].shape if name in example else ()
        return len(mark) == 1 if last_word(name) == episode_marks.ENDS else mark in (shape[:1], (shape[0], 1))

    is_along_first_axis = feature.sequence_axis in (0, -feature.ndim)
    fitting = (name for name in marks if is_along_first_axis and any(fits(name, *pair) for pair in own))
    return replace(feature, episode_marks=tuple(fitting))


def _state(dataset: Dataset, settings: StatsSettings, known: Sequence[str], chosen: Sequence[Feature]) -> str | None:
    return settings.relative_to and _field(dataset, "--relative-to", settings.relative_to, known, chosen)


def _examples(dataset: Dataset, chosen: Selection, splits: Collection[str] | None) -> list[_Example]:
    """The first samples that can be read, of each part with features."""
    examples: list[_Example] = []
    errors: list[BadFileError] = []
    by_uri = partners(dataset, chosen, splits, [])
    for names in chosen.fields_of_each_part():
        own: list[_Example] = []
        for entry in itertools.islice(dataset.files(names, splits), 8 * _EXAMPLES):
            try:
                entries = [entry, *by_uri.get(entry.uri, ())]
                files = [chosen.reader.open(each, storage.at(each.uri).open(each)) for each in entries]
                if chosen.transform and not own:
                    _check_repeatable(chosen, files)
                pieces = itertools.islice(chosen.samples.pieces(files), _EXAMPLES - len(own))
                own += [{name: _header(name, array) for name, array in piece.arrays.items()} for piece in pieces]
            except BadFileError as error:
                errors.append(error)
            if len(own) >= _EXAMPLES:
                break
        examples += own
    if not examples and errors and isinstance(errors[0], samples.TransformError):
        raise UsageError(str(errors[0]))  # A transform that fails on every sample is at fault, not the data.
    if not examples:
        raise_all(errors, "No file could be used.")
    return examples


def _header(name: str, array: Any) -> Header:
    shape = getattr(array, "shape", ())
    if isinstance(array, Cells):
        shape = (array.rows, *next((cell.shape for cell in samples.each_row(array)), shape))
    dtype = dtypes.name_of(getattr(array, "dtype", np.dtype(object)))
    return Header(name, dtype, shape)._replace(counts_rows=getattr(array, "counts_rows", isinstance(array, Cells)))


def _check_repeatable(chosen: Selection, files: Sequence[Any]) -> None:
    def first_values() -> list[bytes]:
        pieces = itertools.islice(chosen.samples.pieces(files), 1)
        arrays = (array for piece in pieces for array in piece.arrays.values() if not isinstance(array, Cells))
        return [array.read(box).tobytes() for array in arrays for box in itertools.islice(array.tiles(BLOCK_BYTES), 1)]

    if first_values() != first_values():
        raise UsageError(
            f"{chosen.transform} gives two results for one sample, but exact quantiles read each sample twice. "
            "Seed its random numbers in each call."
        )


def _of_transform(
    dataset: Dataset, settings: StatsSettings, splits: Collection[str] | None, transform: UserFunction
) -> Selection:
    transform.load()
    schema, sample = dataset.schema, _sample(dataset, settings)
    given = [field.name for part in schema.parts if part.joined for field in part.fields if field.is_array]
    if not given:
        raise UsageError(f"{', '.join(dataset.roots)}: --transform needs samples, but no part of the schema is joined.")
    examples = _examples(dataset, Selection.of(dataset, splits, [], sample, given, transform), splits)
    known = list(dict.fromkeys(name for example in examples for name in example))
    if not known:
        raise UsageError(f"{transform} returned no numeric array.")
    masks = _masks(dataset, settings, known, ())
    is_whole = schema.main in known and set(known) >= {name for name in given if not schema.field(name).optional}
    passed_on = {*given} - {schema.main} if is_whole else set()
    keys = settings.key or [name for name in known if name not in passed_on and name not in masks] or known
    headers = {name: [example[name] for example in examples if name in example] for name in known}
    fields = {name: _result(dataset, settings, name, own, sample) for name, own in headers.items()}
    chosen = []
    for name, key in zip(features.names(keys, settings.name), keys, strict=True):
        matching = [key] if key in known else fnmatch.filter(known, key)
        if not matching:
            raise UsageError(f"--key {key!r} matches nothing that {transform} returns: {listed(known)}.")
        own = [fields[field] for field in matching]
        feature = features.of_fields(dataset, settings, name, key, dict.fromkeys(matching, ""), own, headers)
        chosen.append(replace(feature, view=View(f"{transform.name}@{transform.source_digest[:16]}")))
    state = _state(dataset, settings, known, chosen)
    viewed = _with_views(dataset, settings, chosen, examples, masks, state, "file" if sample == "row" else sample)
    return Selection.of(dataset, splits, viewed, sample, given, transform)


def _result(dataset: Dataset, settings: StatsSettings, name: str, headers: Sequence[Header], sample: Sample) -> Field:
    """A result has the axis of the stored field of its name and rank. Otherwise its shapes must show one."""
    if settings.flatten or settings.axis is not None:
        return Field(name, name, channels=settings.axis, flat=settings.flatten)
    shapes = [header.shape for header in headers]
    axes = axes_of(shapes, counts_rows=sample in ("episode", "utterance"))
    lost = int(sample == "row")
    for field in dataset.schema.fields:
        is_alike = field.shape is not None and len(field.shape) - lost == len(shapes[0])
        is_open = axes.channels is None and not axes.flat and field.name == dataset.schema.main
        if is_alike and (field.name == name or is_open) and (field.flat or field.channels is not None):
            channels = field.channels and field.channels - lost * (field.channels > 0)
            return Field(name, name, channels=channels, flat=field.flat, names=field.names * (field.name == name))
    return Field(name, name, channels=axes.channels, flat=axes.flat)


def _with_views(
    dataset: Dataset,
    settings: StatsSettings,
    chosen: Sequence[Feature],
    examples: Sequence[_Example],
    masks: Sequence[str],
    state: str | None,
    sample: Sample,
) -> list[Feature]:
    """Each option goes to the features that it suits, and must suit one."""
    subject, viewed = ", ".join(dataset.roots), []
    has_chunks = settings.horizon > 1 or state is not None
    action = _action(subject, chosen) if has_chunks else None
    for feature in chosen:
        own = [(example[name].shape, example) for example in examples for name in feature.fields if name in example]
        own = [(shape, example) for shape, example in own if 0 not in shape and len(shape) == feature.ndim]
        if settings.skip_rows or feature is action:
            along = _sequence_axis(feature, [shape for shape, _ in own], sample)
            view = replace(feature.view, skip_rows=0 if along is None else settings.skip_rows)
            feature = replace(feature, sequence_axis=along, view=view)
        viewed.append(_with_mask(subject, feature, own, masks, is_given=settings.mask is not None))
        if action and feature.name == action.name:
            viewed[-1] = _with_chunks(subject, settings, viewed[-1], own, state)
            known = dict.fromkeys(name for example in examples for name in example)
            viewed[-1] = _with_marks(viewed[-1], own, _marks(settings, sample, known))
    shapes = ", ".join(
        f"{name!r} {shown(header.shape)}" for example in examples[:1] for name, header in example.items()
    )
    if settings.mask and masks and not any(feature.view.mask for feature in viewed):
        raise UsageError(f"{subject}: --mask {masks[0]!r} has no value for each row. A sample has {shapes}.")
    if settings.skip_rows and not any(feature.view.skip_rows for feature in viewed):
        raise UsageError(f"{subject}: --skip-rows needs sequences of rows. A sample has {shapes}.")
    return viewed + [twin for feature in viewed if "groot" in settings.export for twin in _for_groot(dataset, feature)]


def _action(subject: str, chosen: Sequence[Feature]) -> Feature:
    for matching in (
        [feature for feature in chosen if feature.name in exports.ACTIONS],
        [feature for feature in chosen if any(last_word(name) in exports.ACTIONS for name in feature.fields)],
        chosen,
    ):
        if len(matching) == 1:
            return matching[0]
    raise UsageError(
        f"{subject}: --horizon and --relative-to apply to the feature called action or actions, or to the only one. "
        f"The features: {listed([feature.name for feature in chosen])}. Give one of them the --name actions."
    )


def _row_axes(feature: Feature) -> list[int]:
    """From the end."""
    channels = None if feature.flatten else feature.axis - feature.ndim * (feature.axis >= 0)
    return [axis for axis in range(-feature.ndim, 0) if axis != channels]


def _sequence_axis(feature: Feature, shapes: Sequence[Shape], sample: Sample) -> int | None:
    """An episode's frames come first. Elsewhere, as in [batch, layers, tokens, width], the last axis of rows is it."""
    axes = [axis for axis in _row_axes(feature) if sample != "row" or axis != -feature.ndim]
    if sample in ("episode", "utterance") and -feature.ndim in axes:
        return 0
    long = [axis for axis in axes if any(shape[axis] > 1 for shape in shapes)]
    return long[-1] if long else None


def _with_mask(
    subject: str, feature: Feature, own: Sequence[tuple[Shape, _Example]], masks: Iterable[str], *, is_given: bool
) -> Feature:
    """A mask may leave out axes, as one of tokens does the layers. One that was not asked for must fit plainly."""
    axes = _row_axes(feature)
    long = [axis for axis in axes if any(shape[axis] > 1 for shape, _ in own)]
    folders = {name.rpartition("/")[0] for name in feature.fields}
    for mask in sorted(masks, key=lambda name: name.rpartition("/")[0] not in folders):
        pairs = [(example[mask].shape, shape) for shape, example in own if mask in example]
        if mask in feature.fields and not is_given:
            continue
        fitting: dict[tuple[int, ...], int] = {}
        for lacking in (some for count in range(len(long) + 1) for some in itertools.combinations(long, count)):
            covered = tuple(axis for axis in axes if axis not in lacking)
            if is_given or (long and (not lacking or (-1 not in axes and long[-1] in covered))):
                fitting[covered] = sum(views.mask_fits(*pair, covered) for pair in pairs)
        best = [covered for covered, count in fitting.items() if count == max(fitting.values()) > len(pairs) // 2]
        if len(best) > 1 and best[0] != tuple(axes):
            raise UsageError(
                f"{subject}: the mask {mask!r} of shape {shown(pairs[0][0])} fits several axes of {feature.name!r}, "
                f"whose shape is {shown(pairs[0][1])}. Give it all the rows' axes in a --transform, or --mask none."
            )
        if best:
            view = replace(feature.view, mask=mask)
            return replace(feature, view=view, mask_axes=None if best[0] == tuple(axes) else best[0])
    return feature


def _with_chunks(
    subject: str, settings: StatsSettings, feature: Feature, own: Sequence[tuple[Shape, _Example]], state: str | None
) -> Feature:
    if feature.sequence_axis is None:
        raise UsageError(f"{subject}: --horizon and --relative-to need episodes, but {feature.name!r} has no frames.")
    if settings.horizon * feature.dims > limits.CHUNK_VALUES:
        what = f"{feature.dims:,} dimensions times a horizon of {settings.horizon:,}"
        raise UsageError(f"{subject}: {what} is over the limit of {limits.CHUNK_VALUES:,}.")
    feature = replace(feature, view=replace(feature.view, horizon=settings.horizon))
    if state is None:
        return feature
    dims = dims_in(settings.relative_dims) if settings.relative_dims else tuple(range(feature.dims))
    if dims[-1] >= feature.dims:
        raise UsageError(f"{subject}: --relative-dims has {dims[-1]}, but {feature.name!r} ends at {feature.dims - 1}.")
    channels = None if feature.flatten else feature.axis
    pairs = [(example[state].shape, shape) for shape, example in own if state in example]
    fitting = [pair for pair in pairs if views.state_fits(*pair, channels, dims)]
    if not any(settings.relative_dims or state_shape == shape for state_shape, shape in fitting):
        shapes = f" Their shapes are {shown(pairs[0][0])} and {shown(pairs[0][1])}." if pairs else ""
        raise UsageError(
            f"{subject}: {state!r} does not match {feature.name!r} frame by frame and dimension by dimension.{shapes} "
            "Give the dimensions that they share as --relative-dims, or line them up in a --transform."
        )
    view = replace(feature.view, relative_to=state, relative_dims=dims)
    return replace(feature, view=view, dtypes=sorted({*feature.dtypes, "float32"}))


def _for_groot(dataset: Dataset, feature: Feature) -> list[Feature]:
    """GR00T wants the stored actions' figures, and those of its groups of joints for each step of the horizon."""
    view = feature.view
    if not view.has_chunks:
        return []
    stored = replace(feature, name=feature.name + exports.STORED, view=View(view.transform, view.mask, view.skip_rows))
    if not view.relative_to or not lerobot_meta.shared_groups(dataset.listing.robots):
        return [stored]
    by_step = replace(feature, name=feature.name + exports.BY_STEP, view=replace(view, by_step=True), names=None)
    return [stored, replace(by_step, dims=feature.dims * view.horizon)]
