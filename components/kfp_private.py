"""Every use of a part of KFP that it does not document. tests/test_kfp_private.py has a test for each.

pyproject.toml caps kfp at the minor versions where those tests passed. Tasks import this module, and so kfp itself
is imported only inside the functions.
"""

import os
from typing import Any


def is_inside_task() -> bool:
    """In a running task, KFP imports only a part of itself, in which components cannot be defined."""
    return os.environ.get("_KFP_RUNTIME") == "true"


def is_building_pipeline() -> bool:
    """Outside a pipeline's function, calling a component runs it at once."""
    from kfp.dsl import pipeline_context

    return pipeline_context.Pipeline.get_default_pipeline() is not None


def component_class() -> Any:
    """The class of what `dsl.component` returns. A subclass can change each task as it is made."""
    from kfp.dsl import python_component

    return python_component.PythonComponent


def recast(component: Any, subclass: Any) -> Any:
    """The same component, as an instance of a subclass of `component_class()`."""
    return subclass(component.component_spec, component.python_func)


def set_resources(component: Any, cpu: str, memory: str) -> None:
    """KFP sets resources only on tasks, which leaves a component that is compiled alone with none."""
    from kfp.dsl import structures

    resources = structures.ResourceSpec(cpu_request=cpu, cpu_limit=cpu, memory_request=memory)
    component.component_spec.implementation.container.resources = resources
