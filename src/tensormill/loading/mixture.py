"""The output of `tensormill mix`."""

from collections.abc import Mapping, Sequence
from typing import Any

from torch.utils.data import ConcatDataset

from tensormill import storage
from tensormill.dataset import references
from tensormill.dataset.layouts import mixable, packed
from tensormill.engine.settings import Location
from tensormill.errors import DataError
from tensormill.formats import documents
from tensormill.formats.documents import Json
from tensormill.formats.manifest import Manifest
from tensormill.loading.arguments import checked_integer
from tensormill.loading.batches import Collate
from tensormill.loading.latents import Transform
from tensormill.loading.order import whole_weights
from tensormill.loading.packed import PackedDataset, batch
from tensormill.loading.sampler import MixtureSampler


class MixtureDataset(ConcatDataset[Any]):
    """The sources one after another, with a `collate` that fits all of them."""

    def __init__(self, sources: list[PackedDataset], one_shape: str | None) -> None:
        super().__init__(sources)
        self._sources = sources
        self.collate = Collate.of([source.pack for source in sources], bucketed=one_shape)

    def __getitems__(self, indices: Sequence[int]) -> Sequence[Any]:
        return batch(self._sources, indices)


def open_mixture(
    uri: references.Pointer,
    *,
    global_batch_size: int,
    rank: int | None = None,
    world_size: int | None = None,
    start_step: int | None = None,
    state: Mapping[str, Any] | None = None,
    transform: Transform = None,
    cache_dir: Location | None = None,
    cache_limit: int | str | None = None,
) -> tuple[MixtureDataset, MixtureSampler]:
    """The dataset and batch sampler of a recorded mixture. A source that has changed since is an error.

    `state` is a sampler's `state_dict`, and resumes from it. The state of another mixture is an error. A `start_step`
    beside it replaces its step. Without `rank` and `world_size`, the sampler finds them itself.
    """
    folder, record = _read(references.resolve_here(uri))
    sources, bucket_by = record["sources"], record.get("bucket_by")
    datasets = [
        PackedDataset(_locate(folder, source), transform, cache_dir, cache_limit=cache_limit) for source in sources
    ]
    weights = [source["weight"] for source in sources]
    buckets = mixable.buckets([dataset.pack for dataset in datasets], bucket_by) if bucket_by else None
    one_shape = bucket_by
    if buckets and record.get("group_lengths"):
        batch_size = checked_integer("global_batch_size", global_batch_size, 1)
        buckets, one_shape = mixable.like_lengths(buckets, whole_weights(weights), batch_size), None
    sampler = MixtureSampler(
        map(len, datasets),
        weights,
        seed=record["seed"],
        global_batch_size=global_batch_size,
        rank=rank,
        world_size=world_size,
        start_step=start_step,
        rotate=mixable.is_rotated(record),
        buckets=buckets.numbers if buckets else None,
        contents=[source["content"] for source in sources],
    )
    if state is not None:
        sampler.load_state_dict(state)
        if start_step is not None:
            sampler.load_state_dict(sampler.state_dict(start_step))
    return MixtureDataset(datasets, one_shape), sampler


def _read(uri: str) -> tuple[str | None, Json]:
    """The mixture's folder and record. A component's `result` is a copy of the record, away from its folder."""
    folder = uri.removesuffix(f"/{packed.MIXTURE}")
    copy = documents.load(uri, "mixture") if folder == uri and storage.at(uri).stat(uri) else None
    if copy:
        return None, copy
    Manifest.require(folder, "mixing", "mix")
    record = documents.load(f"{folder}/{packed.MIXTURE}", "mixture")
    if record is None:
        raise DataError(f"{folder}/{packed.MIXTURE}: no such file. Run `tensormill mix` again.")
    return folder, record


def _locate(folder: str | None, source: Json) -> str:
    """Beside the mixture if they were copied together, or else where it was recorded."""
    places = [source["uri"]]
    beside = storage.follow(folder, source["relative"]) if folder and source["relative"] else None
    if beside:
        places.insert(0, beside)
    changed = []
    for manifest in filter(None, map(Manifest.load, places)):
        if manifest.content_hash() == source["content"]:
            return manifest.folder
        changed.append(manifest.folder)
    if changed:
        raise DataError(f"{changed[0]}: this source has changed since it was mixed. Run `tensormill mix` again.")
    raise DataError(f"{source['uri']}: this source of the mixture is missing or unfinished. Pack it again.")
