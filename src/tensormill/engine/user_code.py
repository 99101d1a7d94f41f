"""A function of the user's own, named as MODULE:FUNCTION or as FILE.py:FUNCTION."""

import hashlib
import importlib
import importlib.util
import os
import sys
import types
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from tensormill import storage
from tensormill.engine.process import Terminated
from tensormill.errors import UsageError


@dataclass(frozen=True)
class UserFunction:
    """It goes into a plan, so a change anywhere in its module's source redoes the work. Imported modules do not."""

    module: str
    """A module's name, or a file's URI."""
    name: str
    source_digest: str

    @classmethod
    def named(cls, spelling: str) -> "UserFunction":
        module, _, name = spelling.rpartition(":")
        if not module or not name.isidentifier():
            raise UsageError(f"{spelling!r} names no function. Write MODULE:FUNCTION, or FILE.py:FUNCTION.")
        module = storage.normalize(module) if module.endswith(".py") else module
        return cls(module, name, _digest(_source(module)[1]))

    def load(self) -> Callable[..., Any]:
        function: Callable[..., Any] | None = getattr(_run(self.module, self.source_digest), self.name, None)
        if not callable(function):
            raise UsageError(f"{self.module}: it has no function {self.name!r}.")
        return function

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"


def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call the user's code, whose `sys.exit(0)` would otherwise end the step as if it had succeeded."""
    try:
        return function(*arguments)
    except Terminated:
        raise
    except SystemExit as stop:
        raise RuntimeError(f"it raised SystemExit({stop.code!r})") from stop


def _digest(source: bytes) -> str:
    return hashlib.sha256(source).hexdigest()


def _source(module: str) -> tuple[str, bytes]:
    """Where a module is, and its text. As under `python -m`, it may be in the current folder."""
    if module.endswith(".py"):
        source = storage.at(module).read(module)
        if source is None:
            raise UsageError(f"{module}: there is no such file.")
        return module, source
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    importlib.invalidate_caches()
    try:
        spec = importlib.util.find_spec(module)
    except (ImportError, ValueError):
        spec = None
    if spec is None or not spec.has_location or not spec.origin:
        raise UsageError(
            f"There is no module {module!r} here. Install it, or run from its folder. "
            "On a cluster, put it in the image, or give the URI of its file, as in s3://bucket/code.py:FUNCTION."
        )
    return spec.origin, Path(spec.origin).read_bytes()


@cache
def _run(name: str, source_digest: str) -> types.ModuleType:
    """This runs the very text that was fingerprinted. An import could give an older one, which is in memory."""
    origin, source = _source(name)
    if _digest(source) != source_digest:
        raise UsageError(f"{origin}: it has changed since the run began. Run again.")
    module = types.ModuleType(f"tensormill_user_{source_digest[:16]}")
    module.__file__ = origin
    module.__package__ = "" if name.endswith(".py") else importlib.util.find_spec(name).parent  # type: ignore[union-attr]
    sys.modules[module.__name__] = module  # Dataclasses and pickles look for it there.
    try:
        call(exec, compile(source, origin, "exec"), module.__dict__)
    except Exception as error:
        raise UsageError(f"{origin}: it cannot be loaded. {type(error).__name__}: {error}") from error
    return module
