"""The options of `tensormill mix`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from tensormill.engine.settings import (
    Flag,
    NoReport,
    OptionalText,
    Settings,
    UnitSize,
    Uris,
    Weights,
    check_weights,
)


class MixSettings(Settings):
    inputs: Uris = Field(description="Output folders of `tensormill pack`.")
    weights: Weights = Field(
        default_factory=tuple, description="Each source's share of the samples, such as 3,1. By default, equal."
    )
    seed: int = Field(0, description="Seeds the order in which samples are drawn.")
    unit_size: UnitSize = Field(
        1, description="The most input bytes in a unit. Mixing reads no samples, and meets any limit."
    )
    no_report: NoReport = False
    bucket_by: Annotated[OptionalText, Flag(metavar="FIELD")] = Field(
        None,
        description="Make every batch hold one shape of this field, or like lengths if it is a sequence. "
        "By default, the field that holds pictures of several shapes. With `none`, they are padded.",
    )
    same_classes: bool = Field(
        False, description="The sources whose labels are numbers mean the classes that the others name, in that order."
    )

    @model_validator(mode="after")
    def _one_weight_each(self) -> Self:
        check_weights(self.weights, len(self.inputs))
        return self
