"""The options of `tensormill pack`."""

from pydantic import Field

from tensormill.engine.settings import Name, NoReport, OptionalText, Settings, UnitSize, Uri

UNIT_SIZE = 1 << 30


class PackSettings(Settings):
    input: Uri = Field(description="Root with SPLIT/CLASS/NAME.npz below it.")
    split: Name = Field("train", description="The split to pack.")
    key: OptionalText = Field(
        None, description="The entry that holds the latent. By default, vae_output or the only array."
    )
    unit_size: UnitSize = Field(UNIT_SIZE, description="Input bytes in one shard, which is also the unit of work.")
    no_report: NoReport = False
