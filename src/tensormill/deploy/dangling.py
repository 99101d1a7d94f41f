"""Finds references that dangle in a compiled pipeline. KFP compiles some, and a local run can hide them."""

import json
from collections.abc import Iterator

from tensormill.deploy.spec import CONDITION_INPUT, PARAMETER_PLACEHOLDER, Spec, inputs_of, origin, outputs_of
from tensormill.formats.documents import Json


def references(spec: Spec) -> list[str]:
    found = []
    for graph, component in spec.dags():
        tasks = component["dag"]["tasks"]
        for name, task in tasks.items():
            found += [f"{graph}/{name}: {problem}" for problem in _task_problems(spec, component, task)]
        for name, output in component["dag"].get("outputs", {}).get("parameters", {}).items():
            if source := output.get("valueFromParameter"):
                producer, key = source["producerSubtask"], source["outputParameterKey"]
                if producer not in tasks or key not in outputs_of(spec.component(tasks[producer])):
                    found.append(f"{graph}: its output {name} comes from {producer}.{key}, which does not exist")
    return found


def _task_problems(spec: Spec, parent: Json, task: Json) -> Iterator[str]:
    siblings = parent["dag"]["tasks"]
    if task["componentRef"]["name"] not in spec.pipeline["components"]:
        yield f"there is no component {task['componentRef']['name']}"
        return
    component, given = spec.component(task), task.get("inputs", {})
    yield from (
        f"it waits for {name}, which does not exist" for name in task.get("dependentTasks", []) if name not in siblings
    )
    for kind in ("parameters", "artifacts"):
        for name, source in given.get(kind, {}).items():
            producer, key = origin(source)
            if producer is None:
                if key is not None and key not in inputs_of(parent, kind):
                    yield f"its input {name} comes from {key}, which is not declared"
            elif producer not in siblings or key not in outputs_of(spec.component(siblings[producer]), kind):
                yield f"its input {name} comes from {producer}.{key}, which does not exist"
        loop = task.get("parameterIterator") or task.get("artifactIterator") or {}
        for name, definition in inputs_of(component, kind).items():
            if name not in given.get(kind, {}) and not definition.get("isOptional") and name != loop.get("itemInput"):
                yield f"its input {name} is not given"
    executor = spec.executor(component) if "executorLabel" in component else {}
    text = json.dumps([given, executor.get("container", {}).get("resources"), task.get("triggerPolicy")])
    used = {*PARAMETER_PLACEHOLDER.findall(text), *CONDITION_INPUT.findall(text)}
    used |= set(filter(None, [task.get("parameterIterator", {}).get("items", {}).get("inputParameter")]))
    yield from (
        f"it uses {name}, which is not among its inputs" for name in sorted(used - set(given.get("parameters", {})))
    )
