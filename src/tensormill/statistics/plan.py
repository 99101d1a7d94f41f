"""Lists the input, finds its width, and cuts it into units."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tensormill import storage
from tensormill.errors import BadFileError, DataError, UsageError, raise_all
from tensormill.formats import files, limits
from tensormill.formats.documents import Json
from tensormill.formats.listing import Listing
from tensormill.formats.tensor import BLOCK_BYTES
from tensormill.jobs.job import Draft
from tensormill.jobs.place import Place
from tensormill.jobs.units import Unit, runs
from tensormill.statistics import exports, reading
from tensormill.statistics.settings import StatsSettings
from tensormill.storage import Entry

_SAMPLE = 33


def draft(settings: StatsSettings) -> list[Draft]:
    listing = Listing(settings.inputs, settings.pattern, settings.out)
    entries = list(listing)
    facts = _usual_shape(entries, settings) | {"unfinished": listing.unfinished[:20]}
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
    return [Draft(Place(settings.out), _units(entries, settings), outputs, facts)]


def _usual_shape(entries: Sequence[Entry], settings: StatsSettings) -> Json:
    """The commonest width in an even sample, so that one odd file cannot make all the others look bad."""

    def peek(entry: Entry) -> tuple[int, str | None] | None:
        file = files.open_file(storage.at(entry.uri).open(entry))
        key = None if file.keys is None else settings.key or file.only_key()
        tensor = file.tensor(key)
        return (tensor.shape[reading.feature_axis(tensor, settings.axis)], key) if tensor.nbytes else None

    problems: list[BadFileError] = []
    stride = -(-len(entries) // _SAMPLE)
    for first in range(stride):
        found = {}
        for entry, get in storage.ahead(peek, entries[first::stride], _share):
            try:
                if shape := get():
                    found[entry.uri] = shape
            except BadFileError as error:
                problems += [error] * (len(problems) < _SAMPLE)
        if found:
            dims = Counter(width for width, _ in found.values()).most_common(1)[0][0]
            keys = Counter(key for width, key in found.values() if width == dims and key)
            example = next(uri for uri, (width, _) in found.items() if width == dims)
            return {"dims": dims, "example": example, "key": settings.key or max(keys, key=keys.__getitem__, default=None)}
        if settings.on_bad == "fail":
            raise_all(problems)
    raise_all(problems, "No file could be used.")
    raise DataError(f"{', '.join(settings.inputs)}: none of the {len(entries):,} files has any rows.")


def _share(entry: Entry) -> float:
    """Local files gain nothing from threads, and a compressed one is inflated when it is opened."""
    return entry.size / BLOCK_BYTES if storage.is_remote(entry.uri) else 2


def _units(entries: Sequence[Entry], settings: StatsSettings) -> Iterator[Unit]:
    for run in runs(entries, settings.unit_size):
        spans = _spans(run[0], settings) if run[0].size > settings.unit_size else []
        if len(spans) > 1:
            yield from (Unit(run, {"span": span}) for span in spans)
        else:
            yield Unit(run)


def _spans(entry: Entry, settings: StatsSettings) -> list[list[int]]:
    """A large file's tiles, in ranges of about a unit."""
    try:
        file = files.open_file(storage.at(entry.uri).open(entry))
        tensor = file.tensor(settings.key)
        count = sum(1 for _ in reading.tiles(tensor, settings)) if file.splittable and tensor.nbytes else 0
    except BadFileError:
        return []  # The worker reports it, with the other bad files.
    step = max(1, count // max(1, -(-tensor.nbytes // settings.unit_size)))
    return [[start, min(start + step, count)] for start in range(0, count, step)]
