"""What a step decides when it plans, and how that becomes a job."""

import hashlib
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Generic

from tensormill._version import VERSION
from tensormill.engine import run_id
from tensormill.engine.job import EARLIER, PLAN_FORMAT, STORED_PLAN, AnyJob, Job, P, S, StoredPlan, Types, U
from tensormill.engine.place import Place
from tensormill.engine.records import Record
from tensormill.engine.units import UnitList
from tensormill.errors import BadFileError, UsageError
from tensormill.formats import documents
from tensormill.formats.manifest import NAME, Manifest
from tensormill.storage import Digest


@dataclass(frozen=True)
class Reuse(Generic[P, U]):
    """How a job builds on the finished output that it replaces. Its fingerprint stays that of a run from nothing."""

    names: Sequence[str]
    """The earlier outputs that it needs."""
    redraft: Callable[[Manifest], tuple[P, Iterable[U]] | None]
    """The plan and units that take the place of the draft's, or None. A resumed run must get the same again."""


@dataclass(frozen=True)
class Draft(Generic[S, P, U]):
    place: Place
    units: Iterable[U]
    outputs: Sequence[str]
    """The names known so far, so that a clash with the user's files shows before the work."""
    plan: P
    """What all units and the merge need."""
    settings: S | None = None
    """The settings of this job alone, such as its one split out of several. By default, the run's."""
    role: str = ""
    """Tells a step's kinds of job apart."""
    part_of: Place | None = None
    """A place whose manifest vouches for this job's outputs too, and so goes when they are redone."""
    notes: Sequence[str] = ()
    """Warnings that change no output, such as what was passed over. Finished work stays finished when they change."""
    reuse: Reuse[P, U] | None = None
    grow: Callable[[Manifest], Iterable[U] | None] | None = None
    """Gives the units that the finished output lacks, or None if it must be made anew. Its merge keeps that output's
    files in place, and the fingerprint stays that of a run from nothing."""


def start(step: str, types: Types[S, P, U], settings: S, draft: Draft[S, P, U]) -> Job[S, P, U]:
    """Freeze a draft into a job, and prepare its work folder unless its outputs are already there."""
    units = _listed(types.unit, draft.units)
    options = (draft.settings or settings).plain()
    del options["out"]
    plan = Record("plan", types.plan).encode(draft.plan).decode()
    identity = json.dumps([VERSION, PLAN_FORMAT, step, options, plan, units.content_hash()], sort_keys=True)
    fingerprint = hashlib.sha256(identity.encode()).hexdigest()[:24]
    job = Job(draft.place.folder, draft.place.manifest_name, step, fingerprint, len(units), draft.role, types)
    if _needs_work(job, draft.outputs):
        if draft.part_of and draft.part_of.is_finished(step):
            draft.part_of.withdraw()
        draft.place.claim(job.work_name)
        kept = _keep_earlier(job, draft.reuse.names) if draft.reuse else None
        if draft.reuse and kept and (redrafted := draft.reuse.redraft(kept)):
            plan = Record("plan", types.plan).encode(redrafted[0]).decode()
            units = _listed(types.unit, redrafted[1])
            job = replace(job, unit_count=len(units))
        notes, basis = list(draft.notes), kept.fingerprint if kept else ""
        if draft.grow:
            basis, added = _growth(job, draft.grow)
            units = units if added is None else _listed(types.unit, added)
            job = replace(job, unit_count=len(units))
        _save(job, StoredPlan(PLAN_FORMAT, options, plan, units.offsets, notes, run_id.current(), basis), units)
    elif draft.notes:
        _say_new_notes(job, draft.notes)
    return job


def _listed(kind: type[U], units: Iterable[U]) -> UnitList[U]:
    if isinstance(units, UnitList):
        return units
    listed = UnitList(kind)
    listed.extend(units)
    return listed


def _say_new_notes(job: AnyJob, notes: Sequence[str]) -> None:
    """A finished run's manifest has only the notes of its own time."""
    manifest = job.place.manifest()
    for note in notes:
        if manifest and note not in manifest["warnings"]:
            print(f"warning: {note}", file=sys.stderr)


def _save(job: AnyJob, plan: StoredPlan, units: UnitList[U]) -> None:
    """A resumed run finds both files there. It relies on neither, and replaces one that differs from its own."""
    units_uri, plan_uri = job.in_work("units.jsonl"), job.in_work("plan.json")
    found = job.store.digest(units_uri)
    if found is None or found != Digest.of(units.lines()):
        with job.store.writing(units_uri, only_if_absent=found is None) as path, path.open("wb") as file:
            file.writelines(units.lines())
    encoded = STORED_PLAN.encode(plan)
    if job.store.read(plan_uri) != encoded:
        job.store.write(plan_uri, encoded)


def _needs_work(job: AnyJob, outputs: Sequence[str]) -> bool:
    place = job.place
    if job.store.is_filesystem and job.store.stat(job.folder):
        raise UsageError(f"{job.folder}: this is a file, but the output must be a folder.")
    manifest = place.manifest()
    if manifest and manifest.step != job.step:
        raise UsageError(f"{job.folder}: it holds the output of the {manifest.step} step. Choose another folder.")
    is_current = manifest is not None and manifest.fingerprint == job.fingerprint
    if manifest and is_current and manifest.intact():
        if place.claimant() not in (None, job.work_name):  # That plan is now an earlier one, and is given up.
            place.claim(job.work_name)
        place.release(job.work_name)
        return False
    place.refuse_edits(dict.fromkeys(outputs))
    if is_current:
        place.withdraw()
    place.check_room(outputs)
    # A full set may be an earlier run's whose manifest was lost. The merge accepts it if it is identical.
    foreign = place.foreign(outputs)
    if 0 < len(foreign) < len(outputs):
        raise place.refusal(foreign[0])
    return True


def _keep_earlier(job: AnyJob, names: Sequence[str]) -> Manifest | None:
    """Copy those of `names` that the folder's manifest lists. None if there is nothing sound to build on.

    Publishing replaces those outputs, and may be interrupted. So the job works from copies in its work folder, and
    what it builds on is settled once, before its first unit.
    """
    folder = job.in_work(EARLIER)
    stored = job.store.read(job.in_work("plan.json"))
    if stored is not None:
        with suppress(BadFileError, ValueError):
            fingerprint = STORED_PLAN.decode(stored).earlier
            if not fingerprint:
                return None
            kept = Manifest.load(folder)
            if kept and kept.fingerprint == fingerprint and kept.intact():
                return kept
        job.store.delete_tree(job.work)  # Its results rest on what is now damaged.
    found = job.place.manifest()
    if found is not None and _is_of_this_version(found):
        outputs = {name: found.outputs[name] for name in names if name in found.outputs}
        copy = replace(found, folder=folder, outputs=outputs)
        if _copy_outputs(job, copy):
            listed = {name: found["outputs"][name] for name in outputs}
            job.store.write(f"{folder}/{NAME}", documents.encode(found.document | {"outputs": listed}))
            return Manifest.load(folder)
    return None


def _growth(job: AnyJob, grow: Callable[[Manifest], Iterable[U] | None]) -> tuple[str, Iterable[U] | None]:
    """What stands for the output that the job adds to, and the units to add. Results on another basis are dropped."""
    found = job.place.manifest()
    added = grow(found) if found and _is_of_this_version(found) else None
    basis = ""
    if found and added is not None:  # A kill may leave a manifest of only the kept files, which is the same basis.
        data = {name: digest for name, digest in found.outputs.items() if not name.endswith(NAME)}
        basis = replace(found, outputs=data).content_hash()
    if (stored := job.store.read(job.in_work("plan.json"))) is not None:
        try:
            is_same = STORED_PLAN.decode(stored).earlier == basis
        except ValueError:
            is_same = False
        if not is_same:
            job.store.delete_tree(job.work)
    if found and basis:
        job.store.write(job.in_work(f"{EARLIER}/{NAME}"), documents.encode(found.document))
    return basis, added


def _is_of_this_version(manifest: Manifest) -> bool:
    """Another version may have read the same files differently."""
    return (manifest.document.get("version"), manifest.document.get("plan")) == (VERSION, PLAN_FORMAT)


def _copy_outputs(job: AnyJob, copy: Manifest) -> bool:
    for name in copy.outputs:
        if job.store.stat(f"{job.folder}/{name}") is None:
            return False
        job.store.copy(f"{job.folder}/{name}", f"{copy.folder}/{name}")
    return copy.intact()
