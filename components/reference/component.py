"""The `reference` component, and its like for an output folder."""

from kfp.dsl import Dataset, Output

from tensormill.components.define import component
from tensormill.engine.pods import TINY


@component(TINY, retries=0, uri="The folder or file that the dataset stands for.")
def reference(uri: str, output_dataset: Output[Dataset]) -> None:
    """Make a small Dataset that stands for the data at a URI, so that no task has to download that data."""
    parameters = dict(locals())
    from tensormill.components.runtime import steps

    steps.reference(parameters)


@component(TINY)
def choose_folder(output_uri: str, output_dataset: Output[Dataset]) -> str:
    """Return the given output folder, or else a new one under the run's pipeline root."""
    parameters = dict(locals())
    from tensormill.components.runtime import steps

    return steps.choose_folder(parameters)
