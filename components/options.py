"""How a component's parameters map to a step's settings. KFP has no None, so some defaults are spelled otherwise."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from tensormill._version import VERSION
from tensormill.engine.options import INPUT_NAMES, Option, options_of
from tensormill.engine.runners import FAN_OUT
from tensormill.engine.settings import Settings
from tensormill.errors import UsageError

S = TypeVar("S", bound=Settings)

CPU_IMAGE = f"tensormill:{VERSION}"
GPU_IMAGE = f"tensormill:{VERSION}-cuda"

_DESCRIPTIONS = {
    "output_uri": (
        "Folder for the outputs: a gs://, s3:// or minio:// URI, or a path on a volume that all pods share. If empty, "
        "a new folder under the run's pipeline root."
    ),
    "output_subfolder": "A folder within output_uri to write to, so that the steps of a chain can share that URI.",
    "gate": "Fail if the check fails. If false, the task keeps its report, and a `gate` task after it fails instead.",
    "counts": "A small reference to the workers' histograms.",
    "input_dataset": "The input as an artifact, in place of input_uri.",
    "output_dataset": "A small reference to the output folder.",
    "fan_out": "Whether to spread the work over pods: auto (by its size), always or never. It changes no result.",
    "workers": "The most pods that share the work. It changes no result.",
    "use_gpu": "Work on a GPU, one for each pod. If false, the work runs on CPU nodes.",
    "accelerator_type": "The Kubernetes resource name of the GPU.",
    "result": "The step's main JSON file.",
    "metrics": "The step's headline figures.",
    "report": "The HTML report.",
}


def descriptions_of(settings: type[Settings] | None) -> dict[str, str]:
    """What the Kubeflow UI says of each parameter that a component with these settings may have."""
    descriptions = dict(_DESCRIPTIONS)
    for option in options_of(settings) if settings else []:
        if option.name in INPUT_NAMES:
            descriptions["input_uri"] = option.description + (" Comma-separated." if option.is_list else "")
        elif option.unset and option.unset.description:
            descriptions[option.name] = option.unset.description
        else:
            descriptions[option.name] = option.description
    return descriptions


def split_uris(text: str) -> list[str]:
    r"""A comma-separated list, in which `\,` is a comma within a name."""
    return [item.strip().replace("\\,", ",") for item in re.split(r"(?<!\\),", text) if item.strip()]


def join_uris(uris: list[str]) -> str:
    return ",".join(uri.replace(",", "\\,") for uri in uris)


def settings_from(kind: type[S], parameters: Mapping[str, Any]) -> S:
    for name in ("input_uri", "output_uri"):
        if name in parameters and not parameters[name].strip():
            raise UsageError(f"{name}: give a URI or a path.")
    if parameters.get("workers", 1) < 1:
        raise UsageError(f"workers: it must be at least 1 (got {parameters['workers']}).")
    if parameters.get("fan_out", "auto") not in FAN_OUT:
        raise UsageError(f"fan_out: it must be auto, always or never (got {parameters['fan_out']!r}).")
    values = {option.name: _value(option, parameters) for option in options_of(kind)}
    return kind.checked(**{name: value for name, value in values.items() if value is not None})


def input_option(kind: type[Settings]) -> Option:
    return next(option for option in options_of(kind) if option.name in INPUT_NAMES)


def _value(option: Option, parameters: Mapping[str, Any]) -> Any:
    """None if the option is not given."""
    if option.name == "out":
        return parameters["output_uri"].strip()
    if option.name == "device":
        return "cuda" if parameters["use_gpu"] else "cpu"
    if option.name in INPUT_NAMES:
        return split_uris(parameters["input_uri"]) if option.is_list else parameters["input_uri"].strip()
    value = parameters.get(option.name)
    if option.unset and value == option.unset.value:
        return None
    if value == "" and option.default is None:
        return None
    if option.is_path and option.is_list and isinstance(value, str):
        return split_uris(value)
    return value
