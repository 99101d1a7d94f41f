"""Whether two sets of statistics describe the same features."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from tensormill.distributions.finished import Feature
from tensormill.errors import counted


@dataclass(frozen=True)
class Match:
    pairs: list[tuple[int, int]] = field(default_factory=list)
    """The places, on each side, of the features that go together dimension by dimension."""
    unmatched: list[str] = field(default_factory=list)
    """A sentence for each feature that one side lacks."""
    conflicts: list[str] = field(default_factory=list)
    """A sentence for each feature whose dimensions differ."""
    doubts: list[str] = field(default_factory=list)
    """Warnings about the pairs."""


def match(features: Sequence[Feature], others: Sequence[Feature], there: str) -> Match:
    """`there` is what messages call the `others`."""
    found, partners = Match(), _partners(features, others)
    for place, feature in enumerate(features):
        other_place = partners.get(place)
        if other_place is None:
            found.unmatched.append(f"There is nothing in {there} to match {_called(feature)}.")
        elif conflict := _conflict(feature, others[other_place], there):
            found.conflicts.append(conflict)
        else:
            found.pairs.append((place, other_place))
            found.doubts.extend(_doubts(feature, others[other_place], there))
    left = [other for place, other in enumerate(others) if place not in partners.values()]
    found.unmatched.extend(f"Only {there} has {_called(other)}." for other in left)
    return found


def _partners(features: Sequence[Feature], others: Sequence[Feature]) -> dict[int, int]:
    """By name, and what is left by key, since one side may have been renamed for an export."""
    if len(features) == len(others) == 1:
        return {0: 0}
    partners: dict[int, int] = {}
    for label in (attrgetter("name"), attrgetter("key")):
        free = {label(other): place for place, other in enumerate(others) if place not in partners.values()}
        for place, feature in enumerate(features):
            if place not in partners and label(feature) in free:
                partners[place] = free.pop(label(feature))
    return partners


def _called(feature: Feature) -> str:
    return f"the feature {feature.name!r}" if feature.has_name else "the feature"


def _conflict(feature: Feature, other: Feature, there: str) -> str | None:
    if feature.dims != other.dims:
        return (
            f"The width of {_called(feature)} is {counted(feature.dims, 'dimension')}, but {other.dims:,} in {there}."
        )
    renamed = _first_renamed(feature, other)
    if renamed and sorted(feature.names or ()) == sorted(other.names or ()):
        return f"The dimensions of {_called(feature)} are in another order in {there}: {renamed}."
    return None


def _doubts(feature: Feature, other: Feature, there: str) -> list[str]:
    doubts = []
    if feature.has_name and other.has_name and feature.name != other.name and feature.key != other.key:
        doubts.append(f"{feature.name!r} was taken for {other.name!r} of {there}, since each is the only feature.")
    if renamed := _first_renamed(feature, other):
        doubts.append(f"The dimensions of {_called(feature)} have other names in {there}: {renamed}.")
    return doubts


def _first_renamed(feature: Feature, other: Feature) -> str | None:
    for dim, (name, other_name) in enumerate(zip(feature.names or (), other.names or (), strict=False)):
        if name != other_name:
            return f"dimension {dim} is {name!r} here, and {other_name!r} there"
    return None
