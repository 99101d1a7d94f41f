"""What packing would make of a folder, from one listing and a few headers. Nothing is written."""

from dataclasses import dataclass, field

from tensormill.errors import DataError, UsageError
from tensormill.formats import opening
from tensormill.steps.packing import entries, surveyed
from tensormill.steps.packing.contents import Contents, examine
from tensormill.steps.packing.samples import Reader
from tensormill.steps.packing.settings import PackSettings


@dataclass(frozen=True)
class Preview:
    obstacle: str | None = None
    """Why it cannot be packed. A fault in a file that was not looked at still stops the packing itself."""
    looks_batched: bool = False
    """Whether its files seem to hold many samples each."""
    fields: dict[str, tuple[str, int]] = field(default_factory=dict)
    """Each one's dtype and rank."""
    has_labels: bool = False
    is_table: bool = False
    """Whether the format says that its arrays count rows, as in a table or an episode of steps."""


def preview(settings: PackSettings) -> Preview:
    try:
        contents = examine(settings)
        _try_the_surveyed_files(contents)
    except (DataError, UsageError) as error:
        return Preview(str(error))
    return Preview(
        looks_batched=not contents.plan.keyed and surveyed.looks_batched(contents.main),
        fields={wanted.name: (wanted.dtype, len(wanted.shape)) for wanted in contents.plan.fields},
        has_labels=contents.plan.has_labels,
        is_table=any(header.counts_rows for example in contents.main.examples for header in example.signature),
    )


def _try_the_surveyed_files(contents: Contents) -> None:
    plan, reader = contents.plan, Reader(contents.plan)
    opened = {f"{plan.folder}/{example.path}" for example in contents.main.examples}
    for files in zip(contents.main.files, *contents.companions[: plan.parts - 1], strict=True):
        if files[0].uri in opened:
            main, *companions = map(opening.open_headers, files)
            for sample in entries.as_files(main, plan.keyed)[0]:
                reader.open([sample, *companions])
