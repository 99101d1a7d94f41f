"""Runs a WorkflowTemplate's own container commands on this machine, in dependency order."""

import graphlib
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path


class FailedError(Exception):
    pass


class Workflow:
    def __init__(self, document, **arguments):
        self._spec = document["spec"]
        self._templates = {template["name"]: template for template in self._spec["templates"]}
        values = {parameter["name"]: parameter.get("value") for parameter in self._spec["arguments"]["parameters"]}
        self._globals = {f"workflow.parameters.{name}": str(value) for name, value in (values | arguments).items()}
        self.pods = []

    def run(self):
        try:
            self._call(self._spec["entrypoint"], {})
        finally:
            if "onExit" in self._spec:
                self._call(self._spec["onExit"], {})

    def _call(self, name, arguments):
        template = self._templates[name]
        assert set(arguments) == {parameter["name"] for parameter in template.get("inputs", {}).get("parameters", [])}
        scope = self._globals | {f"inputs.parameters.{key}": value for key, value in arguments.items()}
        return self._graph(template, scope) if "dag" in template else self._pod(template, scope)

    def _graph(self, template, scope):
        tasks = {task["name"]: task for task in template["dag"]["tasks"]}
        for name in graphlib.TopologicalSorter(
            {n: task.get("dependencies", []) for n, task in tasks.items()}
        ).static_order():
            task = tasks[name]
            left, operator, right = _fill(task.get("when", "true == true"), scope).split()
            if (left == right) != (operator == "=="):
                continue
            for item in json.loads(_fill(task.get("withParam", "[null]"), scope)):
                arguments = {
                    p["name"]: _fill(p["value"], scope | {"item": item}) for p in task["arguments"]["parameters"]
                }
                outputs = self._call(task["template"], arguments)
                scope |= {f"tasks.{name}.outputs.parameters.{key}": value for key, value in outputs.items()}
        return {
            p["name"]: _fill(p["valueFrom"]["parameter"], scope)
            for p in template.get("outputs", {}).get("parameters", [])
        }

    def _pod(self, template, scope):
        self.pods.append(template["name"])
        container = template["container"]
        secrets = [key for variable in container["env"] if (key := variable.get("valueFrom", {}).get("secretKeyRef"))]
        assert all(secret.get("optional") for secret in secrets)  # There are none here.
        environment = {v["name"]: _fill(v["value"], scope) for v in container["env"] if "value" in v}
        with tempfile.TemporaryDirectory() as disk:  # It stands for the pod's own file system.
            environment |= {"OUTPUTS": disk + environment["OUTPUTS"], "TMPDIR": disk, "TENSORMILL_WORKERS": "1"}
            environment["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
            command = [_fill(part, scope) for part in container["command"]]
            ran = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
            if ran.returncode:
                raise FailedError(template["name"], ran.returncode, ran.stderr)
            return {
                p["name"]: Path(disk + p["valueFrom"]["path"]).read_text() for p in template["outputs"]["parameters"]
            }


def _fill(text, scope):
    return re.sub(r"\{\{(.*?)\}\}", lambda match: scope[match[1]], text)
