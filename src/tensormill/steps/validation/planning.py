"""A plan while it is being made. Each layout's planner adds to it."""

from collections.abc import Iterable

from tensormill.dataset.layout_guess import Layout
from tensormill.dataset.listing import Omitted
from tensormill.engine.units import UnitList
from tensormill.errors import BadFileError
from tensormill.steps.validation.model import Output, Postings, RowRange, Samples, ValidatePlan, ValidateUnit
from tensormill.steps.validation.problems import Problem
from tensormill.steps.validation.settings import ValidateSettings


class Planning:
    def __init__(self, settings: ValidateSettings, layout: Layout, roots: list[str]) -> None:
        self.settings = settings
        self.plan = ValidatePlan(layout, roots)
        self.units = UnitList(ValidateUnit)
        self.omitted = Omitted()

    def add(self, part: Samples | RowRange | Postings | Output) -> None:
        self.units.append(ValidateUnit(part))

    def report(self, errors: Iterable[BadFileError]) -> None:
        self.plan.problems += map(Problem.of, errors)

    def finish(self) -> ValidatePlan:
        """The plan, with what was omitted among its problems, and each problem once."""
        self.report(self.omitted.blocked)
        self.plan.problems += [Problem("stray-file", *stray) for stray in self.omitted.strays]
        self.plan.problems = list(dict.fromkeys(self.plan.problems))
        self.plan.exclusions = self.omitted.exclusions()
        return self.plan
