"""How a component's parameters map to a step's settings. KFP has no None, so some defaults are spelled otherwise."""

import re
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from tensormill._version import VERSION
from tensormill.engine.settings import Settings
from tensormill.engine.step import Step
from tensormill.errors import UsageError

CPU_IMAGE = f"tensormill:{VERSION}"
GPU_IMAGE = f"tensormill:{VERSION}-cuda"

_UNSET = {"subsample_rate": 0, "shard_id": -1}
_DESCRIPTIONS = {
    "output_uri": "Folder for the outputs: a gs:// URI, or a path on a volume that all pods share.",
    "workers": "How many pods share the work. It changes no result.",
    "use_gpu": "Pool on a GPU, one for each pod. If false, pooling runs on CPU nodes.",
    "accelerator_type": "The Kubernetes resource name of the GPU.",
    "subsample_rate": "Share of the frames to keep. 0 means 0.5, or all with a cluster folder.",
    "shard_id": "Build only this shard, counted from 0. -1 builds and verifies all.",
    "plan": "Where the plan and its work folder are.",
    "part": "Which share of the units this pod takes.",
    "result": "The step's main JSON file.",
    "metrics": "The step's headline figures.",
    "report": "The HTML report.",
}


def step_named(name: str) -> Step:
    step: Step = import_module(f"tensormill.steps.{name}.declaration").STEP
    return step


def description_of(name: str, settings: type[Settings] | None) -> str:
    fields = settings.model_fields if settings else {}
    if name == "input_uri":
        return (
            f"{fields['inputs'].description} Comma-separated."
            if "inputs" in fields
            else str(fields["input"].description)
        )
    return _DESCRIPTIONS.get(name) or str(fields[name].description)


def split_uris(text: str) -> list[str]:
    r"""A comma-separated list, in which `\,` is a comma within a name."""
    return [item.strip().replace("\\,", ",") for item in re.split(r"(?<!\\),", text) if item.strip()]


def join_uris(uris: list[str]) -> str:
    return ",".join(uri.replace(",", "\\,") for uri in uris)


def settings_from(kind: type[Settings], parameters: Mapping[str, Any]) -> Settings:
    options = {name: value for name, value in parameters.items() if name in kind.model_fields}
    options = {name: value for name, value in options.items() if _UNSET.get(name, ...) != value}
    for name in ("input_uri", "output_uri"):
        if not parameters.get(name, "given").strip():
            raise UsageError(f"{name}: give a gs:// URI or a path.")
    options["out"] = parameters["output_uri"].strip()
    if "inputs" in kind.model_fields:
        options["inputs"] = split_uris(parameters["input_uri"])
    elif "input" in kind.model_fields:
        options["input"] = parameters["input_uri"].strip()
    if "device" in kind.model_fields:
        options["device"] = "cuda" if parameters["use_gpu"] else "cpu"
    if parameters.get("workers", 1) < 1:
        raise UsageError(f"workers: it must be at least 1 (got {parameters['workers']}).")
    return kind.checked(**options)
