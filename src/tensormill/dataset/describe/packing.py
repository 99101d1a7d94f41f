"""The guesses that only packing needs, such as whether a dataset is worth packing when nobody has asked."""

import re
from typing import TYPE_CHECKING

from tensormill.dataset.schema import OTHER
from tensormill.dataset.signature import Header

if TYPE_CHECKING:
    from tensormill.dataset.dataset import Dataset

_SHARD = re.compile(r"(?<![a-z])(?:shard|chunk|part|batch|rank)", re.I)
_MANY_ROWS = 2000


def why_not_pack(dataset: "Dataset") -> str | None:
    """A sentence that names no option of the caller's, or None if the samples are clear and a pack suits them."""
    schema = dataset.schema
    if schema.layout == "lerobot":
        return "It holds a robot's episodes."
    if schema.layout != "files":
        return "Its files are large arrays already."
    if not any(field.is_array for field in schema.fields):
        return "Its files hold no arrays."
    for doubt in dataset.description.doubts:
        if "samples" in doubt.changes:
            return doubt.question
    if any(dataset.splits) and dataset.chosen_splits(training=True) is None:
        return "None of its splits is for training."
    if schema.sample == "row" and (dataset.options.batched or dataset.options.schema):
        return None
    if schema.sample == "row" or holds_tables(dataset) or looks_batched(dataset):
        return "Each file seems to hold many rows."
    return None


def holds_tables(dataset: "Dataset") -> bool:
    """Whether the format says that the first axis counts rows, as in a table or a list of steps."""
    return any(header.counts_rows for header in _chief_headers(dataset))


def looks_batched(dataset: "Dataset") -> bool:
    """Whether files that are taken for one sample each seem to hold many. The frames of a clip can look the same."""
    headers = _chief_headers(dataset)
    if dataset.schema.sample != "file" or dataset.schema.labels.source == "folders":
        return False
    if not headers or not all(len(header.shape) > 1 or header.counts_rows for header in headers):
        return False
    rows = [header.shape[0] for header in headers]
    most = max(rows)
    if most < 2 or len({header.shape[1:] for header in headers}) > 1 or 2 * rows.count(most) < len(rows):
        return False
    names = [path.rpartition("/")[2] for path in dataset.description.examples.values()]
    has_a_short_last_one = len(rows) > 2 and rows[-1] < most and rows.count(most) == len(rows) - 1
    return has_a_short_last_one or all(map(_SHARD.search, names)) or most >= max(_MANY_ROWS, len(dataset.listing.files))


def _chief_headers(dataset: "Dataset") -> list[Header]:
    name = dataset.schema.main or next((field.name for field in dataset.schema.fields if field.is_array), "")
    return [header for header in dataset.description.headers.get(name, ()) if header.dtype != OTHER]
