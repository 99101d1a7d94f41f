"""Describes what a program can use of the installed tensormill: its commands, public names and components."""

import contextlib
import inspect
import io
import json
import re
from importlib import import_module

from pydantic import BaseModel

from tensormill.cli.main import execute

REQUIRED = "required"
_TAKE_INTERNAL_TYPES = {"Cluster.apply", "Normalizer.__init__"}


def commands():
    """Each command's flags, with the choices of those that list any."""
    overview = _help()
    names = re.findall(r"(?m)^  (\w+)", overview.partition("Commands:")[2])
    return {"": _flags(overview)} | {name: _flags(_help(name)) for name in names}


def _help(*command):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        execute([*command, "--help"])
    return text.getvalue()


def _flags(help_text):
    flags = {}
    options = help_text.partition("\nOptions:")[2].partition("\nCommands:")[0]
    for entry in re.split(r"\n  (?=-)", options)[1:]:
        heading = re.split(r"  |\n", entry)[0].replace(",", " ").replace(" / ", " ").split()
        value = None if heading[-1].startswith("-") else heading.pop()
        for flag in heading:
            flags[flag] = {"takes a value": value is not None, REQUIRED: "[required]" in entry}
            if value and "|" in value:
                flags[flag]["choices"] = dict.fromkeys(re.findall(r"[\w-]+", value), True)
    return flags


def python():
    """The functions, classes and methods that the public modules export."""
    found = {}
    for module in map(import_module, ("tensormill", "tensormill.loading", "tensormill.deploy")):
        for name in module.__all__:
            found[f"{module.__name__}.{name}"] = _describe(getattr(module, name))
    return found


def _describe(value):
    if not inspect.isclass(value):
        return _parameters(value) if callable(value) else {}
    if issubclass(value, Exception):
        return {"bases": {base.__name__: True for base in value.__mro__[1:-2]}}
    own = [base for base in value.__mro__ if base.__module__.startswith("tensormill.")]
    names = {name for base in own for name in vars(base) if not name.startswith(("_", "model_"))}
    members = {name: _describe(getattr(value, name)) for name in sorted(names)}
    if issubclass(value, BaseModel):
        members["fields"] = {name: {"default": default} for name, default in value().model_dump().items()}
    else:
        members["__init__"] = _parameters(value)
    return {name: member for name, member in members.items() if f"{value.__name__}.{name}" not in _TAKE_INTERNAL_TYPES}


def documented(python_part, manual):
    """The result of `python()` without the names and methods that the manual never mentions."""
    words = {*re.findall(r"\w+", manual), "__init__", "fields", "bases"}
    kept = {}
    for name, members in python_part.items():
        short_name = name.rpartition(".")[2]
        if short_name in words:
            is_class = short_name[0].isupper()
            kept[name] = {key: member for key, member in members.items() if key in words or not is_class}
    return kept


def _parameters(function):
    found = {}
    for position, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        if name == "self" or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        found[name] = {REQUIRED: True} if parameter.default is parameter.empty else {"default": parameter.default}
        if parameter.kind is not parameter.KEYWORD_ONLY:
            found[name]["position"] = position
    return found


def kubeflow():
    """The parameters and outputs of the public components and pipelines."""
    found = {}
    for module in map(import_module, ("tensormill.components", "tensormill.pipelines")):
        for name in module.__all__:
            spec = getattr(module, name).component_spec
            found[f"{module.__name__}.{name}"] = {
                "inputs": {key: _input(value) for key, value in spec.inputs.items()},
                "outputs": {key: value.type for key, value in (spec.outputs or {}).items()},
            }
    return found


def _input(spec):
    return {"type": spec.type, "default": spec.default} if spec.optional else {"type": spec.type, REQUIRED: True}


PARTS = {"commands": commands, "python": python, "kubeflow": kubeflow}


def breaks(released, current, path=""):
    """How `current` would break a program that was written against `released`."""
    if not isinstance(released, dict) or not isinstance(current, dict):
        return [] if released == current else [f"{path}: was {released!r}, and is {current!r}"]
    found = []
    for name, before in released.items():
        if name == REQUIRED and not current.get(REQUIRED):
            continue
        if name in current:
            found += breaks(before, current[name], f"{path}/{name}")
        else:
            found.append(f"{path}/{name}: it is gone")
    for name in current.keys() - released.keys():
        if isinstance(current[name], dict) and current[name].get(REQUIRED) is True:
            found.append(f"{path}/{name}: it is new, but required")
    return found


def snapshot(part):
    """One of `PARTS`, as it is after a trip through JSON."""
    return json.loads(json.dumps(PARTS[part]()))
