"""A feature: the fields that one key stands for, and the axis and width that the schema gives them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tensormill.dataset.dataset import Dataset
from tensormill.dataset.schema import ANY, OTHER, Field, Shape, shown
from tensormill.dataset.signature import Header
from tensormill.distributions import exports
from tensormill.distributions.figures import NAME_WITHOUT_KEY
from tensormill.distributions.view import STORED, View
from tensormill.errors import BadFileError, DataError, UsageError, counted, raise_all
from tensormill.formats.container import listed
from tensormill.steps.statistics.settings import StatsSettings


@dataclass(frozen=True)
class Feature:
    name: str
    key: str | None
    """None for bare tensors that no key chose."""
    fields: dict[str, str]
    """The schema's fields, each with a glob that narrows its entries, or with nothing."""
    axis: int
    flatten: bool
    dims: int
    ndim: int
    """The usual number of axes."""
    ranks: list[int]
    """The numbers of axes that an array may have. Empty allows any."""
    names: list[str] | None
    """Of the dimensions."""
    dtypes: list[str]
    """Those that a few files showed. Another file may have another."""
    is_ragged: bool
    """Whether a few files showed a column whose rows differ in shape."""
    view: View = STORED
    sequence_axis: int | None = None
    """The axis along which the view skips rows and takes chunks, if it does."""
    mask_axes: tuple[int, ...] | None = None
    """The axes along which the view's mask runs, from the end. None stands for all but the feature axis."""
    episode_marks: tuple[str, ...] = ()
    """The fields that divide a file's first axis into episodes."""

    @property
    def stored_dims(self) -> int:
        return self.dims // self.view.horizon if self.view.by_step else self.dims

    def axis_from_the_end(self, uri: str, key: str, shape: Shape) -> int | None:
        """Refuse an array of this shape unless it fits. The result is None if the feature is flattened."""
        rank = len(shape)
        if self.ranks and rank not in self.ranks:
            reason = f"{_its(key)} of shape {shown(shape)} has rank {rank}, but the usual rank is {self.ndim}."
            advice = "--flatten takes any shape." if self.flatten else "An --axis such as -1 counts from the end."
            raise BadFileError(uri, f"{reason} {advice}", "wrong-shape")
        if self.flatten:
            return None
        axis = self.axis if self.axis < 0 else self.axis - rank
        if rank < -axis:
            reason = f"{_its(key)} of shape {shown(shape)} has no axis {self.axis}. Check --axis and --key."
            raise BadFileError(uri, reason, "wrong-shape")
        if shape[axis] != self.stored_dims and shape[axis] != ANY:
            where = f"{key!r}: " if key else ""
            reason = f"{where}its width is {shape[axis]:,}, but the usual one is {self.stored_dims:,}. Check --axis."
            if rank == 1:
                reason += " For signals of varying length, give --flatten."
            raise BadFileError(uri, reason, "wrong-shape")
        return axis


def last_word(name: str) -> str:
    return re.split("[./]", name)[-1]


def _its(key: str) -> str:
    return repr(key) if key else "its tensor"


def no_rows(settings: StatsSettings) -> DataError:
    narrowing = [name for name in ("mask", "skip_rows", "transform", "exclude_from") if getattr(settings, name)]
    after = " and ".join(f"--{name.replace('_', '-')}" for name in narrowing)
    return DataError(f"{', '.join(settings.inputs)}: no file has any rows{after and f' left after {after}'}.")


def choose(dataset: Dataset, settings: StatsSettings) -> list[Feature]:
    """One for each key. Options that do not suit the data are refused here, once, and not for each file."""
    chosen: list[tuple[str | None, dict[str, str]]] = list(zip(dataset.keys, dataset.chosen, strict=True))
    if not chosen:
        policy = _of_a_policy(dataset, settings)
        fields = policy or _main_fields(dataset)
        if settings.name and len(fields) > 1:
            known = listed([field.name for field in fields])
            raise UsageError(f"{', '.join(dataset.roots)}: --name needs a --key to rename. The features: {known}.")
        keys = (field.name if field.key.startswith("*/") else field.key for field in fields)
        chosen = [
            (key or field.name if policy else None if dataset.listing.shards else key or None, {field.name: ""})
            for key, field in zip(keys, fields, strict=True)
        ]
    features = []
    for name, (key, own) in zip(names([key for key, _ in chosen], settings.name), chosen, strict=True):
        fields = [dataset.schema.field(field) for field in own]
        headers = {field.name: _headers(dataset, field) for field in fields}
        features.append(of_fields(dataset, settings, name, key, own, fields, headers))
    return features


def _of_a_policy(dataset: Dataset, settings: StatsSettings) -> list[Field]:
    """The options for robots ask for the actions, and an export for the state too, whichever field is the main one."""
    is_exported = "openpi" in settings.export or exports.need_meta(settings)
    if dataset.schema.layout == "lerobot" or settings.name or (settings.schema and dataset.schema.main):
        return []
    arrays = [field for field in dataset.schema.fields if field.is_array and not field.optional]
    actions = [field for field in arrays if last_word(field.name) in exports.ACTIONS]
    if len(actions) != 1 or not (is_exported or settings.horizon > 1 or settings.relative_to):
        return []
    states = [field for field in arrays if is_exported and last_word(field.name) in exports.STATES]
    # robomimic's `states` are the simulator's, beside the observations that the policy sees.
    is_sure = len(states) == 1 and last_word(settings.relative_to or states[0].name) == last_word(states[0].name)
    if is_exported and not (is_sure and not any("/obs/" in field.name for field in arrays)):
        return []
    return [*states, *actions]


def _main_fields(dataset: Dataset) -> list[Field]:
    """Of a LeRobot dataset, these are all the numeric features that its metadata lists."""
    schema = dataset.schema
    if schema.main is not None:
        return [schema.field(schema.main)]
    required = [field for field in schema.fields if field.is_array and not field.optional]
    if schema.layout == "lerobot" and required:
        return required
    names = [field.name for field in schema.fields if field.is_array]
    together = " To count all the files together, give --pattern '*'." if len(schema.parts) > 1 else ""
    raise UsageError(
        f"{', '.join(dataset.roots)}: no field clearly is the main one. The fields: {listed(names)}. "
        f"Give a --key for each that you want, such as --key {names[0]!r}.{together}"
    )


def names(keys: Sequence[str | None], given: Sequence[str]) -> list[str]:
    if len(given) > len(keys):
        raise UsageError(
            f"There are {counted(len(given), 'name')} for {counted(len(keys), 'feature')}. "
            "The n-th --name renames the n-th --key."
        )
    names = [*given, *(key or NAME_WITHOUT_KEY for key in keys[len(given) :])]
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise UsageError(f"Two features would be called {repeated[0]!r}. Give each its own --key and --name.")
    return names


@dataclass(frozen=True)
class _Size:
    """Of one field."""

    axis: int | None
    """None if the field is flat."""
    dims: int
    ndim: int

    @property
    def from_the_end(self) -> int | None:
        return self.axis - self.ndim if self.axis is not None and self.axis >= 0 else self.axis


def of_fields(
    dataset: Dataset,
    settings: StatsSettings,
    name: str,
    key: str | None,
    chosen: dict[str, str],
    fields: Sequence[Field],
    seen_of_each: Mapping[str, Sequence[Header]],
) -> Feature:
    """The fields are the schema's, or describe what a transform returns."""
    subject = ", ".join(dataset.roots) + (f", key {key!r}" if key else "")
    if not fields[0].is_array:
        raise UsageError(f"{subject}: {fields[0].name!r} is no numeric array. Check --key.")
    if all(field.optional for field in fields) and not settings.schema and settings.on_bad == "fail":
        raise UsageError(
            f"{subject}: most files have no key {key!r}. Check --key, which may be a glob such as 'latents_*', "
            "or give --on-bad skip to read only the files that have it."
        )
    headers = {field.name: seen_of_each[field.name] for field in fields}
    if not all(headers.values()):
        raise_all(dataset.description.unreadable)
        raise DataError(f"{subject}: none of the files that were opened holds it as a numeric array.")
    sizes = [_size(dataset, settings, field, headers[field.name], subject) for field in fields]
    first = sizes[0]
    for field, size in zip(fields, sizes, strict=True):
        if size.dims != first.dims or (size.from_the_end != first.from_the_end):
            shapes = [f"{own.name!r} of shape {shown(headers[own.name][0].shape)}" for own in (fields[0], field)]
            raise UsageError(
                f"{subject}: it matches {shapes[0]} and {shapes[1]}. "
                "All that one key matches is one feature: give a --key for each."
            )
    if settings.gaussian and first.dims % 2:
        raise UsageError(
            f"{subject}: --gaussian needs the axis that holds the means and then the spreads, "
            f"but this one has the odd length {first.dims:,}. Check --axis."
        )
    ranks = sorted({size.ndim for size in sizes})
    axis = first.axis if len(ranks) == 1 else first.from_the_end
    takes_any_rank = all(field.shape is None for field in fields) and (axis is None or axis < 0)
    seen = [header for own in headers.values() for header in own]
    has_same_names = len({field.names for field in fields}) == 1 and len(fields[0].names) == first.dims
    return Feature(
        name=name,
        key=key,
        fields=chosen,
        axis=-1 if axis is None else axis,
        flatten=axis is None,
        dims=first.dims,
        ndim=first.ndim,
        ranks=[] if takes_any_rank else ranks,
        names=list(fields[0].names) if has_same_names else None,
        dtypes=sorted({header.dtype for header in seen} - {OTHER}),
        is_ragged=any(header.counts_rows and ANY in header.shape for header in seen),
    )


def _headers(dataset: Dataset, field: Field) -> list[Header]:
    """What a few files showed of the field, without the empty ones. If none showed it, the schema's word is taken."""
    arrays = [header for header in dataset.description.headers.get(field.name, ()) if header.dtype != OTHER]
    if not arrays and field.shape is not None:
        return [Header(field.key, next(iter(field.dtypes), OTHER), field.shape)]
    return [header for header in arrays if 0 not in header.shape] or arrays


def _size(dataset: Dataset, settings: StatsSettings, field: Field, headers: Sequence[Header], subject: str) -> _Size:
    shapes = [header.shape for header in headers]
    ndim = _commonest(list(map(len, shapes))) if field.shape is None else len(field.shape)
    example = next((shape for shape in shapes if len(shape) == ndim), field.shape or ())
    if field.flat:
        return _Size(None, 1, ndim)
    axis = field.channels
    if axis is None:
        raise UsageError(
            f"{subject}: the shape {shown(example)} does not show which axis holds the channels. "
            "Give --axis, such as 0 for [C, H, W], 1 for [N, C, H, W] or -1 for [T, D], or else --flatten."
        )
    inferred = None if settings.transform else dataset.description.schema.field(field.name).channels
    is_other_axis = inferred is not None and ndim > 0 and (inferred - axis) % ndim != 0
    advice = f"Give --axis {inferred}." if is_other_axis else "Check --axis, or give --flatten for one dimension."
    if not -ndim <= axis < ndim:
        raise UsageError(f"{subject}: a tensor of shape {shown(example)} has no axis {axis}. {advice}")
    if ndim > 1 and axis % ndim == 0 and all(header.counts_rows for header in headers):
        raise UsageError(f"{subject}: axis {axis} counts the rows of a table. {advice}")
    if field.shape is not None and field.shape[axis] > 0:
        return _Size(axis, field.shape[axis], ndim)
    widths = [shape[axis] for shape in shapes if len(shape) == ndim] or [ANY]
    dims, lengths = _commonest(widths), len(set(widths))
    # A few files of one other width are bad data, unless the schema holds another axis fixed.
    is_scattered = lengths > 2 and (is_other_axis or inferred is None)
    if dims == ANY or is_scattered or (lengths > 1 and is_other_axis and settings.on_bad == "fail"):
        different = " and ".join(map(shown, list({shape[axis:][:1]: shape for shape in shapes}.values())[:2]))
        raise UsageError(f"{subject}: axis {axis} varies, as in {different}. {advice}")
    if dims == 0:
        raise no_rows(settings)
    return _Size(axis, dims, ndim)


def _commonest(numbers: Sequence[int]) -> int:
    return Counter(numbers).most_common(1)[0][0]
