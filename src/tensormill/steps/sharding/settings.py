"""The options of `tensormill shard` and `tensormill search`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tensormill.engine.settings import Flag, NoReport, Out, Settings, UnitSize, Unset, Uri

UNIT_SIZE = 32 << 20
_ALL_SHARDS = Unset(-1, "Build only this shard, counted from 0. -1 builds and verifies all.")


class ShardSettings(Settings):
    # The aliases are the flags of COIL's sharding.py.
    out: Annotated[Out, Flag(aliases=("--save_to",))]
    input: Annotated[Uri, Flag(aliases=("--dir",))] = Field(
        description="Folder with COIL's split00, split01 and so on."
    )
    shards: Annotated[int, Flag(aliases=("--n_shards",))] = Field(ge=1, description="How many shards the index has.")
    shard_id: Annotated[int | None, Flag(aliases=("--shard_id",)), _ALL_SHARDS] = Field(
        None, ge=0, description="Build only this shard, counted from 0. By default, all."
    )
    use_torch: Annotated[bool, Flag(aliases=("--use_torch",))] = Field(
        False, description="Write COIL's five .pt files, which its own retrievers need."
    )
    unit_size: UnitSize = Field(
        UNIT_SIZE, description="Bytes of postings gathered at a time. The unit of work is a shard."
    )
    no_report: NoReport = False

    @model_validator(mode="after")
    def _shard_exists(self) -> Self:
        if self.shard_id is not None and self.shard_id >= self.shards:
            raise ValueError(
                f"There is no shard {self.shard_id}: the ids of {self.shards} run from 0 to {self.shards - 1}"
            )
        return self


class SearchSettings(Settings):
    out: Annotated[Uri, Flag(metavar="FILE")] = Field(description="File for the ranking.")
    index: Annotated[Uri, Flag(positional=True)] = Field(description="The output folder of `tensormill shard`.")
    queries: Uri = Field(description="Folder with the encoded queries, in the layout of a split.")
    top: int = Field(ge=1, description="Documents to list for each query.")
    format: Literal["coil", "trec"] = Field("coil", description="The ranking's layout.")
