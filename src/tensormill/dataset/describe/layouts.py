"""Formats whose marker files say what a folder means, so that little is left to guess."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tensormill import storage
from tensormill.dataset import edits, listing, templates, written
from tensormill.dataset.describe.description import Description
from tensormill.dataset.describe.fields import main_field
from tensormill.dataset.describe.shapes import axes_of
from tensormill.dataset.layouts import coil, fairseq, index, packed
from tensormill.dataset.layouts.lerobot import INFO, Feature, Robot
from tensormill.dataset.listing import Top
from tensormill.dataset.schema import ANY, OTHER, Field, Layout, Part, Sample, Schema
from tensormill.dataset.signature import Header
from tensormill.errors import DataError
from tensormill.storage import Entry

_FOLDERS_LOOKED_AT = 20
_SAMPLES_LOOKED_AT = 32


def layout_of(root: str, pattern: str | None = None) -> Layout:
    """From a look at a few folders. LeRobot's shows in the listing. With a pattern, a pack is only files."""
    if storage.at(root).stat(root):
        return "files"
    storage.require_folder(root)
    top = Top(root)
    packs = [manifest for manifest in top.written.manifests if packed.is_pack(manifest)]
    if packs and pattern is None and not written.holds_its_source(packs[0]):
        return "packed"
    if index.is_index(top) and not coil.holds_splits(root):
        return "index"
    if fairseq.Folder(root, top.files).holds_a_split():
        return "fairseq"
    return "coil" if any(map(_is_coil_split, _near(top))) else "files"


def marked_folders(entries: Sequence[Entry]) -> set[str]:
    """The folders of a listing that a format's own files mark as datasets."""
    robots = {entry.uri.removesuffix(f"/{INFO}") for entry in entries if entry.uri.endswith(f"/{INFO}")}
    speech = {storage.parent(entry.uri) for entry in entries if entry.uri.endswith((".lengths", ".len"))}
    splits = {storage.parent(entry.uri) for entry in entries if entry.uri.endswith("/tok_reps.npy")}
    encodings = {storage.parent(uri) if coil.SPLIT_NAME.fullmatch(storage.basename(uri)) else uri for uri in splits}
    return robots | encodings | {folder for folder in speech if fairseq.Folder(folder).holds_a_split()}


def _near(top: Top) -> Iterator[str]:
    """Where a COIL split or query folder would be."""
    yield top.root
    for name in top.folders[:_FOLDERS_LOOKED_AT]:
        folder = f"{top.root}/{name}"
        yield folder
        splits = [split for split in listing.glance(folder)[1] if coil.SPLIT_NAME.fullmatch(split)]
        yield from (f"{folder}/{split}" for split in splits[:2])


def _is_coil_split(folder: str) -> bool:
    """Other programs write an offsets.pkl too, beside tensor files of other names."""
    if not coil.is_split(folder):
        return False
    others = {storage.basename(entry.uri) for entry in Top(folder).sift()[0]} - {"offsets.pkl"}
    return not others or not others.isdisjoint(coil.FILES)


def disowned(files: Sequence[Entry], fairseq_roots: Sequence[str]) -> set[str]:
    """The URIs of the files that a format's own markers leave out of its data."""
    features = {entry.uri for root in fairseq_roots for entry in fairseq.Folder(root).feature_files()}
    uris = {entry.uri for entry in files if entry.uri not in features} if fairseq_roots else set()
    tables: dict[str, list[str]] = {}
    for entry in files:
        if entry.uri.endswith(".arrow"):
            tables.setdefault(storage.parent(entry.uri), []).append(entry.uri)
    for folder, beside in tables.items():
        saved = _saved_to_disk(folder)
        if missing := sorted(saved.difference(beside)):
            raise DataError(f"{missing[0]}: state.json lists this file, but it is not there. Was it copied whole?")
        uris.update(uri for uri in beside if saved and uri not in saved)
    return uris


def _saved_to_disk(folder: str) -> set[str]:
    """The files of a Hugging Face dataset. A later `map` leaves its results beside them."""
    try:
        state = json.loads(storage.at(folder).read(f"{folder}/state.json") or b"{}")
        return {f"{folder}/{item['filename']}" for item in state["_data_files"]}
    except (ValueError, KeyError, TypeError):
        return set()


def of_packs(folder: str) -> Description:
    """Of a pack, or of a folder with one for each split. A pack's shapes are those of one sample."""
    packs = packed.packs_in(folder)
    fields, headers = [], {}
    recorded = {name: axis for pack in packs.values() for name, axis in pack.channels.items()}
    for name, stored in packed.joined_fields([pack.fields for pack in packs.values()]).items():
        if stored.is_text:
            fields.append(Field(name, name, (OTHER,), optional=True))
            headers[name] = [Header(name, OTHER, ())]
            continue
        shapes = [shape for pack in packs.values() for shape in _some_shapes(pack, name)] or [stored.shape]
        axes, rank = axes_of(shapes), len(stored.shape)
        if (axis := recorded.get(name, 0)) is None:
            axes = axes._replace(channels=None, flat=True)
        elif axis in range(-rank, 0):
            axes = axes._replace(channels=-1 if axis == -1 else rank + axis, flat=False)
        fields.append(Field(name, name, (stored.dtype,), stored.shape, axes.channels, axes.flat, stored.optional))
        headers[name] = [Header(name, stored.dtype, shape) for shape in shapes]
    files = tuple(dict.fromkeys("{split}/{id}.npy" if split else "{id}.npy" for split in packs))
    main, splits = main_field(fields, headers), tuple(filter(None, packs))
    schema = Schema((Part("pack", files, tuple(fields)),), "packed", main=main, splits=splits)
    return Description(schema, headers, {"pack": f"{next(iter(packs))}/{packed.shard_name(0)}".lstrip("/")})


def _some_shapes(pack: packed.Pack, field: str) -> list[tuple[int, ...]]:
    if field not in pack.fields:
        return []
    shapes = pack.shapes_of(np.arange(0, len(pack), max(1, len(pack) // _SAMPLES_LOOKED_AT)))
    if field in pack.presence:
        shapes = shapes[shapes[:, pack.presence[field]] > 0]
    return list(map(tuple, shapes[:, pack.axes[field]].tolist()))


def of_coil() -> Schema:
    """Every split and query folder has the same four arrays, and an index of the tokens."""
    parts = [Part("offsets", ("**/offsets.pkl",), (), joined=False)]
    for name in ("cls_reps", "cls_pids", "tok_reps", "tok_pids"):
        has_vectors = name.endswith("reps")
        field = Field(name, "", shape=(ANY, ANY), channels=-1) if has_vectors else Field(name, "", flat=True)
        parts.append(Part(name, (f"**/{name}.npy",), (field,), joined=False))
    return Schema(tuple(parts), "coil")


def as_fairseq(schema: Schema, splits: Sequence[str]) -> Schema:
    """Frames are rows, whatever the lengths of the splits suggest."""
    part = replace(schema.parts[0], files=("{split}.npy", "{split}_{id}.npy"), joined=True)
    main = part.fields[0].name if part.fields else None
    return replace(schema, parts=(part,), sample="utterance", main=main, splits=tuple(sorted(set(splits))), ignore=())


def as_lerobot(description: Description, robots: Sequence[Robot]) -> Schema:
    """Its tables are one part. The features that every info.json lists are required, and other columns are not."""
    schema, features = description.schema, _shared_features(robots)
    seen = {field.key: field for field in schema.fields}
    fields = [_as_field(key, feature, seen.get(key)) for key, feature in features.items()]
    fields += [
        replace(field, optional=bool(features) or field.optional) for key, field in seen.items() if key not in features
    ]
    for field in fields:
        description.headers.setdefault(field.name, [])
    files = dict.fromkeys([*(template for part in schema.parts for template in part.files), *schema.ignore])
    description.examples = dict(zip(["tables"], description.examples.values(), strict=False))
    sample: Sample = "row" if schema.sample == "row" else "episode"
    part = Part("tables", tuple(files) or ("{id}.parquet",), tuple(fields))
    return replace(schema, parts=(part,), layout="lerobot", sample=sample, main=None, ignore=())


def _shared_features(robots: Sequence[Robot]) -> dict[str, Feature]:
    """Datasets that are read together must name their dimensions alike."""
    named: dict[str, tuple[str, Feature]] = {}
    for robot in robots:
        for key, feature in robot.features.items():
            root, first = named.setdefault(key, (robot.root, feature)) if feature.names else (robot.root, feature)
            if first.names != feature.names:
                raise DataError(
                    f"{robot.root}: the dimensions of {key!r} are {feature.names}, but those in {root} are "
                    f"{first.names}. Bring them into one order, or use each dataset by itself."
                )
    shared = [key for key in robots[0].features if all(key in robot.features for robot in robots)]
    return {key: named[key][1] if key in named else robots[0].features[key] for key in shared}


def _as_field(key: str, feature: Feature, seen: Field | None) -> Field:
    """The dtype is that of the tables, since LeRobot casts on loading and writers often declare another."""
    field = replace(seen, optional=False) if seen and seen.is_array else Field(key, key, (feature.dtype,))
    if feature.shape in ((), (1,)):
        is_listed = len(field.shape or ()) == 2  # Some writers put each value in a list of its own.
        field = replace(field, shape=(ANY, 1) if is_listed else (ANY,), channels=None, flat=True)
    elif feature.shape is not None:
        channels = -1 if len(feature.shape) == 1 else field.channels
        field = replace(field, shape=(ANY, *feature.shape), channels=channels, flat=False)
    width = 1 if field.flat or field.shape is None or field.channels is None else field.shape[field.channels]
    return replace(field, names=tuple(feature.names)) if feature.names and len(feature.names) == width else field


def ignoring(schema: Schema, paths: Sequence[str]) -> Schema:
    return replace(schema, ignore=(*schema.ignore, *map(templates.escape, paths)))


def completed(schema: Schema, seen: dict[str, list[Header]]) -> Schema:
    """A user's schema, with the channel axes and the main field that it leaves open."""

    def with_channels(field: Field) -> Field:
        arrays = [header for header in seen[field.name] if header.dtype != OTHER]
        if field.channels is not None or field.flat or not arrays:
            return field
        counts_rows = schema.sample in ("row", "episode", "utterance") or arrays[0].counts_rows
        axes = axes_of([header.shape for header in arrays], counts_rows=counts_rows)
        return replace(field, channels=axes.channels, flat=axes.flat)

    schema = edits.with_fields(schema, seen, with_channels)
    if schema.main is not None or schema.layout == "lerobot":
        return schema
    return replace(schema, main=main_field((field for field in schema.fields if field.name in seen), seen))
