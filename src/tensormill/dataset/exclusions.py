"""The samples that `--exclude-from` leaves out. A sample's name is its path, with `#ID` if its file holds several."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Exclusions:
    """Whole files never reach a step, since `Dataset` takes them out of its listing, with their partners."""

    within: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each file that stays, by URI, the rows, entries, episodes or utterances that go, as they follow the `#`."""

    def numbers(self, uri: str) -> tuple[int, ...]:
        """Those of a file whose samples are numbered, in order."""
        return tuple(sorted(int(name) for name in self.within.get(uri, ()) if name.isdecimal()))
