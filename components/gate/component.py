"""The `gate` component."""

# KFP wants several outputs declared as a NamedTuple call within the annotation.
# mypy: disable-error-code="valid-type"

from typing import NamedTuple

from kfp.dsl import Dataset, Input, Output

from tensormill.components.define import component
from tensormill.engine.pods import TINY


@component(
    TINY,
    retries=0,
    verdict="The output_dataset of a validation or drift task that was given gate=False.",
    output_dataset="A small reference to the data that passed.",
)
def gate(verdict: Input[Dataset], output_dataset: Output[Dataset]) -> NamedTuple(
    "Passed", Output=str, splits=str, training_splits=str, exclude_from=str
):
    """Fail if the check before this task failed. The report is on that task, since KFP keeps none of a failed one."""
    parameters = dict(locals())
    from tensormill.components.runtime import steps

    return steps.gate(parameters)
