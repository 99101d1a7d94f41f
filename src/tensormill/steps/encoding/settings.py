"""The options of `tensormill encode`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tensormill.engine.settings import (
    Commas,
    Device,
    Exclude,
    ExcludeFrom,
    Flag,
    Name,
    NoReport,
    Pattern,
    Settings,
    UnitSize,
    Unset,
    Uri,
)

HUGGING_FACE = "hf:"
UNIT_SIZE = 128 << 20
_LAYER_UNSET = Unset(-1, "Of an hf: model, keep hidden_states[N]. -1 means the model's output.")


class EncodeSettings(Settings):
    input: Uri = Field(
        description="A folder of pictures, audio, text or WebDataset shards, or of fairseq's .tsv manifests."
    )
    encoder: Annotated[str, Flag(metavar="ENCODER")] = Field(
        description="hf:MODEL for a Hugging Face model's name or folder, or your own MODULE:FUNCTION or "
        "FILE.py:FUNCTION."
    )
    layer: Annotated[int | None, _LAYER_UNSET] = Field(
        None, description="Of an hf: model, keep hidden_states[N]. By default, the model's output."
    )
    batch_size: int = Field(16, gt=0, description="The most items that the model gets at once.")
    dtype: Literal["auto", "float32", "float16", "bfloat16"] = Field(
        "auto", description="The type in which floats are stored. auto keeps the encoder's."
    )
    device: Device = "auto"
    split: Annotated[tuple[Name, ...], Commas] = Field(
        default_factory=tuple, description="Splits to encode, comma-separated. By default, all."
    )
    labels: Literal["auto", "folders", "none"] = Field("auto", description="Whether the subfolders are classes.")
    too_long: Literal["refuse", "split", "cut"] = Field(
        "refuse",
        description="At an input that is too long for an hf: model: refuse it, split it and join the pieces' "
        "features, or cut off its end.",
    )
    on_bad: Literal["fail", "skip"] = Field("fail", description="At a bad item: fail, or skip it and list it.")
    pattern: Pattern = None
    exclude: Exclude = Field(default_factory=tuple)
    exclude_from: ExcludeFrom = None
    unit_size: UnitSize = UNIT_SIZE
    no_report: NoReport = False

    @property
    def is_hugging_face(self) -> bool:
        return self.encoder.startswith(HUGGING_FACE)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.encoder == HUGGING_FACE or ":" not in self.encoder:
            raise ValueError(f"{self.encoder!r} names no encoder. Write hf:MODEL, MODULE:FUNCTION or FILE.py:FUNCTION")
        if not self.is_hugging_face and (self.layer is not None or self.too_long != "refuse"):
            raise ValueError("--layer and --too-long are for hf: models. Your own function decides both for itself")
        if self.out == self.input:
            raise ValueError("The output folder is the input folder. Choose another")
        return self
