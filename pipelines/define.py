"""Defining pipelines: their parameters' descriptions, and the settings that check those parameters before a run."""

import inspect
from collections.abc import Callable
from typing import Any

from kfp import dsl

from tensormill import components
from tensormill.components import kfp_private
from tensormill.components.define import ONE_INPUT, Component, describe, without_absent_dataset
from tensormill.engine.settings import Settings
from tensormill.errors import UsageError
from tensormill.steps import step_named

Function = Callable[..., Any]

_ONLY_IN_COMPONENTS = ("input_uri", "input_dataset", "output_subfolder", "gate")


def pipeline(settings: type[Settings], **descriptions: str) -> Callable[[Function], Component]:
    """Make a function a pipeline. `settings` describe its parameters, and check them before a run starts."""

    def define(function: Function) -> Component:
        describe(function, settings, descriptions)
        defined: Any = dsl.pipeline(function)
        defined.settings = settings
        return defined  # type: ignore[no-any-return]

    return define


def when(flag: Any, name: str, value: bool = True) -> Any:
    """Open a group of tasks that run only if a flag has this value. No task outside can follow them."""
    return dsl.If(flag == value, name=name)


class StepPipeline(kfp_private.pipeline_class()):  # type: ignore[misc]
    """A step's pipeline. KFP cannot leave out a pipeline's artifact input, so `input_dataset` calls another form."""

    of_dataset: Component

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # kfp.local drops the artifacts of a call that has no parameter, and fills one that is left out from the
        # caller's parameter of that name.
        kwargs = {"output_uri": ""} | without_absent_dataset(kwargs)
        if "input_dataset" not in kwargs:
            return super().__call__(*args, **kwargs)
        if "input_uri" in kwargs:
            raise UsageError(f"{self.name}: {ONE_INPUT}")
        return self.of_dataset(*args, **kwargs)


def step_pipeline(tasks: Function) -> Component:
    """Make the pipeline of the step that the function is named after.

    The pipeline has the parameters of that step's component. The function gets them all by keyword, adds the tasks, and
    returns the output's URI.
    """
    defined: Any = _form(tasks, "input_uri", str)
    defined.__class__, defined.of_dataset = StepPipeline, _form(tasks, "input_dataset", dsl.Input[dsl.Dataset])
    return defined  # type: ignore[no-any-return]


def _form(tasks: Function, input_name: str, input_type: Any) -> Component:
    step, component = step_named(tasks.__name__), getattr(components, tasks.__name__)
    parameters = [inspect.Parameter(input_name, inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=input_type)]
    for name, parameter in inspect.signature(component.python_func).parameters.items():
        if name in component.component_spec.inputs and name not in _ONLY_IN_COMPONENTS:
            parameters.append(parameter)
    signature = inspect.Signature(parameters, return_annotation=str)

    def function(*channels: Any) -> Any:
        return tasks(**signature.bind(*channels).arguments)

    function.__name__, function.__doc__ = step.name, step.description
    function.__signature__ = signature  # type: ignore[attr-defined]
    return pipeline(step.settings)(function)
