"""Defining components: their image, resources, retries, and the descriptions that the Kubeflow UI shows."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from kfp import dsl, kubernetes
from kfp.dsl import pipeline_context, python_component, structures

from tensormill.components.options import CPU_IMAGE, GPU_IMAGE, description_of
from tensormill.engine.settings import Settings

Component = Callable[..., Any]


class Size(NamedTuple):
    cpu: str
    memory: str
    image: str = CPU_IMAGE


SMALL = Size("1", "1536Mi")
WORKER = Size("2", "3Gi")
"""A pod runs one process for each CPU of its limit, each within 1 GiB."""
GPU = Size("4", "8Gi", GPU_IMAGE)
GPU_TOLERATION = {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}
BACKOFF = "10s"
RETRY_DEADLINE = f"{365 * 24 * 3600}s"
"""KFP's backoff_max_duration counts from the first attempt's start, and also ends a retry that is still running."""
PROCESSES = "How many processes share the work, up to the pod's CPU limit. It changes no result."


class TensormillComponent(python_component.PythonComponent):  # type: ignore[misc]
    """A component whose tasks start out with the right retries, cache setting and GPU, in any pipeline."""

    retries: int

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        task = super().__call__(*args, **kwargs)
        if pipeline_context.Pipeline.get_default_pipeline() is None:
            return task  # It has already run, locally.
        # KFP's cache key ignores the data, and a hit would write nothing. The fingerprint does that job.
        task.set_caching_options(False)
        if self.retries:
            task.set_retry(
                self.retries, backoff_duration=BACKOFF, backoff_factor=2, backoff_max_duration=RETRY_DEADLINE
            )
        if self.component_spec.implementation.container.image != GPU_IMAGE:
            return task
        if kwargs.get("use_gpu") is False:
            return task.set_container_image(CPU_IMAGE)
        task.set_accelerator_type(kwargs.get("accelerator_type", "nvidia.com/gpu")).set_accelerator_limit(1)
        kubernetes.add_toleration(task, **GPU_TOLERATION)
        return task


def component(
    size: Size, settings: type[Settings] | None = None, *, retries: int = 3, **descriptions: str
) -> Callable[[Callable[..., Any]], Component]:
    def define(function: Callable[..., Any]) -> Component:
        _describe(function, settings, descriptions)
        spec = dsl.component(function, base_image=size.image, install_kfp_package=False).component_spec
        resources = structures.ResourceSpec(cpu_request=size.cpu, cpu_limit=size.cpu, memory_request=size.memory)
        spec.implementation.container.resources = resources
        defined = TensormillComponent(spec, function)
        defined.retries = retries
        return defined

    return define


def pipeline(settings: type[Settings], **descriptions: str) -> Callable[[Callable[..., Any]], Component]:
    def define(function: Callable[..., Any]) -> Component:
        _describe(function, settings, descriptions)
        defined: Component = dsl.pipeline(function)
        return defined

    return define


def _describe(function: Callable[..., Any], settings: type[Settings] | None, descriptions: dict[str, str]) -> None:
    """KFP reads each parameter's description from the docstring, so the settings' own are added there."""
    described = {
        name: descriptions.get(name) or description_of(name, settings)
        for name in inspect.signature(function).parameters
    }
    lines = [f"    {name}: {text}" for name, text in described.items()]
    function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Args:", *lines])
