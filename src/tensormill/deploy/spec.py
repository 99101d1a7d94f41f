"""A compiled pipeline as plain data."""

import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from tensormill.errors import UsageError
from tensormill.formats.documents import Json

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
PARAMETER_PLACEHOLDER = re.compile(r"\{\{\$\.inputs\.parameters\['([^']+)'\]\}\}")
CONDITION_INPUT = re.compile(r"inputs\.parameter_values\['([^']+)'\]")


def find(name: str, *, components: bool) -> Any:
    """One of tensormill's pipelines. With `components`, NAME-component, merge and mixing give components."""
    from tensormill import components as single
    from tensormill import pipelines

    known = {name: getattr(pipelines, name) for name in pipelines.__all__}
    if components:
        known |= {f"{name}-component": getattr(single, name) for name in single.__all__}
        known |= {"merge": single.merge, "mixing": single.mixing}
    # KFP writes a name's underscores as hyphens, so both spellings are taken.
    for candidate, pipeline in known.items():
        if name in (candidate, candidate.replace("_", "-")):
            return pipeline
    raise UsageError(f"There is no pipeline {name!r}. Choose one of: {', '.join(known)}.")


@dataclass
class Spec:
    header: str
    """KFP's leading comments, from which it reads a component's description back."""
    pipeline: Json
    platform: Json

    @classmethod
    def of(cls, pipeline: Any) -> Self:
        from kfp import compiler

        with tempfile.TemporaryDirectory() as folder:
            compiler.Compiler().compile(pipeline, f"{folder}/pipeline.yaml")
            return cls.parse(Path(folder, "pipeline.yaml").read_text())

    @classmethod
    def parse(cls, text: str) -> Self:
        header = re.match(r"(#.*\n)*", text)
        pipeline, *platform = yaml.load_all(text, _LOADER)
        return cls(header[0] if header else "", pipeline, platform[0] if platform else {})

    def dump(self) -> str:
        # Through JSON, so that no object is shared and YAML needs no aliases.
        documents = json.loads(json.dumps([self.pipeline, self.platform] if self.platform else [self.pipeline]))
        return self.header + yaml.safe_dump_all(documents)

    @property
    def name(self) -> str:
        return str(self.pipeline["pipelineInfo"]["name"])

    @property
    def parameters(self) -> Json:
        return inputs_of(self.pipeline["root"])

    def component(self, task: Json) -> Json:
        found: Json = self.pipeline["components"][task["componentRef"]["name"]]
        return found

    def executor(self, component: Json) -> Json:
        found: Json = self.pipeline["deploymentSpec"]["executors"][component["executorLabel"]]
        return found

    def containers(self) -> Iterator[tuple[str, Json]]:
        executors = self.pipeline["deploymentSpec"]["executors"]
        return ((label, executor["container"]) for label, executor in executors.items() if "container" in executor)

    def pod(self, label: str) -> Json:
        """An executor's Kubernetes settings, which start out empty."""
        place = self.platform
        for key in ("platforms", "kubernetes", "deploymentSpec", "executors", label):
            place = place.setdefault(key, {})
        return place

    def dags(self) -> Iterator[tuple[str, Json]]:
        everything = {"root": self.pipeline["root"], **self.pipeline["components"]}
        return ((name, component) for name, component in everything.items() if "dag" in component)

    def tasks(self) -> Iterator[tuple[str, Json]]:
        return (item for _, component in self.dags() for item in component["dag"]["tasks"].items())


def inputs_of(component: Json, kind: str = "parameters") -> Json:
    found: Json = component.get("inputDefinitions", {}).get(kind, {})
    return found


def outputs_of(component: Json, kind: str = "parameters") -> Json:
    found: Json = component.get("outputDefinitions", {}).get(kind, {})
    return found


def given_to(task: Json) -> Json:
    """Where each of a task's inputs comes from. KFP routes one that also sets a resource through a placeholder."""
    given = task.get("inputs", {}).get("parameters", {}) | task.get("inputs", {}).get("artifacts", {})

    def followed(source: Json) -> Any:
        match = PARAMETER_PLACEHOLDER.fullmatch(str(source.get("runtimeValue", {}).get("constant")))
        return given[match[1]] if match else source

    return {name: followed(source) for name, source in given.items()}


def origin(source: Json) -> tuple[str | None, str | None]:
    """The task and the output that an input comes from. An input of the enclosing graph has no task."""
    for kind in ("Parameter", "Artifact"):
        if f"componentInput{kind}" in source:
            return None, source[f"componentInput{kind}"]
        if made := source.get(f"taskOutput{kind}"):
            return made["producerTask"], made[f"output{kind}Key"]
    return None, None
