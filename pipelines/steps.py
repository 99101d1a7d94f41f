"""The pipeline of each step. It has the parameters of the step's component, and returns the output's URI."""

from typing import Any

from tensormill import components
from tensormill.components.define import Component
from tensormill.components.reference.component import choose_folder
from tensormill.pipelines.define import step_pipeline, when


def measure(**options: Any) -> Any:
    """Add the two tasks that take statistics, and return the second."""
    counted = components.count_values(**options)
    return components.merge_histograms(counts=counted.outputs["counts"])


def gated(check: Component, **options: Any) -> Any:
    """Add a check and its gate, and return the gate. So the check keeps its report when the run fails."""
    checked = check(**options, gate=False)
    return components.gate(verdict=checked.outputs["output_dataset"])


def on_either_device(step: Component, output_uri: Any, use_gpu: Any, **options: Any) -> Any:
    """Add a step twice, since a task's image and GPU are fixed when it is compiled. Return the output's URI."""
    folder = choose_folder(output_uri=output_uri).outputs["Output"]
    with when(use_gpu, "on a GPU"):
        step(**options, output_uri=folder, use_gpu=True)
    with when(use_gpu, "on CPUs", value=False):
        step(**options, output_uri=folder, use_gpu=False)
    return folder


@step_pipeline
def validation(**options: Any) -> Any:
    return gated(components.validation, **options).outputs["Output"]


@step_pipeline
def statistics(**options: Any) -> Any:
    return measure(**options).outputs["Output"]


@step_pipeline
def drift(**options: Any) -> Any:
    return gated(components.drift, **options).outputs["Output"]


@step_pipeline
def packing(**options: Any) -> Any:
    return components.packing(**options).outputs["Output"]


@step_pipeline
def pooling(**options: Any) -> Any:
    return on_either_device(components.pooling, **options)


@step_pipeline
def encoding(**options: Any) -> Any:
    return on_either_device(components.encoding, **options)


@step_pipeline
def kmeans(**options: Any) -> Any:
    return on_either_device(components.kmeans, **options)


@step_pipeline
def pca(**options: Any) -> Any:
    return on_either_device(components.pca, **options)


@step_pipeline
def sharding(**options: Any) -> Any:
    return components.sharding(**options).outputs["Output"]
