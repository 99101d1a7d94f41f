"""Gives every task that makes artifacts a name of its own.

The Kubeflow UI finds an artifact by its task's name alone. So where a pipeline calls another twice, both calls would
show the report that was written last.
"""

import itertools
import json
import re
from typing import Any

from tensormill.deploy.spec import Spec, outputs_of
from tensormill.formats.documents import Json


def make_unique(spec: Spec) -> None:
    taken = {name for name, _ in spec.tasks()}
    seen: set[str] = set()
    for _, graph in spec.dags():
        for name, task in list(graph["dag"]["tasks"].items()):
            if not outputs_of(spec.component(task), "artifacts"):
                continue
            if name in seen:
                numbered = (f"{name}-{number}" for number in itertools.count(2))
                new_name = next(candidate for candidate in numbered if candidate not in taken)
                taken.add(new_name)
                _rename(spec, graph["dag"], name, new_name)
            seen.add(name)


def _rename(spec: Spec, dag: Json, old: str, new: str) -> None:
    task = dag["tasks"][new] = dag["tasks"].pop(old)
    if task["taskInfo"]["name"] == old:
        task["taskInfo"]["name"] = new
    _redirect(dag, old, new)
    for output in [*outputs_of(spec.component(task)), *outputs_of(spec.component(task), "artifacts")]:
        _rename_channel(spec, dag, f"pipelinechannel--{old}-{output}", f"pipelinechannel--{new}-{output}")
    for sibling in dag["tasks"].values():
        if old in sibling.get("dependentTasks", []):
            sibling["dependentTasks"] = [new if name == old else name for name in sibling["dependentTasks"]]
        if spec.platform and (label := spec.component(sibling).get("executorLabel")):
            _redirect(spec.pod(label), old, new)  # A claim's or secret's name can be a task's output.


def _rename_channel(spec: Spec, dag: Json, old: str, new: str) -> None:
    """A channel takes an output into a loop or condition. kfp.local reads the task's name out of the channel's."""
    whole_name = re.compile(re.escape(old) + r"(?=[\"']|-loop-item)")

    def rewrite(part: Json) -> None:
        rewritten = json.loads(whole_name.sub(new, json.dumps(part)))
        part.update(rewritten)

    for task in dag["tasks"].values():
        if not whole_name.search(json.dumps(task)):
            continue
        rewrite(task)
        component = spec.component(task)
        if "dag" in component:
            rewrite(component["inputDefinitions"])
            _rename_channel(spec, component["dag"], old, new)
        else:
            rewrite(spec.executor(component))
            if spec.platform:
                rewrite(spec.pod(component["executorLabel"]))


def _redirect(value: Any, old: str, new: str) -> None:
    """Point every reference to an output of the task `old` at `new`."""
    if isinstance(value, list):
        for item in value:
            _redirect(item, old, new)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in ("producerTask", "producerSubtask") and item == old:
                value[key] = new
            _redirect(item, old, new)
