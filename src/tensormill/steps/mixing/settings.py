"""The options of `tensormill mix`."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, TypeAdapter, ValidationError, model_validator

from tensormill.engine.settings import (
    Flag,
    NoReport,
    OptionalText,
    Settings,
    UnitSize,
    Unset,
    Uris,
    Weights,
    check_weights,
)

_Change = tuple[NonNegativeInt, Annotated[Weights, Field(min_length=1)]]


def _changes(value: Any) -> list[str]:
    """A STEP:WEIGHTS for each change. One text may hold several, and Python may give weights by step."""
    if isinstance(value, Mapping):
        value = value.items()
    if isinstance(value, str) or not isinstance(value, Iterable):
        value = [value or ""]
    texts = []
    for item in value:
        if isinstance(item, tuple | list) and len(item) == 2:
            step, weights = item
            is_list = isinstance(weights, Iterable) and not isinstance(weights, str)
            item = f"{step}:{','.join(map(str, weights)) if is_list else weights}"
        texts += re.split(r"[,;\s](?=[^,;:\s]+\s*:)", str(item))
    return [change for text in texts if (change := text.strip(",; \t\r\n"))]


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
    schedule: Annotated[tuple[str, ...], BeforeValidator(_changes), Flag(metavar="STEP:WEIGHTS")] = Field(
        default_factory=tuple, description="Other weights from a step on, such as 40:1,3. The first step is 0."
    )
    window: Annotated[
        int | None,
        Flag(metavar="SHARDS"),
        Unset(0, "Shuffle each source within a moving set of this many shards. 0 shuffles it whole."),
    ] = Field(
        None,
        ge=1,
        description="Shuffle each source within a moving set of this many shards, to train from a bucket that is "
        "larger than the cache. By default, each source is shuffled whole.",
    )

    def weights_by_step(self) -> dict[int, tuple[float, ...]]:
        """The weights from step 0 on, and then each change, in order."""
        by_step = {0: self.weights} if self.weights else {}
        for change in self.schedule:
            try:
                step, weights = TypeAdapter(_Change, config={"allow_inf_nan": False}).validate_python(change.split(":"))
                check_weights(weights, len(self.inputs))
            except ValidationError:
                raise ValueError(f"schedule: {change!r} is not a step and its weights, such as 40:1,3") from None
            except ValueError as error:
                raise ValueError(f"schedule: in {change!r}: {error}") from None
            if step in by_step:
                raise ValueError(f"schedule: step {step} is given weights twice. Leave one set out")
            by_step[step] = weights
        return {0: (1.0,) * len(self.inputs)} | dict(sorted(by_step.items()))

    @model_validator(mode="after")
    def _one_weight_each(self) -> Self:
        check_weights(self.weights, len(self.inputs))
        self.weights_by_step()
        return self
