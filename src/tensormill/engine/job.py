"""A job: one frozen plan, the work folder where its results gather, and the place of its outputs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

from tensormill import storage
from tensormill.engine import results
from tensormill.engine.place import Place
from tensormill.engine.records import Record
from tensormill.engine.results import Result, ResultWriter
from tensormill.engine.settings import Settings
from tensormill.errors import BadFileError, ChangedError, TransientError
from tensormill.formats.manifest import Manifest, checked_name
from tensormill.storage import Entry

S = TypeVar("S", bound=Settings)
P = TypeVar("P")
U = TypeVar("U")
T = TypeVar("T")

PLAN_FORMAT = "tensormill.plan/3"
"""A part of every fingerprint. Raise it when work folders change, or when a wrong result is corrected."""
EARLIER = "earlier"
"""The folder, within a work folder, of the earlier outputs that the job builds on."""


@dataclass(frozen=True)
class Types(Generic[S, P, U]):
    """The classes of a step's settings, plan and units."""

    settings: type[S]
    plan: type[P]
    unit: type[U]


@dataclass(frozen=True)
class StoredPlan:
    """plan.json. It does not name the output folder, which may be renamed or copied with the work in it."""

    format: str
    settings: dict[str, Any]
    plan: str
    """The step's own plan, encoded."""
    offsets: list[int]
    """Where each unit starts in units.jsonl."""
    notes: list[str]
    run: str = ""
    """The run that last made this plan."""
    earlier: str = ""
    """The fingerprint of the earlier output that this plan builds on."""


STORED_PLAN = Record("plan", StoredPlan)


@dataclass(frozen=True)
class Job(Generic[S, P, U]):
    """Small enough to hand from task to task. The plan itself is read from the work folder."""

    folder: str
    manifest_name: str
    step: str
    fingerprint: str
    unit_count: int
    role: str
    types: Types[S, P, U] = field(compare=False, repr=False)

    def reference(self) -> tuple[str, str, str, str, int, str]:
        """What `Step.job` needs to make this job again in another pod."""
        return self.folder, self.manifest_name, self.step, self.fingerprint, self.unit_count, self.role

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def place(self) -> Place:
        return Place(self.folder, self.manifest_name)

    @property
    def store(self) -> storage.Store:
        return storage.at(self.folder)

    @property
    def work_name(self) -> str:
        return f"{self.step}-{self.fingerprint}"

    @property
    def work(self) -> str:
        return f"{self.place.private}/{self.work_name}"

    def in_work(self, name: str) -> str:
        """The URI of a file in the work folder. Use it for every name that was read from a result."""
        try:
            return f"{self.work}/{checked_name(name)}"
        except ValueError:
            raise BadFileError(self.work, f"it names {name!r}, which lies outside it. Remove this folder.") from None

    @cached_property
    def settings(self) -> S:
        """Their `out` is always this job's own folder."""
        return self.types.settings(**{**self._stored.settings, "out": self.folder})

    @cached_property
    def plan(self) -> P:
        return Record("plan", self.types.plan).decode(self._stored.plan.encode())

    @property
    def notes(self) -> list[str]:
        """The draft's notes, for the merge to add to its warnings."""
        return self._stored.notes

    @cached_property
    def earlier(self) -> Manifest | None:
        """The earlier run's manifest, with those outputs that the draft's `reuse` named."""
        return Manifest.load(self.in_work(EARLIER)) if self._stored.earlier else None

    @cached_property
    def _stored(self) -> StoredPlan:
        data = self.store.read(f"{self.work}/plan.json")
        if data is None:
            raise TransientError(f"{self.work}: the plan is gone. Can every task reach this folder? Run again.")
        try:
            return STORED_PLAN.decode(data)
        except ValueError:
            raise TransientError(f"{self.work}: the plan is damaged, or is another version's. Run again.") from None

    def is_done(self) -> bool:
        manifest = self.place.manifest()
        return manifest is not None and manifest.fingerprint == self.fingerprint

    def unit(self, index: int) -> U:
        start, end = self._stored.offsets[index : index + 2]
        return Record("unit", self.types.unit).decode(bytes(self._units.read(start, end - start)))

    @cached_property
    def _units(self) -> storage.Source:
        entry = self.store.stat(f"{self.work}/units.jsonl")
        if entry is None:
            raise TransientError(f"{self.work}: the list of units is gone. Run again.")
        return self.store.open(entry)

    def finished(self, pass_name: str) -> dict[int, Entry]:
        """The units that have a result in one pass."""
        entries, _ = self.store.children(f"{self.work}/{pass_name}")
        named = {storage.basename(entry.uri): entry for entry in entries}
        return {int(name.removesuffix(".npz")): entry for name, entry in named.items() if name.endswith(".npz")}

    def saving(self, pass_name: str, index: int) -> AbstractContextManager[ResultWriter]:
        return results.saving(self.result_uri(pass_name, index))

    def results(self, pass_name: str, load: Callable[[Result], T], indices: Sequence[int] | None = None) -> Iterator[T]:
        """What `load` takes from each unit's result, in the units' order."""
        finished = self.finished(pass_name)
        indices = range(self.unit_count) if indices is None else indices
        if missing := [index for index in indices if index not in finished]:
            raise TransientError(f"{self.work}: {len(missing):,} units of `{pass_name}` have no result. Run again.")

        def read(index: int) -> T:
            return self._load(pass_name, index, finished[index], load)

        if not self.store.high_latency:
            return map(read, indices)
        reading = storage.ahead(read, indices, lambda index: max(1 / 16, finished[index].size / (128 << 20)))
        return (get() for _, get in reading)

    def result(self, pass_name: str, index: int, load: Callable[[Result], T]) -> T:
        entry = self.store.stat(self.result_uri(pass_name, index))
        if entry is None:
            raise TransientError(
                f"{self.result_uri(pass_name, index)}: this intermediate result is missing. Run again."
            )
        return self._load(pass_name, index, entry, load)

    def _load(self, pass_name: str, index: int, entry: Entry, load: Callable[[Result], T]) -> T:
        try:
            return load(Result(entry))
        except BadFileError:
            self.discard(pass_name, [index])
            raise
        except ChangedError:  # A store that ignores conditions lets a duplicated attempt replace a result with its own.
            raise TransientError(f"{entry.uri}: this result was replaced while it was being read. Run again.") from None

    def result_uri(self, pass_name: str, index: int) -> str:
        return f"{self.work}/{pass_name}/{index:06d}.npz"

    def discard(self, pass_name: str, damaged: Sequence[int]) -> None:
        """If any results were damaged on disk, drop them and fail, so that the next run redoes their units."""
        for index in damaged:
            self.store.delete(self.result_uri(pass_name, index))
        if damaged:
            raise TransientError(f"{self.work}: damaged intermediate results were discarded. Run again to redo them.")


AnyJob = Job[Any, Any, Any]
