"""Defining components: their image, resources, retries, and the descriptions that the Kubeflow UI shows."""

import inspect
from collections.abc import Callable
from typing import Any, cast

from kfp import dsl, kubernetes

from tensormill.components import kfp_private
from tensormill.components.options import CPU_IMAGE, GPU_IMAGE, descriptions_of
from tensormill.engine.pods import Size
from tensormill.engine.settings import Settings
from tensormill.errors import UsageError

Component = Callable[..., Any]

GPU_TOLERATION = {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}
BACKOFF = "10s"
RETRY_DEADLINE = f"{365 * 24 * 3600}s"
"""KFP's backoff_max_duration counts from the first attempt's start, and also ends a retry that is still running."""
KUBEFLOW_SECRET = "mlpipeline-minio-artifact"
KUBEFLOW_KEYS = {"accesskey": "TENSORMILL_KUBEFLOW_ACCESS_KEY", "secretkey": "TENSORMILL_KUBEFLOW_SECRET_KEY"}
"""The keys of a stock Kubeflow's own store, and the variables in which a task finds them."""
_ONE_INPUT = "give exactly one of input_uri and input_dataset."
PROCESSES = "How many processes share the work, up to the pod's CPU limit. It changes no result."


class TensormillComponent(kfp_private.component_class()):  # type: ignore[misc]
    """A component whose tasks start out with the right retries, cache setting, secret and GPU, in any pipeline."""

    retries: int
    size: Size

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        takes_dataset = "input_dataset" in inspect.signature(self.python_func).parameters
        kwargs = _without_absent_dataset(kwargs)
        if takes_dataset and not args and not kwargs.keys() & {"input_uri", "input_dataset"}:
            raise UsageError(f"{self.name}: {_ONE_INPUT}")
        task = super().__call__(*args, **kwargs)
        if not kfp_private.is_building_pipeline():
            return task  # It has already run, locally.
        # KFP's cache key ignores the data, and a hit would write nothing. The fingerprint does that job.
        task.set_caching_options(False)
        kubernetes.use_secret_as_env(task, KUBEFLOW_SECRET, KUBEFLOW_KEYS, optional=True)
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


class StepPipeline(kfp_private.pipeline_class()):  # type: ignore[misc]
    """A step's pipeline. KFP cannot leave out a pipeline's artifact input, so `input_dataset` calls another form."""

    of_dataset: Component

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # kfp.local drops the artifacts of a call that has no parameter, and fills one that is left out from the
        # caller's parameter of that name.
        kwargs = {"output_uri": ""} | _without_absent_dataset(kwargs)
        if "input_dataset" not in kwargs:
            return super().__call__(*args, **kwargs)
        if "input_uri" in kwargs:
            raise UsageError(f"{self.name}: {_ONE_INPUT}")
        return self.of_dataset(*args, **kwargs)


def _without_absent_dataset(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name != "input_dataset" or value is not None}


def component(
    size: Size, settings: type[Settings] | None = None, *, public: bool = False, retries: int = 3, **descriptions: str
) -> Callable[[Callable[..., Any]], Component]:
    """Only a `public` component's parameters are described, since a run holds a copy of that text for each pod."""

    def define(function: Callable[..., Any]) -> Component:
        if public:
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


def step_pipeline(settings: type[Settings], of_dataset: Component) -> Callable[[Callable[..., Any]], Component]:
    def define(function: Callable[..., Any]) -> Component:
        defined: Any = pipeline(settings)(function)
        defined.__class__, defined.of_dataset = StepPipeline, of_dataset
        return cast(StepPipeline, defined)

    return define


def when(flag: Any, name: str) -> Any:
    return dsl.If(flag == True, name=name)  # noqa: E712


def unless(flag: Any, name: str) -> Any:
    """In place of `dsl.Else`, which inside a loop compiles to a dangling reference."""
    return dsl.If(flag == False, name=name)  # noqa: E712


def _describe(function: Callable[..., Any], settings: type[Settings] | None, descriptions: dict[str, str]) -> None:
    """KFP reads each parameter's description from the docstring, so the settings' own are added there."""
    described = descriptions_of(settings) | descriptions
    lines = [f"    {name}: {described[name]}" for name in inspect.signature(function).parameters]
    function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Args:", *lines])
