"""Which of the schema's fields are packed, what they are called in the pack, and what their arrays must be like."""

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import numpy as np

from tensormill.dataset import classes
from tensormill.dataset.dataset import Dataset
from tensormill.dataset.layouts import packed
from tensormill.dataset.layouts.packed import PackedField
from tensormill.dataset.reader import Opened, Sample
from tensormill.dataset.schema import ANY, Field, Part, Schema, Shape
from tensormill.errors import BadFileError, DataError, UsageError
from tensormill.formats import dtypes
from tensormill.formats.container import BARE, Cells, TensorFile, Texts, listed
from tensormill.formats.lazy import LazyArray
from tensormill.formats.tensor import Tensor

Packable = LazyArray | Cells


class Choice(NamedTuple):
    chosen: dict[str, str]
    """The fields as `Dataset.reader` takes them."""
    required: list[str]
    """Those that every sample must have. The others are extras."""
    is_picked: bool
    """Whether they were picked from among others."""


class Other(NamedTuple):
    """An entry that is no array of numbers."""

    file: TensorFile
    key: str
    value: object

    def single(self, *, as_float: bool) -> str | int | float | None:
        """None unless it is one text or one number."""
        value = self.value
        if isinstance(value, int):
            return None if abs(value) >= 1 << 63 else float(value) if as_float else value
        if isinstance(value, str | float):
            return value
        texts = None if self.file.is_table else self.texts()
        return next(iter(texts.read(0, 1))) if texts and texts.rows == 1 else None

    def texts(self) -> Texts | None:
        try:
            return self.file.text_column(self.key)
        except BadFileError as error:
            if error.code == "bad-crc":
                raise
            return None  # Bytes, such as a picture's, are often saved in the types that are meant for text.


def is_array(value: object) -> bool:
    return isinstance(value, Cells) or (isinstance(value, LazyArray) and dtypes.is_numeric(value.dtype))


def extra_column(value: Packable | Other, rows: int) -> Packable | Texts | None:
    """None unless it has an array or a text for each of so many rows."""
    if isinstance(value, LazyArray):
        return value if value.shape[:1] == (rows,) else None
    column = value.texts() if isinstance(value, Other) else value
    return column if column and column.rows == rows else None


def choose(dataset: Dataset) -> Choice:
    schema = dataset.schema
    label = schema.labels.where if schema.labels.source == "field" else None
    if dataset.keys:
        chosen = {name: glob for key in dataset.keys for name, glob in _chosen_by(dataset, key).items()}
        chosen = {name: glob for name, glob in chosen.items() if name != label or name in dataset.keys}
        is_picked = dataset.keys != ("*",)
    else:
        fields = [field for field in _usual_fields(dataset) if field.name != label]
        only = _one_of_a_class(dataset, [field for field in fields if _is_required(schema, field.name)])
        chosen, is_picked = {field.name: "" for field in only or fields}, bool(only)
    required = [name for name in chosen if _is_required(schema, name)]
    if not required and schema.layout != "packed":  # Something must say what a sample is.
        required = [name for name in chosen if schema.field(name).is_array or dataset.keys]
    if not chosen or not (required or schema.layout == "packed"):
        held = listed([field.name for field in schema.fields])
        raise DataError(f"{dataset.roots[0]}: its files hold no array to pack. Their fields: {held}.")
    parts = _parts_with(schema, [*chosen, label])
    if len(parts) > 1 and not all(part.joined for part in parts):
        examples = listed([dataset.description.examples.get(part.name, part.name) for part in parts])
        raise DataError(
            f"{dataset.roots[0]}: the fields lie in files whose names do not pair up, such as {examples}. "
            "Pack each kind of file on its own."
        )
    ragged = [name for name in required if schema.field(name).raw or any(ANY in own for own in _shapes(dataset, name))]
    if ragged and schema.sample != "row":
        raise UsageError(
            f"{dataset.roots[0]}: each row of {listed(ragged)} is an array of its own. If each row is a sample, give "
            "--batched. Otherwise choose other fields with --key."
        )
    return Choice(chosen, required, is_picked)


def _chosen_by(dataset: Dataset, key: str) -> dict[str, str]:
    """Here a glob matches text and numbers too, and not only arrays."""
    others = [field.name for field in dataset.schema.fields if not field.is_array and fnmatchcase(field.name, key)]
    chosen = dataset.chosen[dataset.keys.index(key)]
    parts = _parts_with(dataset.schema, chosen)
    return chosen | {name: "" for name in others if _parts_with(dataset.schema, [name])[0] in parts}


def _is_required(schema: Schema, name: str) -> bool:
    field = schema.field(name)
    return field.is_array and not field.optional and not _parts_with(schema, [name])[0].optional


def place_of_rare(key: str, part: Part) -> tuple[str, str | None]:
    """For an entry that the schema lacks, the id of its sample and its field's name. None if it is of no sample."""
    before, group, _ = part.fields[0].key.rpartition("*/")
    if not group:
        return "", None if "*" in part.fields[0].key.split("/") else key
    if found := re.fullmatch("([^/]*)".join(map(re.escape, f"{before}*/".split("*"))) + "(.+)", key, re.DOTALL):
        *ids, rest = found.groups()
        return "/".join(ids), rest if before.endswith("/") or not before else f"{before}*/{rest}"
    return "", None


def _usual_fields(dataset: Dataset) -> list[Field]:
    """Those of the main field's part, and of the parts that are joined to it."""
    schema = dataset.schema
    parts = [part for part in schema.parts if any(field.is_array for field in part.fields)]
    main = next(iter(_parts_with(schema, [schema.main])), None) or min(parts, key=lambda part: not part.joined)
    parts = [main, *(part for part in parts if main.joined and part.joined and part is not main)]
    describing = {key for field in schema.fields if field.raw for key in (field.raw.shape, field.raw.dtype)}
    fields = [field for part in parts for field in part.fields if field.key not in describing]
    if schema.layout == "lerobot":  # Its info.json says what an episode has.
        fields = [field for field in fields if not field.optional]
    if any("*" in field.key.split("/") for field in fields):  # What lies beside the ids belongs to no sample.
        fields = [field for field in fields if "*" in field.key or field not in main.fields]
    if schema.sample != "row":
        return fields
    rows = {field.name: {shape[:1] for shape in _shapes(dataset, field.name) if shape} for field in fields}
    chief = rows.get(schema.main or "") or next(filter(None, rows.values()), set())
    return [
        field
        for field in fields
        if field.raw or not field.is_array or not chief or not chief.isdisjoint(rows[field.name])
    ]


def _one_of_a_class(dataset: Dataset, fields: Sequence[Field]) -> list[Field]:
    """Class folders give `vae_output`, or else the only array, unless an option has said what the folders are."""
    schema, options = dataset.schema, dataset.options
    if schema.labels.source == "none":
        return []
    latents = [field for field in fields if field.key == classes.KEY]
    has_classes = any("{class}" in template for part in schema.parts for template in part.files)
    if latents or not has_classes or schema.sample == "row":
        return latents
    if options.labels or options.layout != "auto":
        return list(fields) if len(fields) == 1 else []
    arrays = [field for field in fields if field.shape != ()]
    if len(arrays) > 1 and not options.schema:
        raise UsageError(
            f"{dataset.roots[0]}: the files in its class folders hold several arrays: "
            f"{listed([field.name for field in arrays])}. Choose one with --key, or all with --key '*'."
        )
    return arrays if len(arrays) == 1 else []


def _parts_with(schema: Schema, names: Collection[str | None]) -> list[Part]:
    return [part for part in schema.parts if any(field.name in names for field in part.fields)]


def _shapes(dataset: Dataset, name: str) -> list[Shape]:
    return [header.shape for header in dataset.description.headers.get(name, ())]


def columns(dataset: Dataset, choice: Choice) -> dict[str, str]:
    """Each required field's name in the pack. A lone bare tensor is called `data`, or by the key that was given."""
    schema, names = dataset.schema, {name: name for name in choice.required}
    if len(names) == 1 and schema.field(only := choice.required[0]).key == BARE and not dataset.options.schema:
        keys = (key for key in dataset.keys if not set(key) & set("*?[") and (key == only or key not in choice.chosen))
        names[only] = next(keys, only if packed.UNNAMED in choice.chosen else packed.UNNAMED)
    if schema.labels.source != "none" and len(choice.chosen) > 1 and packed.TARGET in choice.chosen:
        advice = f"Give --labels {packed.TARGET}, --labels none, or leave it out with --key."
        raise UsageError(f"{dataset.roots[0]}: the field {packed.TARGET!r} has the name that labels get. {advice}")
    return names


def channels(schema: Schema, names: dict[str, str]) -> dict[str, int | None]:
    """The axes that the schema knows, counted from the end, by the fields' names in the pack."""
    axes: dict[str, int | None] = {}
    for name, packed_name in names.items():
        field = schema.field(name)
        if field.flat or (field.channels or 0) < 0:
            axes[packed_name] = None if field.flat else field.channels
        elif field.channels is not None and field.shape:
            axes[packed_name] = field.channels - len(field.shape)
    return axes


def arrays_of(sample: Sample, files: Sequence[Opened], names: Sequence[str]) -> list[Packable]:
    """A lone Python number counts too, since it was asked for."""
    arrays: list[Packable] = []
    for name in names:
        value: Any = sample.arrays.get(name)
        if isinstance(value, LazyArray) and dtypes.is_numeric(value.dtype):
            arrays.append(value)
            continue
        if value is None:
            reason = f"it has no key {name!r}. Choose other fields with --key, or leave it out with --exclude."
            raise BadFileError(files[0].entry.uri, reason, "missing-key")
        if isinstance(value, float) or (isinstance(value, int) and abs(value) < 1 << 63):
            value = Tensor.of(files[0].entry.uri, np.array(value))
        elif not isinstance(value, Cells):
            holders = ((opened, own) for opened in files for own in opened.arrays if own.array is value)
            opened, stored = next(holders)
            value = opened.file.tensor(stored.key)  # This says what it holds instead.
        arrays.append(value)
    return arrays


def as_packed(array: Packable, *, by_rows: bool) -> PackedField:
    is_stack = by_rows and isinstance(array, LazyArray)
    return PackedField(dtypes.name_of(array.dtype), array.shape[1:] if is_stack else array.shape)


def row_count(arrays: Sequence[Packable], names: Sequence[str]) -> int:
    """The samples in arrays whose first axis counts them."""
    counts = [(array.rows,) if isinstance(array, Cells) else array.shape[:1] for array in arrays]
    for name, array, count in zip(names, arrays, counts, strict=True):
        if not count or count != counts[0]:
            reason = f"{name!r} has {count[0]:,} rows, but {names[0]!r} has {counts[0][0]:,}" if count else None
            reason = f"{reason or f'{name!r} is a single number'}. With --batched, each first axis counts samples."
            raise BadFileError(array.uri, reason, "wrong-shape")
    return counts[0][0]
