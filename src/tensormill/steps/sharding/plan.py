"""Checks the splits, and assigns them to shards. Each shard is a job, and verifying them all is one more."""

import hashlib
import itertools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass

from tensormill.dataset.layouts import coil, document_ids, index
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job
from tensormill.engine.place import Place
from tensormill.engine.step import Task
from tensormill.errors import BadFileError, DataError, UsageError, raise_all
from tensormill.steps.sharding.settings import ShardSettings
from tensormill.storage import Entry


@dataclass(frozen=True)
class ShardPlan:
    """What all shards of one index have in common. Their manifests record it."""

    input_fingerprint: str
    kinds: tuple[tuple[str, int], ...]
    """The dtype and width of the document vectors, then of the token vectors."""
    id_type: str


@dataclass(frozen=True)
class ShardUnit:
    splits: list[list[Entry]]
    """The files of each split in one shard."""


@dataclass(frozen=True)
class VerifiedShard:
    splits: list[str]
    documents: int
    postings: int
    size: int
    """In bytes."""


ShardJob = Job[ShardSettings, ShardPlan, ShardUnit]
ShardTask = Task[ShardSettings, ShardPlan, ShardUnit]
ShardDraft = Draft[ShardSettings, ShardPlan, ShardUnit]


def assign(splits: int, shards: int) -> list[range]:
    """COIL's assignment, unless that leaves a shard empty. Then the splits are spread evenly."""
    if shards > splits:
        raise UsageError(f"There are only {splits:,} splits for {shards:,} shards. Lower --shards.")
    per_shard = math.ceil(splits / shards)
    if per_shard * (shards - 1) < splits:
        firsts = [shard * per_shard for shard in range(shards)]
    else:
        per_shard, larger_shards = divmod(splits, shards)
        firsts = [shard * per_shard + min(shard, larger_shards) for shard in range(shards)]
    return [range(first, stop) for first, stop in itertools.pairwise([*firsts, splits])]


def draft(settings: ShardSettings) -> list[ShardDraft]:
    folders, gaps = coil.find_splits(settings.input)
    if not folders:
        raise_all(gaps)
        raise DataError(f"{settings.input}: there are no folders named split00, split01 and so on. Check the path.")
    outlines, problems = coil.outline_all(folders)
    raise_all(gaps + problems)
    if settings.use_torch:
        _check_ids_fit_coil(outlines)
    listed = json.dumps([[entry.identity for entry in outline.entries] for outline in outlines])
    plan = ShardPlan(
        input_fingerprint=hashlib.sha256(listed.encode()).hexdigest()[:24],
        kinds=outlines[0].kinds,
        id_type=document_ids.common_type(outline.ids for outline in outlines).name,
    )
    assigned = assign(len(folders), settings.shards)
    units = [ShardUnit([outlines[split].entries for split in splits]) for splits in assigned]
    if settings.shard_id is not None:
        return [_draft_shard(settings, plan, settings.shard_id, units[settings.shard_id])]
    whole = Place(settings.out)
    if surplus(settings.out, settings.shards) and whole.is_finished(index.STEP_NAME):
        whole.withdraw()  # So that the merge runs, and removes them.
    verification: ShardDraft = Draft(whole, units, [] if settings.no_report else ["report.html"], plan)
    return [verification, *(_draft_shard(settings, plan, shard, unit) for shard, unit in enumerate(units))]


def _draft_shard(settings: ShardSettings, plan: ShardPlan, shard: int, unit: ShardUnit) -> ShardDraft:
    return Draft(
        Place(index.shard_folder(settings.out, shard)),
        [unit],
        index.TORCH_FILES if settings.use_torch else index.FLAT_FILES,
        plan,
        settings.model_copy(update={"shard_id": shard, "no_report": True}),
        role="shard",
        part_of=Place(settings.out),
    )


def _check_ids_fit_coil(outlines: Sequence[coil.Outline]) -> None:
    for outline in outlines:
        misfit = document_ids.first_misfit(outline.ids, document_ids.INT64)
        if misfit is not None:
            reason = (
                f"it holds the id {misfit}, but COIL's .pt layout stores ids as int64. "
                "Leave out --use-torch, or use ids below 2^63."
            )
            raise BadFileError(outline.entries[1].uri, reason, "id-too-large")


def surplus(root: str, shards: int) -> list[Place]:
    """The shards that an earlier run with more of them left behind."""
    places = [Place(index.shard_folder(root, number)) for number in index.shard_numbers(root) if number >= shards]
    return [place for place in places if place.is_of(index.STEP_NAME)]
