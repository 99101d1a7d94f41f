"""An index that sharding wrote, as far as its manifests describe it: a folder of shards, or one shard."""

import re

from tensormill import storage
from tensormill.dataset import listing
from tensormill.errors import BadFileError, DataError
from tensormill.formats.manifest import Manifest

STEP_NAME = "sharding"
FLAT_FILES = ("cls_reps.npy", "cls_ex_ids.npy", "tok_reps.npy", "tok_docs.npy", "tokens.npy", "tok_offsets.npy")
TORCH_FILES = ("cls_reps.pt", "cls_ex_ids.pt", "tok_reps.pt", "ivl_scatter_maps.pt", "shard_scatter_maps.pt")
_SHARD = re.compile(r"shard_(\d\d|[1-9]\d{2,5})", re.ASCII)


def shard_folder(root: str, number: int) -> str:
    return f"{root}/shard_{number:02d}"


def shard_numbers(root: str) -> list[int]:
    """The shards that have a folder in `root`."""
    return sorted(int(match[1]) for match in map(_SHARD.fullmatch, listing.subfolders(root)) if match)


def is_index(top: listing.Top) -> bool:
    shards = [f"{top.root}/{name}" for name in top.folders if _SHARD.fullmatch(name)]
    return _manifest_in(top) is not None or any(_manifest_in(listing.Top(shard)) for shard in shards[:20])


def manifests(root: str) -> tuple[list[Manifest], list[BadFileError]]:
    """The manifests of the index and of its shards, and what is wrong between them."""
    top = _manifest_in(listing.Top(root))
    if top and "shard_id" in top.document:
        return [top], []
    folders = {number: listing.Top(shard_folder(root, number)) for number in shard_numbers(root)}
    present = {number: _manifest_in(folder) for number, folder in folders.items()}
    first = top or next(filter(None, present.values()))  # Shards that were built one by one have no top manifest.
    found, problems = [top] if top else [], []
    for number in range(first["shards"]):
        shard = present.get(number)
        if shard is None:
            problems.append(_why_absent(shard_folder(root, number), folders.get(number)))
            continue
        found.append(shard)
        if _build_of(shard) != _build_of(first) or shard.document.get("shard_id") != number:
            reason = f"it is not shard {number} of the index that {first.folder} describes."
            problems.append(BadFileError(shard.folder, reason, "wrong-shard"))
    return found, problems


def finished_shards(root: str) -> list[Manifest]:
    """Every shard of an index, all from the same input and shard count, and with their files intact."""
    storage.require_folder(root)
    found = [shard_manifest(root, 0)]
    for number in range(1, found[0]["shards"]):
        manifest = shard_manifest(root, number)
        if _build_of(manifest) != _build_of(found[0]):
            raise DataError(
                f"{manifest.folder}: it was built from other input or for another shard count than shard_00. "
                "Run `tensormill shard` again."
            )
        found.append(manifest)
    for manifest in found:
        if not manifest.intact():
            raise DataError(f"{manifest.folder}: its files do not match its manifest. Run `tensormill shard` again.")
    return found


def shard_manifest(root: str, number: int) -> Manifest:
    uri = shard_folder(root, number)
    manifest = Manifest.load(uri)
    if manifest is None or manifest.step != STEP_NAME or manifest["shard_id"] != number:
        raise DataError(f"{uri}: this shard is missing or unfinished. Run `tensormill shard` to the end first.")
    return manifest


def _build_of(manifest: Manifest) -> tuple[int, str, str]:
    return manifest["shards"], manifest["input_fingerprint"], manifest.document.get("id_type", "int64")


def _manifest_in(top: listing.Top) -> Manifest | None:
    return next((manifest for manifest in top.written.manifests if manifest.step == STEP_NAME), None)


def _why_absent(folder: str, top: listing.Top | None) -> BadFileError:
    if top and top.written.problems:
        return top.written.problems[0]
    reason = "this shard is missing or unfinished. Run `tensormill shard` again."
    return listing.denial(folder) or BadFileError(folder, reason, "missing-file")
