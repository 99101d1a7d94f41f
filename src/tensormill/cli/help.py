"""What `--help` shows."""

import importlib.util
import json
from pathlib import Path
from typing import Any

from typer.core import TyperCommand

from tensormill.errors import UsageError

_SIZES = (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10))
_PLACEHOLDERS = {"NUMBER_INTEGER": "N", "NUMBER_DOUBLE": "NUMBER", "BOOLEAN": "true|false", "STRING": "TEXT"}


# Contexts and formatters are typed as Any: they are click's classes in some versions of typer, and its own in others.
class Command(TyperCommand):
    """Shows each argument as a user types it. Left alone, typer adds its Python type."""

    def _arguments(self) -> list[Any]:
        return [parameter for parameter in self.params if parameter.param_type_name == "argument"]

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *map(_as_typed, self._arguments())]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        if self._arguments():
            with formatter.section("Arguments"):
                formatter.write_dl([(_as_typed(argument), argument.help) for argument in self._arguments()])
        options = [parameter for parameter in self.get_params(ctx) if parameter.param_type_name == "option"]
        with formatter.section("Options"):
            formatter.write_dl([_option_record(option, ctx) for option in options])


class PipelineCommand(Command):
    """Its help ends with the parameters of the pipeline that the command line names."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        values, _, _ = self.make_parser(ctx).parse_args(list(args))
        ctx.meta["pipeline"] = values.get("pipeline")
        return super().parse_args(ctx, args)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        name = ctx.meta.get("pipeline")
        if not isinstance(name, str):
            formatter.write_paragraph()
            formatter.write_text(f"The pipelines: {', '.join(_compiled(components=False))}.")
            formatter.write_text(f"`{ctx.command_path} PIPELINE --help` lists the parameters of one.")
            return
        parameters = _parameters(name, self.name)
        required_first = sorted(parameters, key=lambda each: (parameters[each].get("isOptional", False), each))
        given = "given when it is run" if self.name == "compile" else "each given as --param NAME=VALUE"
        with formatter.section(f"Parameters of {name}, {given}"):
            formatter.write_dl([_record(each, parameters[each]) for each in required_first] or [("none", "")])


def byte_size(count: int) -> str:
    """As an option takes it: 2GiB."""
    for suffix, size in _SIZES:
        if count and count % size == 0:
            return f"{count // size}{suffix}"
    return str(count)


def _option_record(option: Any, ctx: Any) -> tuple[str, str]:
    """Says what is required and what is the default in sentences, as the steps' own descriptions do."""
    flags, _ = option.get_help_record(ctx)
    if option.required:
        return flags, f"{option.help} Required."
    if option.default is None or option.is_flag:
        return flags, option.help
    return flags, f"{option.help} Default: {option.default}."


def _as_typed(argument: Any) -> str:
    name = f"{argument.metavar}..." if argument.nargs == -1 else argument.metavar
    return str(name) if argument.required else f"[{name}]"


def _parameters(name: str, command: str | None) -> Any:
    if command == "submit" and ("." in name or "/" in name):
        from tensormill.deploy import Cluster, pipeline_file

        return pipeline_file.load(name, Cluster()).parameters
    import yaml

    known = _compiled(components=command == "compile")
    if name not in known:
        raise UsageError(f"There is no pipeline {name!r}. Choose one of: {', '.join(known)}.")
    pipeline, *_ = yaml.load_all(known[name].read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return pipeline["root"]["inputDefinitions"]["parameters"]


def _compiled(*, components: bool) -> dict[str, Path]:
    """The YAML that is installed with tensormill, by name. Reading it spares the seconds that importing kfp takes."""
    files = {path.stem: path for path in sorted(_folder("tensormill.pipelines").glob("compiled/*.yaml"))}
    if components:
        files |= {f"{path.stem}-component": path for path in sorted(_folder("tensormill.components").glob("*/*.yaml"))}
        files |= {name: files[f"{name}-component"] for name in ("merge", "mixing")}
    return files


def _folder(package: str) -> Path:
    found = importlib.util.find_spec(package)
    assert found
    assert found.origin
    return Path(found.origin).parent


def _record(name: str, parameter: dict[str, Any]) -> tuple[str, str]:
    kind, default = parameter["parameterType"], parameter.get("defaultValue")
    placeholder = "URI" if name.endswith("_uri") else _PLACEHOLDERS.get(kind, "JSON")
    if kind == "NUMBER_INTEGER" and default is not None:
        default = int(default)  # KFP stores every number as a double.
        if name == "unit_size":
            placeholder, default = "SIZE", byte_size(default)
    text = parameter.get("description", "")
    if not parameter.get("isOptional"):
        text += " Required."
    elif default not in (None, ""):
        text += f" Default: {default if isinstance(default, str) else json.dumps(default)}."
    return f"{name}={placeholder}", text.strip()
