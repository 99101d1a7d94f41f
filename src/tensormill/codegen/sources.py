"""The generated source files, by their paths in the repository."""

import subprocess
import sys
import textwrap
from collections import Counter
from pathlib import Path
from typing import Any

import jinja2

from tensormill.codegen import signatures
from tensormill.engine.options import options_of
from tensormill.engine.step import AnyStep
from tensormill.steps import NAMES, step_named

_PACKAGE = Path("src", "tensormill")
_OTHER_COMPONENTS = ("count_values", "gate", "merge_histograms", "reference")
_WIDTH = 120


def of_steps() -> dict[Path, str]:
    """This imports no component, so it works however stale those are."""
    steps = [step_named(name) for name in NAMES]
    commands = [command for step in steps for command in (step.command, *(tool.command for tool in step.tools))]
    _check(steps, commands)
    functions = [command.replace("-", "_") for command in commands]
    files = {
        _PACKAGE / "__init__.py": _render("package", functions=sorted([*functions, "inspect", "status"])),
        _PACKAGE / "functions.py": _render("functions", steps=steps),
        _PACKAGE / "cli/step_commands.py": _render("step_commands", steps=steps),
        Path("components/__init__.py"): _render("components_package", names=sorted([*NAMES, *_OTHER_COMPONENTS])),
    }
    for name, step in [*zip(NAMES, steps, strict=True), ("count_values", step_named("statistics"))]:
        files[Path("components", name, "__init__.py")] = ""
        files[Path("components", name, "component.py")] = _render("component", name=name, step=step)
    return files


def of_preprocess() -> dict[Path, str]:
    """This imports the steps' components, so those are written first."""
    from tensormill.components.preprocess.settings import PreprocessSettings, Started

    parameters = [signatures.in_component(option) for option in options_of(PreprocessSettings)]
    text = _render("preprocess", parameters=parameters, outputs=Started.__annotations__)
    return {Path("components/preprocess/first_and_last.py"): text}


def _check(steps: list[AnyStep], commands: list[str]) -> None:
    for name, step in zip(NAMES, steps, strict=True):
        if step.name != name:
            raise ValueError(f"steps/{name}: the step is called {step.name}, but must have its package's name.")
        if not step.command or not step.description:
            raise ValueError(f"{name}: give the step a command and a description.")
    if repeated := [name for name, count in Counter(commands).items() if count > 1]:
        raise ValueError(f"{repeated[0]}: two commands have this name.")


def _render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tensormill.codegen"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"literal": signatures.literal, "docstring": _in_docstring, "long_literal": _long_literal}
    source = environment.get_template(f"{template}.py.jinja").render(signatures=signatures, **values)
    formatter = [sys.executable, "-m", "ruff", "format", "--isolated", f"--line-length={_WIDTH}", "-"]
    return subprocess.check_output(formatter, input=source, encoding="utf-8")


def _in_docstring(text: str, indent: int = 4) -> str:
    """Wrap the text, indent its later lines, and escape whatever would end a docstring."""
    lines = textwrap.wrap(signatures.literal(text)[1:-1], _WIDTH - indent - len('""""""'), break_on_hyphens=False)
    return f"\n{' ' * indent}".join(lines)


def _long_literal(text: str) -> str:
    """Cut a text into adjacent literals that each fit a line, which ruff does not do."""
    return " ".join(map(signatures.literal, textwrap.wrap(text, _WIDTH - 16, drop_whitespace=False)))
