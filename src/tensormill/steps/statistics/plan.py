"""Lists the input, finds its width, and cuts it into units."""

from collections.abc import Iterator, Sequence

from tensormill import storage
from tensormill.datasets.listing import Listing, not_read
from tensormill.datasets.survey import commonest, survey
from tensormill.engine.draft import Draft
from tensormill.engine.place import Place
from tensormill.engine.units import Unit, runs
from tensormill.errors import BadFileError, DataError, UsageError
from tensormill.files import limits, opening
from tensormill.files.container import TensorFile
from tensormill.files.documents import Json
from tensormill.steps.statistics import exports, reading
from tensormill.steps.statistics.settings import StatsSettings
from tensormill.storage import Entry

_BYTES_FOR_EACH_DIMENSION = 2 << 20
"""A unit's result grows with the width, so narrow data can afford small units, which keep more workers busy."""


def draft(settings: StatsSettings) -> list[Draft]:
    listing = Listing(settings.inputs, settings.pattern, settings.out)
    entries = list(listing)
    facts = _usual_shape(entries, settings)
    facts["not_read"] = not_read(listing.strays)
    if facts["dims"] > limits.WIDTH:
        raise limits.exceeded(facts["example"], f"it has {facts['dims']:,} dimensions", limits.WIDTH)
    if facts["dims"] * settings.bins > limits.HISTOGRAM_CELLS:
        raise UsageError(
            f"{facts['dims']:,} dimensions times {settings.bins:,} bins is over the limit of "
            f"{limits.HISTOGRAM_CELLS:,} histogram cells. Lower --bins."
        )
    if facts["dims"] * len(settings.quantiles) > limits.QUANTILE_CELLS:
        raise UsageError(
            f"{facts['dims']:,} dimensions times {len(settings.quantiles):,} quantiles is over the limit of "
            f"{limits.QUANTILE_CELLS:,}. Ask for fewer --quantiles."
        )
    outputs = ["stats.json", "histogram.npy", *exports.file_names(settings, facts["key"])]
    outputs += [] if settings.no_report else ["report.html"]
    return [Draft(Place(settings.out), _units(entries, settings, facts["dims"]), outputs, facts)]


def _usual_shape(entries: Sequence[Entry], settings: StatsSettings) -> Json:
    def describe(file: TensorFile) -> tuple[int, int, str | None] | None:
        key = None if file.keys is None else settings.key or file.only_key()
        tensor = file.tensor(key)
        if not tensor.nbytes:
            return None
        return tensor.shape[reading.feature_axis(tensor, settings.axis)], len(tensor.shape), key

    found = survey(entries, describe, strict=settings.on_bad == "fail")
    if not found:
        raise DataError(f"{', '.join(settings.inputs)}: no file has any rows.")
    dims = commonest(width for width, _, _ in found.values())
    uris, ndims, keys = zip(*((uri, *rest) for uri, (width, *rest) in found.items() if width == dims), strict=True)
    return {
        "dims": dims,
        "ndim": commonest(ndims),
        "example": uris[0],
        "key": settings.key or commonest(keys),
    }


def _units(entries: Sequence[Entry], settings: StatsSettings, dims: int) -> Iterator[Unit]:
    size = min(settings.unit_size, max(dims, 32) * _BYTES_FOR_EACH_DIMENSION)
    # Units of equal size, so that two workers do not get a full one and a sliver.
    total, largest = sum(entry.size for entry in entries), max(entry.size for entry in entries)
    even = total // -(-max(total, 1) // size) + largest
    for run in runs(entries, min(even, size)):
        spans = _spans(run[0], settings, size) if run[0].size > size else []
        if len(spans) > 1:
            yield from (Unit(run, {"span": span}) for span in spans)
        else:
            yield Unit(run)


def _spans(entry: Entry, settings: StatsSettings, size: int) -> list[list[int]]:
    """A large file's tiles, in ranges of about a unit."""
    try:
        file = opening.open_file(storage.at(entry.uri).open(entry))
        tensor = file.tensor(settings.key)
        count = sum(1 for _ in reading.tiles(tensor, settings)) if file.splittable and tensor.nbytes else 0
    except BadFileError:
        return []  # The worker reports it, with the other bad files.
    step = max(1, count // max(1, -(-tensor.nbytes // size)))
    return [[start, min(start + step, count)] for start in range(0, count, step)]
