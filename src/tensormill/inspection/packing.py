"""Whether `pack` suits a dataset, and with which options."""

from collections.abc import Sequence

from tensormill import storage
from tensormill.dataset import names
from tensormill.dataset.signatures import LATENT
from tensormill.formats.container import BARE
from tensormill.inspection import picking
from tensormill.inspection.groups import Group, path_in
from tensormill.inspection.parts import Part
from tensormill.inspection.sampling import Sample
from tensormill.inspection.shell import Option

_LABELS = ("label", "labels")


def options(part: Part, groups: Sequence[Group], sample: Sample, *, listed_all: bool) -> list[Option] | None:
    """None if there is no reason to pack it, or `pack` might refuse."""
    main = groups[0]
    is_a_table = any(header.counts_rows for header in main.seen[0].signature)
    if len(part.files) < 2 or is_a_table or sample.problems or sample.too_slow:
        return None
    given = {"pattern": part.pattern} if part.pattern else {}
    if part.splits and part.splits[0] != "train":
        given["split"] = part.splits[0]
    features = picking.features(main)
    if part.layout == "classes" and len(features) == 1 and features[0] not in (BARE, LATENT):
        given["key"] = picking.key(main, features[0])
    found: list[Option] = [(f"--{name}", value) for name, value in given.items()]
    # Asking `pack` itself takes another listing and more headers, one by one.
    if not listed_all or sample.ran_out_of_time or storage.at(part.root).high_latency:
        return found if _is_plain(part, groups) else None
    from tensormill.steps.packing.preview import preview
    from tensormill.steps.packing.settings import PackSettings

    settings = PackSettings.checked(input=part.root, out=f"{part.root}-packed", **given)
    seen = preview(settings)
    if seen.obstacle:
        return None
    if seen.has_labels:
        return found
    if seen.looks_batched:
        return found if preview(settings.model_copy(update={"batched": True})).obstacle else [*found, ("--batched",)]
    label = next((header.name for header in main.seen[0].signature if header.name in _LABELS), None)
    if label and not preview(settings.model_copy(update={"labels": label})).obstacle:
        return [*found, ("--labels", label)]
    return found


def _is_plain(part: Part, groups: Sequence[Group]) -> bool:
    """Whether all the opened files have the same fields and dtypes, and no split lies further down."""
    seen = [each for group in groups for each in group.seen]
    outlines = {tuple((header.name, header.dtype, len(header.shape)) for header in each.signature) for each in seen}
    folders = {folder for each in seen for folder in path_in(part.root, each.entry.uri).split("/")[:-1]}
    return len(groups) == len(outlines) == 1 and set(filter(names.is_split, folders)) <= set(part.splits)
