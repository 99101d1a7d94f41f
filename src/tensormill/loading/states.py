"""A sampler's saved state, and whether a mixture may resume from it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

from pydantic import Field, NonNegativeInt, ValidationError, model_validator

from tensormill.errors import UsageError
from tensormill.formats import documents
from tensormill.loading.arguments import checked_integer
from tensormill.loading.phases import OTHER_BUCKETS, Earlier, Phases, Recipe

_ROTATION_OF_OLDER_STATES = {"tensormill.sampler/1": False, "tensormill.sampler/2": True}
_CARRY_OVER = (
    "If you changed the mixture on purpose, give open_mixture carry_over=True, and each source goes on where it was."
)


class State(Recipe):
    step: NonNegativeInt
    earlier: list[Earlier] = Field(default_factory=list)

    @model_validator(mode="after")
    def _sources_are_known(self) -> Self:
        for mixture in self.earlier:
            last = max(filter(None, mixture.sources), default=0)
            if len(mixture.sources) != len(mixture.sizes) or last >= len(self.sizes):
                raise ValueError("unknown sources")
        return self

    def resumed(
        self, ours: Recipe, grown_from: Sequence[Sequence[str]], carry_over: bool
    ) -> tuple[Recipe, list[Earlier]]:
        """The mixture that gives the steps from this state on, and those that gave the steps before."""
        fixed = [name for name in ("seed", "global_batch_size") if getattr(self, name) != getattr(ours, name)]
        if fixed:
            changes = (f"{name} changed from {getattr(self, name)} to {getattr(ours, name)}" for name in fixed)
            raise UsageError(f"This state cannot be resumed: {'; '.join(changes)}.")
        changed = "; ".join(self._changes(ours))
        if not changed:
            return ours.model_copy(update={"rotate": self.rotate}), self.earlier
        if not carry_over:
            raise UsageError(f"This state cannot be resumed: {changed}. {_CARRY_OVER}")
        positions = self._positions(ours, grown_from)
        recorded = self.model_dump(exclude={"step", "earlier", "contents"})
        last, earlier = Earlier(**recorded, until=self.step, sources=list(range(len(positions)))), []
        for mixture in (*self.earlier, last):
            sources = [None if source is None else positions[source] for source in mixture.sources]
            earlier.append(mixture.model_copy(update={"until": min(mixture.until, self.step), "sources": sources}))
        return ours, earlier

    def _changes(self, ours: Recipe) -> list[str]:
        saved, now = self.whole_schedule(), ours.whole_schedule()
        differs = {
            "sizes": self.sizes != ours.sizes,
            "weights": saved.pop(0) != now.pop(0),
            "schedule": saved != now,
            "window": self.window != ours.window,
        }
        names = [name for name in differs if differs[name]]
        changes = [f"{name} changed from {getattr(self, name)} to {getattr(ours, name)}" for name in names]
        if not changes and self.buckets != ours.buckets:
            changes.append(OTHER_BUCKETS)
        pairs = enumerate(zip(self.contents or (), ours.contents or (), strict=False))
        return changes + [f"source {source} holds other data" for source, (before, now) in pairs if before != now]

    def _positions(self, ours: Recipe, grown_from: Sequence[Sequence[str]]) -> list[int | None]:
        """Where each of the saved run's sources is in our mixture, if it is."""
        unclaimed = list(range(len(ours.sizes)))
        positions: list[int | None] = []
        for source, size in enumerate(self.sizes):
            same = [source] if source in unclaimed else []
            if self.contents and ours.contents:
                same = [number for number in unclaimed if ours.contents[number] == self.contents[source]]
                same += [number for number in unclaimed if grown_from and self.contents[source] in grown_from[number]]
            positions.append(next((number for number in same if ours.sizes[number] >= size), None))
            unclaimed = [number for number in unclaimed if number != positions[-1]]
        if None in positions and unclaimed:
            raise UsageError(
                f"This state cannot be carried over: its source {positions.index(None)} is not in this mixture, "
                f"whose source {unclaimed[0]} is other data. A pack that changed by more than growing cannot go on "
                "where it was. To replace a source on purpose, keep the old one in the mixture with the weight 0."
            )
        return positions


def dump(step: int, order: Phases) -> dict[str, Any]:
    state = {"format": documents.tag("sampler"), "step": step, **_plain(order.recipe)}
    return state | {"earlier": list(map(_plain, order.earlier))} if order.earlier else state


def _plain(recipe: Recipe) -> dict[str, Any]:
    return recipe.model_dump(mode="json", exclude_defaults=True)


def load(state: Mapping[str, Any]) -> State:
    """A state of any version up to this tensormill's."""
    version = state.get("format") if isinstance(state, Mapping) else None
    if version in (*_ROTATION_OF_OLDER_STATES, documents.tag("sampler")) and "step" in state:
        rotate = _ROTATION_OF_OLDER_STATES.get(str(version), state.get("rotate"))
        with suppress(ValidationError):
            return State.model_validate({**state, "rotate": rotate, "step": checked_integer("step", state["step"])})
    raise UsageError("This is not the state of a MixtureSampler, or it is from a newer tensormill.")
