"""An index that sharding wrote, as far as its manifests describe it: a folder of shards, or one shard."""

import re

from tensormill.datasets import listing
from tensormill.errors import BadFileError
from tensormill.files.manifest import Manifest

_STEP_NAME = "sharding"
_SHARD = re.compile(r"shard_\d{2,6}", re.ASCII)


def is_index(top: listing.Top) -> bool:
    shards = [f"{top.root}/{name}" for name in top.folders if _SHARD.fullmatch(name)]
    return _manifest_in(top) is not None or any(_manifest_in(listing.Top(shard)) for shard in shards[:20])


def manifests(root: str) -> tuple[list[Manifest], list[BadFileError]]:
    """The manifests of the index and of its shards, and what is wrong between them."""
    top = _manifest_in(listing.Top(root))
    if top and "shard_id" in top.document:
        return [top], []
    folders = {name: listing.Top(f"{root}/{name}") for name in listing.subfolders(root) if _SHARD.fullmatch(name)}
    present = {name: _manifest_in(folder) for name, folder in folders.items()}
    first = top or next(filter(None, present.values()))  # Shards that were built one by one have no top manifest.
    found, problems = [top] if top else [], []
    for number in range(first["shards"]):
        name = f"shard_{number:02d}"
        shard = present.get(name)
        if shard is None:
            problems.append(_why_absent(f"{root}/{name}", folders.get(name)))
            continue
        found.append(shard)
        same_build = all(shard[fact] == first[fact] for fact in ("shards", "input_fingerprint"))
        if not same_build or shard.document.get("shard_id") != number:
            reason = f"it is not shard {number} of the index that {first.folder} describes."
            problems.append(BadFileError(shard.folder, reason, "wrong-shard"))
    return found, problems


def _manifest_in(top: listing.Top) -> Manifest | None:
    return next((manifest for manifest in top.written.manifests if manifest.step == _STEP_NAME), None)


def _why_absent(folder: str, top: listing.Top | None) -> BadFileError:
    if top and top.written.problems:
        return top.written.problems[0]
    reason = "this shard is missing or unfinished. Run `tensormill shard` again."
    return listing.denial(folder) or BadFileError(folder, reason, "missing-file")
