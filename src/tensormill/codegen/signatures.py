"""How options are spelled as the parameters of a Python function, and of a KFP component."""

import json
from dataclasses import dataclass
from typing import Any

from tensormill.engine.options import INPUT_NAMES, Option, options_of
from tensormill.engine.settings import Settings
from tensormill.engine.step import AnyStep


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: str
    default: str | None = None
    """As source text. A required parameter has none."""
    description: str = ""

    def __str__(self) -> str:
        declared = f"{self.name}: {self.annotation}"
        return declared if self.default is None else f"{declared} = {self.default}"


def literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def of_function(settings: type[Settings]) -> tuple[list[Parameter], list[Parameter]]:
    """The positional parameters, which are the input and `out`, and those that take a keyword."""
    options = options_of(settings)
    positional = [option for option in options if option.positional]
    positional += [option for option in options if option.name == "out"]
    keywords = [option for option in options if option not in positional]
    return list(map(_in_function, positional)), list(map(_in_function, keywords))


def _in_function(option: Option) -> Parameter:
    if option.is_path:
        annotation = "Location | Sequence[Location]" if option.is_list else "Location"
    elif option.is_list:
        annotation = f"Sequence[{option.kind.__name__}] | str"
    elif option.choices:
        annotation = f"Literal[{', '.join(map(literal, option.choices))}]"
    else:
        annotation = option.kind.__name__
    if option.takes_none or (option.default is None and not option.required):
        annotation += " | None"
    if option.required:
        return Parameter(option.name, annotation, None, option.description)
    is_single = option.is_list and len(option.default or ()) == 1 and option.kind is str
    default = option.default[0] if is_single else option.default
    return Parameter(option.name, annotation, literal(default), option.description)


def of_component(step: AnyStep) -> list[Parameter]:
    """Return the parameters of a step's component, other than its artifacts."""
    has_units = any(each.work for each in step.passes)
    parameters = [Parameter("input_uri", "str", literal("")), Parameter("input_dataset", "Input[Dataset]", "None")]
    for option in options_of(step.settings):
        if option.name == "device":
            parameters.append(Parameter("use_gpu", "bool", "True"))
            parameters.append(Parameter("accelerator_type", "str", literal("nvidia.com/gpu")))
        elif option.name not in INPUT_NAMES and (has_units or option.name != "unit_size"):
            parameters.append(in_component(option))
    if has_units:
        parameters.append(Parameter("workers", "int", "1" if step.size.gpu else "4"))
        parameters.append(Parameter("fan_out", "str", literal("auto")))
    parameters.append(Parameter("output_subfolder", "str", literal("")))
    if step.gate:
        parameters.append(Parameter("gate", "bool", "True"))
    return parameters


def in_component(option: Option) -> Parameter:
    """KFP has no None and no dependable lists. Both become text, unless the option names a number for None."""
    name = option.name
    if name == "out":
        return Parameter("output_uri", "str", literal(""))
    if option.required:
        return Parameter(name, "str" if option.is_list else option.kind.__name__)
    if option.default is None and option.unset:
        return Parameter(name, option.kind.__name__, literal(option.unset.value))
    if option.default is None:
        return Parameter(name, "str", literal(""))
    if option.is_list:
        return Parameter(name, "str", literal(",".join(map(str, option.default))))
    return Parameter(name, option.kind.__name__, literal(option.default))
