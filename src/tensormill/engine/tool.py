"""A command and function that is no step: it has no plan to resume, and no component."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic

from tensormill.engine.job import S


@dataclass(frozen=True)
class Tool(Generic[S]):
    command: str
    description: str
    settings: type[S]
    run: Callable[[S], str]
    """Does the work, and returns a line that sums it up."""

    def call(self, options: Mapping[str, Any]) -> str:
        """Run it from its Python function's arguments, and return the output's URI."""
        settings = self.settings.checked(**options)
        self.run(settings)
        return settings.out
