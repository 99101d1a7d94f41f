"""Checks the splits, and assigns them to shards. Each shard is a job, and verifying them all is one more."""

import hashlib
import json

from tensormill.datasets import coil
from tensormill.engine.draft import Draft
from tensormill.engine.place import Place
from tensormill.engine.units import Unit
from tensormill.errors import DataError, UsageError, raise_all
from tensormill.steps.sharding import layout
from tensormill.steps.sharding.settings import ShardSettings


def assign(splits: int, shards: int) -> list[range]:
    """COIL's assignment, unless that leaves a shard empty. Then the splits are spread evenly."""
    if shards > splits:
        raise UsageError(f"There are only {splits:,} splits for {shards:,} shards. Lower --shards.")
    each = -(-splits // shards)
    if each * (shards - 1) < splits:
        return [range(shard * each, min((shard + 1) * each, splits)) for shard in range(shards)]
    each, more = divmod(splits, shards)
    return [
        range(shard * each + min(shard, more), (shard + 1) * each + min(shard + 1, more)) for shard in range(shards)
    ]


def draft(settings: ShardSettings) -> list[Draft]:
    folders, gaps = coil.find_splits(settings.input)
    if not folders:
        raise DataError(f"{settings.input}: there are no folders named split00, split01 and so on. Check the path.")
    outlines, problems = coil.outline_all(folders)
    raise_all(gaps + problems)
    listed = json.dumps([[entry.identity for entry in outline.entries] for outline in outlines])
    shared = {
        "input_fingerprint": hashlib.sha256(listed.encode()).hexdigest()[:24],
        "kinds": outlines[0].kinds,
    }
    units = [
        Unit([entry for split in splits for entry in outlines[split].entries])
        for splits in assign(len(folders), settings.shards)
    ]
    whole = Place(settings.out)
    drafts = [
        Draft(
            Place(layout.folder(settings.out, shard)),
            [units[shard]],
            layout.TORCH_FILES if settings.use_torch else layout.FLAT_FILES,
            shared,
            settings.model_copy(update={"shard_id": shard, "no_report": True}),
            role="shard",
            part_of=whole,
        )
        for shard in (range(settings.shards) if settings.shard_id is None else [settings.shard_id])
    ]
    if settings.shard_id is not None:
        return drafts
    if surplus(settings) and whole.is_finished(layout.STEP_NAME):
        whole.withdraw()  # So that the merge runs, and removes them.
    return [Draft(whole, units, [] if settings.no_report else ["report.html"], shared), *drafts]


def surplus(settings: ShardSettings) -> list[Place]:
    """The shards that an earlier run with more of them left behind."""
    places = [Place(layout.folder(settings.out, n)) for n in layout.numbers(settings.out) if n >= settings.shards]
    return [place for place in places if place.is_of(layout.STEP_NAME)]
