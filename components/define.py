"""Defining components: their image, resources, retries, and the descriptions that the Kubeflow UI shows."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from kfp import dsl, kubernetes

from tensormill.components import kfp_private
from tensormill.components.options import CPU_IMAGE, GPU_IMAGE, descriptions_of
from tensormill.engine.pods import WORKER, Size
from tensormill.engine.settings import Settings
from tensormill.errors import UsageError

Component = Callable[..., Any]

GPU_TOLERATION = {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}
RETRIES = 3
BACKOFF = "10s"
RETRY_DEADLINE = f"{365 * 24 * 3600}s"
"""KFP's backoff_max_duration counts from the first attempt's start, and also ends a retry that is still running."""
KUBEFLOW_SECRET = "mlpipeline-minio-artifact"
KUBEFLOW_KEYS = {"accesskey": "TENSORMILL_KUBEFLOW_ACCESS_KEY", "secretkey": "TENSORMILL_KUBEFLOW_SECRET_KEY"}
"""The keys of a stock Kubeflow's own store, and the variables in which a task finds them."""
ONE_INPUT = "give exactly one of input_uri and input_dataset."


class TensormillComponent(kfp_private.component_class()):  # type: ignore[misc]
    """A component whose tasks start out with the right retries, cache setting, secret and GPU, in any pipeline."""

    retries: int
    on_cpu: Component | None = None
    """Of a component that asks for a GPU, this is the form that `use_gpu=False` calls."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.on_cpu and kwargs.get("use_gpu") is False:
            return self.on_cpu(*args, **kwargs)
        if kfp_private.pipeline_being_built() == self.name:
            # KFP loads a pipeline that holds a component of its own name as that component alone.
            renamed = kfp_private.recast(self, TensormillComponent, f"run-{self.name}")
            renamed.retries, renamed.on_cpu = self.retries, self.on_cpu
            return renamed(*args, **kwargs)
        takes_either = {"input_uri", "input_dataset"} <= self.component_spec.inputs.keys()
        kwargs = without_absent_dataset(kwargs)
        if takes_either and not args and not kwargs.keys() & {"input_uri", "input_dataset"}:
            raise UsageError(f"{self.name}: {ONE_INPUT}")
        task = super().__call__(*args, **kwargs)
        if kfp_private.pipeline_being_built() is None:
            return task  # It has already run, locally.
        # KFP's cache key ignores the data, and a hit would write nothing. The fingerprint does that job.
        task.set_caching_options(False)
        kubernetes.use_secret_as_env(task, KUBEFLOW_SECRET, KUBEFLOW_KEYS, optional=True)
        if retries := RETRIES if kwargs.get("gate") is False else self.retries:
            task.set_retry(retries, backoff_duration=BACKOFF, backoff_factor=2, backoff_max_duration=RETRY_DEADLINE)
        if self.on_cpu:
            task.set_accelerator_type(kwargs.get("accelerator_type", "nvidia.com/gpu")).set_accelerator_limit(1)
            kubernetes.add_toleration(task, **GPU_TOLERATION)
        return task


def without_absent_dataset(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name != "input_dataset" or value is not None}


def component(
    size: Size, settings: type[Settings] | None = None, *, retries: int = RETRIES, **descriptions: str
) -> Callable[[Callable[..., Any]], Component]:
    """Make a function a component. Its parameters are described if there are `settings` or `descriptions`.

    A task that fails for a verdict has no retries, because KFP cannot tell that from a passing fault.
    """

    def define(function: Callable[..., Any]) -> Component:
        if settings or descriptions:
            describe(function, settings, descriptions)
        defined = _sized(function, size, retries)
        if size.gpu:
            on_cpu = replace(size, gpu=False) if size.needs_torch else WORKER
            # KFP mixes up the settings of two tasks of one name, when their pipeline is called from another.
            defined.on_cpu = _sized(function, on_cpu, retries, suffix="-on-cpu")
        return defined

    return define


def _sized(function: Callable[..., Any], size: Size, retries: int, suffix: str = "") -> TensormillComponent:
    image = GPU_IMAGE if size.gpu or size.needs_torch else CPU_IMAGE
    plain = dsl.component(function, base_image=image, install_kfp_package=False)
    kfp_private.set_resources(plain, size.cpu, size.memory)
    defined: TensormillComponent = kfp_private.recast(plain, TensormillComponent, plain.name + suffix)
    defined.retries = retries
    return defined


def describe(function: Callable[..., Any], settings: type[Settings] | None, descriptions: dict[str, str]) -> None:
    """KFP reads each parameter's description from the docstring, so the settings' own are added there."""
    described = descriptions_of(settings) | descriptions
    lines = [f"    {name}: {described[name]}" for name in inspect.signature(function).parameters]
    function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Args:", *lines])
