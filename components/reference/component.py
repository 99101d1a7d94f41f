"""The `reference` component."""

from kfp.dsl import Dataset, Output

from tensormill.components.define import component
from tensormill.engine.pods import Size


@component(Size("500m", "512Mi"), public=True, retries=0, uri="The folder or file that the dataset stands for.")
def reference(uri: str, output_dataset: Output[Dataset]) -> None:
    """Make a small Dataset that stands for the data at a URI, so that no task has to download that data."""
    from tensormill.components import runtime

    runtime.reference(uri, output_dataset)
