"""What packing would make of a folder, from one listing and a few headers. Nothing is written."""

from dataclasses import dataclass, field

from tensormill.dataset.describe import packing
from tensormill.errors import DataError, UsageError
from tensormill.steps.packing import plan
from tensormill.steps.packing.settings import PackSettings


@dataclass(frozen=True)
class Preview:
    obstacle: str | None = None
    looks_batched: bool = False
    fields: dict[str, tuple[str, int]] = field(default_factory=dict)
    has_labels: bool = False
    is_table: bool = False


def preview(settings: PackSettings) -> Preview:
    try:
        dataset, drafted = plan._dataset(settings), plan.draft(settings)[0].plan
    except (DataError, UsageError) as error:
        return Preview(str(error))
    fields = {column.name: (column.dtype, len(column.shape)) for column in drafted.columns}
    looks_batched = packing.looks_batched(dataset) or dataset.schema.sample == "row"
    return Preview(None, looks_batched, fields, drafted.has_labels, packing.holds_tables(dataset))
