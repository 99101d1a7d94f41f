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
from tensormill.loading import ahead
from tensormill.loading.batches import Collate
from tensormill.loading.latents import Transform
from tensormill.loading.packed import PackedDataset, batch
from tensormill.loading.sampler import MixtureSampler


class MixtureDataset(ConcatDataset[Any]):
    """The sources one after another, with a `collate` that fits all of them."""

    def __init__(self, sources: list[PackedDataset], one_shape: str | None) -> None:
        super().__init__(sources)
        self._sources = sources
        self.collate = Collate.of([source.pack for source in sources], bucketed=one_shape)

    def __getitem__(self, index: int) -> Any:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> Sequence[Any]:
        if isinstance(indices, ahead.BatchWithShards):
            ahead.hold([source._shards for source in self._sources], indices.shards)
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
    carry_over: bool = False,
    with_names: bool = False,
) -> tuple[MixtureDataset, MixtureSampler]:
    """The dataset and batch sampler of a recorded mixture. Each source is opened as it was when it was mixed.

    `state` is a sampler's `state_dict`, and resumes from it. A `start_step` beside it replaces its step. The state of
    another mixture is an error, unless `carry_over` is set: the weights may then differ and the packs may have grown,
    and each source goes on where it was. That also holds for a state that is loaded later, as Lightning's is.

    Without `rank` and `world_size`, the sampler finds them itself. The other options are `PackedDataset`'s.
    """
    folder, record = _read(references.resolve_here(uri))
    sources, bucket_by = record["sources"], record.get("bucket_by")
    datasets = [
        PackedDataset(
            _locate(folder, source),
            transform,
            cache_dir,
            cache_limit=cache_limit,
            content=source["content"],
            with_names=with_names,
        )
        for source in sources
    ]
    packs = [dataset.pack for dataset in datasets]
    buckets = mixable.buckets(packs, bucket_by) if bucket_by else None
    lengths = buckets.shapes if buckets and record.get("group_lengths") else None
    sampler = MixtureSampler(
        map(len, datasets),
        [source["weight"] for source in sources],
        seed=record["seed"],
        global_batch_size=global_batch_size,
        rank=rank,
        world_size=world_size,
        start_step=start_step,
        rotate=mixable.is_rotated(record),
        buckets=buckets.numbers if buckets else None,
        contents=[source["content"] for source in sources],
        schedule={change["step"]: change["weights"] for change in record.get("schedule", ())},
        window=record.get("window"),
        shards=[pack.rows for pack in packs],
        lengths=lengths,
        carry_over=carry_over,
        earlier_contents=[[before.manifest.content_hash() for before in pack.states()[:-1]] for pack in packs],
    )
    if state is not None:
        sampler.load_state_dict(state if start_step is None else {**state, "step": start_step})
    ahead.advise([dataset._shards for dataset in datasets], record)
    return MixtureDataset(datasets, None if lengths else bucket_by), sampler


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
        if packed.is_pack(manifest) and packed.Pack.require(manifest.folder).as_of(source["content"]):
            return manifest.folder
        changed.append(manifest.folder)
    if changed:
        raise DataError(
            f"{changed[0]}: this source has changed since it was mixed, and not just grown. Run `tensormill mix` again."
        )
    raise DataError(f"{source['uri']}: this source of the mixture is missing or unfinished. Pack it again.")
