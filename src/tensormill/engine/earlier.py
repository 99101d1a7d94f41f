"""An earlier run's outputs, kept for a job that builds on them.

Publishing replaces those outputs, and may be interrupted. So the job works from copies in its work folder, and what
it builds on is settled once, before its first unit.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from tensormill._version import VERSION
from tensormill.engine.job import EARLIER, PLAN_FORMAT, STORED_PLAN, AnyJob
from tensormill.errors import BadFileError
from tensormill.formats import documents
from tensormill.formats.manifest import NAME, Manifest


def keep(job: AnyJob, names: Sequence[str]) -> Manifest | None:
    """Copy those of `names` that the folder's manifest lists. None if there is nothing sound to build on."""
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


def _is_of_this_version(manifest: Manifest) -> bool:
    """Another version may have read the same files differently."""
    return (manifest.document.get("version"), manifest.document.get("plan")) == (VERSION, PLAN_FORMAT)


def _copy_outputs(job: AnyJob, copy: Manifest) -> bool:
    for name in copy.outputs:
        if job.store.stat(f"{job.folder}/{name}") is None:
            return False
        job.store.copy(f"{job.folder}/{name}", f"{copy.folder}/{name}")
    return copy.intact()
