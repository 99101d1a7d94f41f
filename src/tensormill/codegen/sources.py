"""The generated source files, by their paths in the repository."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from tensormill.codegen import signatures
from tensormill.engine.loops import loops_after
from tensormill.engine.options import options_of
from tensormill.engine.pods import WORKER, Pod
from tensormill.engine.step import AnyStep
from tensormill.steps import NAMES, step_named

_PACKAGE = Path("src", "tensormill")


class OnePod(NamedTuple):
    """The tasks with which a step's pipeline does small work."""

    on_cpu: Pod
    on_gpu: Pod | None
    gate: Pod | None


def of_steps() -> dict[Path, str]:
    """This imports no component or pipeline, so it works however stale those are."""
    steps = [step_named(name) for name in NAMES]
    _check(steps)
    functions = sorted(command.replace("-", "_") for step in steps for command in _commands(step))
    pipelines = [step.name for step in steps if step.plan_pod]
    files = {
        _PACKAGE / "__init__.py": _render("package", functions=sorted([*functions, "inspect", "status"])),
        _PACKAGE / "functions.py": _render("functions", steps=steps),
        _PACKAGE / "cli/step_commands.py": _render("step_commands", steps=steps),
        Path("components/__init__.py"): _render("components_package", names=sorted([*NAMES, "reference"])),
        Path("pipelines/__init__.py"): _render("pipelines_package", names=sorted([*pipelines, "preprocess"])),
    }
    for step in steps:
        values = {"step": step, "one_pod": _one_pod(step)}
        files[Path("components", step.name, "__init__.py")] = ""
        files[Path("components", step.name, "component.py")] = _render("components", **values)
        if step.plan_pod:
            files[Path("pipelines", f"{step.name}.py")] = _render("pipeline", pods=_pods(step), **values)
    return files


def of_preprocess() -> dict[Path, str]:
    """This imports the steps' components, so those are written first."""
    from tensormill.components.preprocess.routing import Routes
    from tensormill.components.preprocess.settings import PreprocessSettings

    parameters = [signatures.in_component(option) for option in options_of(PreprocessSettings)]
    routes = {name: "bool" if kind is bool else "list[str]" for name, kind in Routes.__annotations__.items()}
    text = _render("preprocess", parameters=parameters, routes=routes)
    return {Path("components/preprocess/first_and_last.py"): text}


def _commands(step: AnyStep) -> list[str]:
    return [step.command, *(tool.command for tool in step.tools)]


def _pods(step: AnyStep) -> list[Pod]:
    of_passes = [pod for each in step.passes for pod in (each.work_pod, each.gpu_pod, each.merge_pod)]
    of_folds = [each.fold.pod for each in step.passes if each.fold]
    return [pod for pod in (step.plan_pod, *of_passes, *of_folds, step.gate_pod, *_one_pod(step)) if pod]


def _one_pod(step: AnyStep) -> OnePod:
    on_cpu = Pod(f"{step.name}_in_one_pod", WORKER if step.size.gpu else step.size, "Do all that is left of the plan.")
    on_gpu = Pod(f"{step.name}_on_one_gpu", step.size, "Do all that is left of the plan, on a GPU.")
    # A gate of its own, since no task can follow an If, and one component in two roles compiles unstably.
    gate = replace(step.gate_pod, name=f"{step.gate_pod.name}_for_one_pod") if step.gate_pod else None
    return OnePod(on_cpu, on_gpu if step.size.gpu else None, gate)


def _check(steps: list[AnyStep]) -> None:
    """Refuse declarations that would give a pipeline that leaves work undone, or names that hide each other."""
    for name, step in zip(NAMES, steps, strict=True):
        if step.name != name:
            raise ValueError(f"steps/{name}: the step is called {step.name}, but must have its package's name.")
        if not step.command or not step.description:
            raise ValueError(f"{name}: give the step a command and a description.")
        if step.plan_pod:
            _check_pods(step)
    pod_names = [*NAMES, "reference", *(pod.name for step in steps for pod in _pods(step))]
    command_names = [command for step in steps for command in _commands(step)]
    for names in (pod_names, command_names):
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"{repeated[0]}: two pods or two commands have this name.")


def _check_pods(step: AnyStep) -> None:
    if step.gate and not step.gate_pod:
        raise ValueError(f"{step.name}: its gate needs a gate_pod.")
    for each in step.passes:
        needs_merge_pod = each.merge or not each.work_pod or each is step.passes[-1]
        if needs_merge_pod and not each.merge_pod:
            raise ValueError(f"{step.name}: the pass {each.name} needs a merge_pod.")
        if each.fold and not step.passes[0].fold:
            raise ValueError(f"{step.name}: only a first pass that prepares a fold can share out later folds.")
        if each.fold and each.fold.prepare and (each.merge or not each.merge_pod):
            raise ValueError(f"{step.name}: {each.name} prepares a fold: give it a merge_pod, and no merge.")
        if each.gpu_pod and not (each.work_pod and "device" in step.settings.model_fields):
            raise ValueError(f"{step.name}: a gpu_pod needs a work_pod beside it, and an option called device.")


def _render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tensormill.codegen"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"literal": signatures.literal, "docstring": _in_docstring}
    return environment.get_template(f"{template}.py.jinja").render(
        signatures=signatures, loops_after=loops_after, **values
    )


def _in_docstring(text: str) -> str:
    """The text, with whatever would end a docstring escaped."""
    return signatures.literal(text)[1:-1]
