"""One dataset's schema, and what its opened files showed, as `tensormill inspect --json` has them."""

from collections import Counter
from collections.abc import Iterable, Sequence

from tensormill.dataset import schema_file, signature
from tensormill.dataset.dataset import Dataset
from tensormill.dataset.describe.packing import why_not_pack
from tensormill.dataset.reader import Reader
from tensormill.dataset.schema import ANY, OTHER, Field, Part, Schema
from tensormill.dataset.signature import Header
from tensormill.errors import BadFileError
from tensormill.formats.documents import Json
from tensormill.inspection import commands


class _Files:
    """What is known of one part's files."""

    def __init__(self) -> None:
        self.count = 0.0
        self.opened: list[str] = []
        self.holding: Counter[str] = Counter()
        """How many of the opened files have each field."""


def of(dataset: Dataset, *, listed_all: bool) -> Json:
    """Of a listing that was cut short, no file is said to be missing."""
    schema, description, omitted = dataset.schema, dataset.description, dataset.listing.omitted
    errors = [error for error in omitted.blocked if listed_all or error.code != "missing-file"]
    errors += [*description.unreadable, *dataset.unplaced]
    members = list(dataset.members())
    files = _files_of_parts(dataset, Counter(place.parts for _, place in members), errors)
    if listed_all and sum(part.joined for part in schema.parts) > 1:
        for _ in dataset.items(None, None, errors):  # This finds the files without a partner.
            pass
    doubts = [doubt.question for doubt in description.doubts] + _open_axes(dataset)
    notes = [*description.notes, *omitted.exclusions(), *omitted.idle_exclusions()]
    if schema.layout == "files" and not doubts and (reason := why_not_pack(dataset)):
        notes.append(f"No pack is suggested. {reason}")
    has_classes = schema.labels.source == "folders"
    return {
        "uri": dataset.roots[0],
        "layout": schema.layout if schema.layout != "files" else "classes" if has_classes else "tensors",
        "schema": schema_file.to_json(schema),
        "splits": sorted(filter(None, dataset.splits), key=lambda name: name != "train"),
        "classes": dataset.classes if listed_all else sorted({place.class_name for _, place in members} - {""}),
        "files": len(dataset.listing.files),
        "bytes": sum(entry.size for entry in dataset.listing.files),
        "opened": len(description.signatures) + len(description.unreadable),
        "kinds": [_part(dataset, part, own, doubts) for part, own in zip(schema.parts, files, strict=True)],
        "ignored": dataset.ignored,
        "too_slow_to_open": [],
        "notes": notes,
        "doubts": doubts,
        "problems": problems(errors),
    }


def problems(errors: Iterable[BadFileError]) -> list[Json]:
    distinct = dict.fromkeys((error.file, error.reason) for error in errors)
    return [{"file": file, "reason": reason} for file, reason in distinct]


def _files_of_parts(dataset: Dataset, counts: Counter[tuple[int, ...]], errors: list[BadFileError]) -> list[_Files]:
    """Adds the opened files that do not fit to `errors`. Parts that only content tells apart get estimated counts."""
    reader = Reader(dataset.schema, dataset.roots)
    files = [_Files() for _ in dataset.schema.parts]
    for uri, headers in dataset.description.signatures.items():
        place = reader.place(uri)
        if place and place.parts:
            position = reader.part_of(uri, headers)
            finder, own = reader.finders[position], files[position]
            own.opened.append(uri)
            own.holding.update({match.field.name for match in finder.match(tuple(h.name for h in headers)).matches})
            errors += [BadFileError(uri, fault.reason, fault.code) for fault in signature.faults(finder, headers)[:1]]
    for positions, count in counts.items():
        weights = [len(files[position].opened) or 1 for position in positions]
        for position, weight in zip(positions, weights, strict=True):
            files[position].count += count * weight / sum(weights)
    return files


def _open_axes(dataset: Dataset) -> list[str]:
    """The question that `stats` would ask."""
    fields = commands.measured_fields(dataset) if dataset.keys or dataset.schema.main else []
    return [
        f"The shapes do not show which axis of {field.name!r} holds its channels. Give --axis, such as --axis 0 for "
        "the first, or --axis -1 for the last."
        for field in fields
        if not commands.has_axis(field)
    ]


def _part(dataset: Dataset, part: Part, files: _Files, doubts: Sequence[str]) -> Json:
    seen = dataset.description.headers
    return {
        "name": part.name,
        "role": _role(dataset.schema, part),
        "files": round(files.count),
        "opened": len(files.opened),
        "example": next(iter(files.opened), None),
        "fields": [_field(own, seen.get(own.name, ()), files.holding[own.name]) for own in part.fields if own.is_array],
        "not_read": [{"name": own.key, "holds": "no numeric array"} for own in part.fields if not own.is_array],
        "doubt": doubts[0] if doubts else None,
    }


def _role(schema: Schema, part: Part) -> str:
    if not part.fields:
        return "summary"
    is_label = schema.labels.source == "field" and all(field.name == schema.labels.where for field in part.fields)
    return "labels" if is_label else "data"


def _field(field: Field, seen: Sequence[Header], files: int) -> Json:
    """The lengths are those of the opened arrays that fit the field, or else the schema's."""
    fitting = [header for header in seen if header.dtype != OTHER and not signature.misfit(field, header)]
    shapes = [header.shape for header in fitting if len(header.shape) == len(fitting[0].shape)]
    axes = list(zip(*(shapes or [field.shape or ()]), strict=True))
    has_shape = bool(shapes) or field.shape is not None
    dtypes = sorted({header.dtype for header in fitting}) or field.dtypes
    return {
        "name": field.key,
        "field": field.name,
        "dtype": " or ".join(dtypes) or ("bytes" if field.raw else "any"),
        "shape": [own[0] if len({*own}) == 1 and ANY not in own else None for own in axes] if has_shape else None,
        "shortest": [None if ANY in lengths else min(lengths) for lengths in axes],
        "longest": [None if ANY in lengths else max(lengths) for lengths in axes],
        "channels": "none" if field.flat else field.channels,
        "files": files,
        "names": list(field.names) or None,
    }
