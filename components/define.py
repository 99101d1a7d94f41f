"""Defining components: their image, resources, retries, and the descriptions that the Kubeflow UI shows."""

import inspect
from collections.abc import Callable
from typing import Any

from kfp import dsl, kubernetes

from tensormill.components import kfp_private
from tensormill.components.options import CPU_IMAGE, GPU_IMAGE, descriptions_of
from tensormill.engine.pods import Size
from tensormill.engine.settings import Settings

Component = Callable[..., Any]

GPU_TOLERATION = {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}
BACKOFF = "10s"
RETRY_DEADLINE = f"{365 * 24 * 3600}s"
"""KFP's backoff_max_duration counts from the first attempt's start, and also ends a retry that is still running."""
PROCESSES = "How many processes share the work, up to the pod's CPU limit. It changes no result."


class TensormillComponent(kfp_private.component_class()):  # type: ignore[misc]
    """A component whose tasks start out with the right retries, cache setting and GPU, in any pipeline."""

    retries: int
    size: Size

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        task = super().__call__(*args, **kwargs)
        if not kfp_private.is_building_pipeline():
            return task  # It has already run, locally.
        # KFP's cache key ignores the data, and a hit would write nothing. The fingerprint does that job.
        task.set_caching_options(False)
        if self.retries:
            task.set_retry(
                self.retries, backoff_duration=BACKOFF, backoff_factor=2, backoff_max_duration=RETRY_DEADLINE
            )
        if not self.size.gpu:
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
        image = GPU_IMAGE if size.gpu else CPU_IMAGE
        plain = dsl.component(function, base_image=image, install_kfp_package=False)
        kfp_private.set_resources(plain, size.cpu, size.memory)
        defined: TensormillComponent = kfp_private.recast(plain, TensormillComponent)
        defined.retries, defined.size = retries, size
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
    described = descriptions_of(settings) | descriptions
    lines = [f"    {name}: {described[name]}" for name in inspect.signature(function).parameters]
    function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Args:", *lines])
