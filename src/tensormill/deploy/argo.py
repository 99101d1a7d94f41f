"""Translates a compiled KFP pipeline into an Argo WorkflowTemplate. What it cannot translate is an error."""

import json
import re
from collections.abc import Collection
from typing import Any

from tensormill.deploy import argo_pods
from tensormill.deploy.argo_pods import only, untranslatable
from tensormill.deploy.spec import CONDITION_INPUT, Spec, given_to, inputs_of, origin
from tensormill.formats.documents import Json

_TASK_FIELDS = {"taskInfo", "componentRef", "inputs", "dependentTasks", "cachingOptions", "retryPolicy"}
_TASK_FIELDS |= {"triggerPolicy", "parameterIterator", "iteratorPolicy"}
_SOURCES = {
    "componentInputParameter",
    "componentInputArtifact",
    "taskOutputParameter",
    "taskOutputArtifact",
    "runtimeValue",
}


def workflow_template(spec: Spec, our_images: Collection[str]) -> Json:
    translator = _Translator(spec, our_images)
    root = json.loads(json.dumps(spec.pipeline["root"]))
    if inputs_of(root, "artifacts"):
        raise untranslatable("a pipeline that takes an artifact")
    only(spec.platform.get("platforms", {}), {"kubernetes"}, "the platform")
    only(spec.platform.get("platforms", {}).get("kubernetes", {}), {"deploymentSpec"}, "the Kubernetes setting")
    body: Json = {
        "entrypoint": "root",
        "arguments": {"parameters": list(map(_parameter, spec.parameters.items()))},
    }
    tasks = root["dag"]["tasks"]
    if handlers := [name for name, task in tasks.items() if "strategy" in task.get("triggerPolicy", {})]:
        # In a graph, a task that succeeds after a failure would make the whole workflow succeed.
        handler = tasks.pop(handlers[0])
        if len(handlers) > 1 or not _guards_the_end(handler, tasks):
            raise untranslatable("a task that runs after failures, other than one exit handler around the last tasks")
        handler = {name: value for name, value in handler.items() if name not in ("triggerPolicy", "dependentTasks")}
        translator.add_graph("on-exit", {"dag": {"tasks": {handlers[0]: handler}}})
        body["onExit"] = "on-exit"
    root["dag"].pop("outputs", None)
    translator.add_graph("root", root)
    if secrets := argo_pods.pull_secrets(spec):
        body["imagePullSecrets"] = secrets
    body["templates"] = list(translator.templates.values())
    metadata = {"name": f"tensormill-{spec.name}"}
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "WorkflowTemplate",
        "metadata": metadata,
        "spec": body,
    }


def _guards_the_end(handler: Json, tasks: Json) -> bool:
    """Whether the handler's group waits for every other task. Argo runs a handler when the whole workflow ends."""
    groups = handler.get("dependentTasks", [])
    if len(groups) != 1 or not groups[0].startswith("exit-handler"):
        return False
    return set(tasks) == {groups[0], *tasks[groups[0]].get("dependentTasks", [])}


def _parameter(item: tuple[str, Json]) -> Json:
    name, definition = item
    parameter: Json = {"name": name}
    if "defaultValue" in definition:
        parameter["value"] = _text(definition["defaultValue"], definition)
    if "description" in definition:
        parameter["description"] = definition["description"]
    if definition["parameterType"] == "BOOLEAN":
        parameter["enum"] = ["true", "false"]
    return parameter


def _text(value: Any, definition: Json) -> str:
    if isinstance(value, str) and "{{" in value:
        raise untranslatable(f"the placeholder in {value!r}")
    if definition.get("parameterType") == "NUMBER_INTEGER":
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value)


class _Translator:
    def __init__(self, spec: Spec, our_images: Collection[str]) -> None:
        self._spec, self._our_images = spec, our_images
        self.templates: dict[str, Json] = {}

    def add_graph(self, name: str, component: Json, caller: Json | None = None) -> None:
        """A graph that no task calls takes the workflow's parameters."""
        template: Json = {"name": name}
        self.templates[name] = template
        if caller:
            template["inputs"] = {"parameters": [{"name": key} for key in argo_pods.input_names(component, caller)]}
        tasks, scope = component["dag"]["tasks"], "inputs" if caller else "workflow"
        template["dag"] = {"tasks": [self._task(key, task, component, scope) for key, task in tasks.items()]}
        if limits := [
            task["iteratorPolicy"]["parallelismLimit"] for task in tasks.values() if "iteratorPolicy" in task
        ]:
            template["parallelism"] = min(limits)
        for key, output in component["dag"].get("outputs", {}).get("parameters", {}).items():
            only(output, {"valueFromParameter"}, "the output kind")
            source = output["valueFromParameter"]
            value = self._output(component, source["producerSubtask"], source["outputParameterKey"])
            template.setdefault("outputs", {"parameters": []})["parameters"].append(
                {"name": key, "valueFrom": {"parameter": value}}
            )

    def _task(self, name: str, task: Json, parent: Json, scope: str) -> Json:
        only(task, _TASK_FIELDS, f"in task {name}, the field")
        only(task.get("triggerPolicy", {}), {"condition"}, f"in task {name}, the trigger")
        component, template = self._spec.component(task), task["componentRef"]["name"].removeprefix("comp-")
        if "dag" in component:
            if "retryPolicy" in task:
                raise untranslatable(f"the retry of the nested pipeline {name}")
            self.add_graph(template, component, task)
        else:
            pod = argo_pods.template(self._spec, template, task, self._used_outputs(parent, name), self._our_images)
            template = self._add_pod(pod)
        given = given_to(task)
        translated: Json = {"name": name, "template": template}
        if "dependentTasks" in task:
            translated["dependencies"] = task["dependentTasks"]

        def value(key: str) -> str:
            return self._value(given.get(key), inputs_of(component).get(key, {}), parent, scope)

        loop = task.get("parameterIterator", {})
        if loop:
            items = loop["items"]
            translated["withParam"] = items["raw"] if "raw" in items else value(items["inputParameter"])
        if condition := task.get("triggerPolicy", {}).get("condition"):
            if not (match := re.fullmatch(CONDITION_INPUT.pattern + r" (==|!=) (true|false)", condition)):
                raise untranslatable(f"the condition `{condition}`, which is not a test of one boolean")
            translated["when"] = f"{value(match[1])} {match[2]} {match[3]}"
        translated["arguments"] = {
            "parameters": [
                {"name": key, "value": "{{item}}" if key == loop.get("itemInput") else value(key)}
                for key in argo_pods.input_names(component, task)
            ]
        }
        return translated

    def _add_pod(self, pod: Json) -> str:
        """Returns its template's name. KFP copies a component for each use, and equal copies share one template."""
        for name, known in self.templates.items():
            if known == pod | {"name": name}:
                return name
        if self.templates.setdefault(pod["name"], pod) != pod:
            raise untranslatable(f"two different uses of the component {pod['name']}")
        return str(pod["name"])

    def _value(self, source: Json | None, definition: Json, parent: Json, scope: str) -> str:
        if source is None:
            if "defaultValue" not in definition:
                raise untranslatable("an optional input without a default")
            return _text(definition["defaultValue"], definition)
        only(source, _SOURCES, "the input kind")
        producer, key = origin(source)
        if key is None:
            return _text(source["runtimeValue"]["constant"], definition)
        return self._output(parent, producer, key) if producer else f"{{{{{scope}.parameters.{key}}}}}"

    def _output(self, parent: Json, producer: str, key: str) -> str:
        task = parent["dag"]["tasks"][producer]
        component = self._spec.component(task)
        if "parameterIterator" in task or "condition" in task.get("triggerPolicy", {}):
            raise untranslatable(f"an output collected from the loop or condition {producer}")
        if "dag" in component and key not in component["dag"].get("outputs", {}).get("parameters", {}):
            raise untranslatable(f"an artifact that leaves the nested pipeline {producer}")
        return f"{{{{tasks.{producer}.outputs.parameters.{key}}}}}"

    def _used_outputs(self, parent: Json, name: str) -> set[str]:
        tasks = parent["dag"]["tasks"].values()
        sources = [source for task in tasks for source in task.get("inputs", {}).get("artifacts", {}).values()]
        return {key for producer, key in map(origin, sources) if producer == name and key}
