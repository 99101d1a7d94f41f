"""An index on disk: its folders and files. A shard's postings are ordered by token, by split, then as they came."""

import re

import numpy as np

from tensormill.datasets import listing
from tensormill.errors import DataError
from tensormill.files.dtypes import Array
from tensormill.files.manifest import Manifest

STEP_NAME = "sharding"
FLAT_FILES = ("cls_reps.npy", "cls_ex_ids.npy", "tok_reps.npy", "tok_docs.npy", "tokens.npy", "tok_offsets.npy")
TORCH_FILES = ("cls_reps.pt", "cls_ex_ids.pt", "tok_reps.pt", "ivl_scatter_maps.pt", "shard_scatter_maps.pt")


def folder(index: str, shard: int) -> str:
    return f"{index}/shard_{shard:02d}"


def numbers(index: str) -> list[int]:
    """The shards that have a folder in `index`."""
    names = (re.fullmatch(r"shard_(\d\d|[1-9]\d{2,5})", name, re.ASCII) for name in listing.subfolders(index))
    return sorted(int(match[1]) for match in names if match)


def for_each_posting(values: Array, offsets: Array, start: int, stop: int) -> Array:
    """Repeat each token's value for its postings from `start` to `stop`. `offsets` gives the tokens' boundaries."""
    first, last = np.searchsorted(offsets, [start, stop - 1], side="right") - 1
    return np.repeat(values[first : last + 1], np.diff(offsets[first : last + 2].clip(start, stop)))


def finished_shards(index: str) -> list[Manifest]:
    """Every shard of an index, all from the same input and shard count."""
    manifests = [shard_manifest(index, 0)]
    for shard in range(1, manifests[0]["shards"]):
        manifest = shard_manifest(index, shard)
        if _build_of(manifest) != _build_of(manifests[0]):
            raise DataError(
                f"{manifest.folder}: it was built from other input or for another shard count than shard_00. "
                "Run `tensormill shard` again."
            )
        manifests.append(manifest)
    return manifests


def _build_of(manifest: Manifest) -> tuple[int, str, str]:
    return manifest["shards"], manifest["input_fingerprint"], manifest.document.get("id_type", "int64")


def shard_manifest(index: str, shard: int) -> Manifest:
    uri = folder(index, shard)
    manifest = Manifest.load(uri)
    if manifest is None or manifest.step != STEP_NAME or manifest["shard_id"] != shard:
        raise DataError(f"{uri}: this shard is missing or unfinished. Run `tensormill shard` to the end first.")
    return manifest
