"""What replaces torchscale's helpers: iterators that save and restore their position, and `apply_to_sample`.

The iterators follow infinibatch's protocol and torchdata's.
"""

import copy
import itertools
import random
from abc import abstractmethod
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tensormill.errors import UsageError
from tensormill.formats.dtypes import Array
from tensormill.loading.arguments import checked_integer, checked_weights

T = TypeVar("T")
State = Mapping[str, Any]


class _Checkpointable(Iterator[T]):
    @abstractmethod
    def getstate(self) -> dict[str, Any]: ...

    @abstractmethod
    def setstate(self, checkpoint: State | None) -> None:
        """Restore a state, also one that went through JSON. None rewinds."""

    def state_dict(self) -> dict[str, Any]:
        return self.getstate()

    def load_state_dict(self, state: State | None) -> None:
        self.setstate(state)

    def close(self) -> None:
        """Release what the iterator holds."""


with suppress(ImportError):  # infinibatch's own iterators insist on its base class.
    from infinibatch.iterators import CheckpointableIterator

    CheckpointableIterator.register(_Checkpointable)


class WeightIterator(_Checkpointable[int]):
    """Endlessly draws an index by weight, exactly as `random.Random(seed).choices` does."""

    def __init__(self, weights: Iterable[float], seed: Any) -> None:
        self.weights, self.seed = checked_weights(weights), seed
        self._indices, self._cumulative = range(len(self.weights)), list(itertools.accumulate(self.weights))
        self._random = random.Random(int(seed) if hasattr(seed, "__index__") else seed)
        self._start = self._random.getstate()

    def __next__(self) -> int:
        return self._random.choices(self._indices, cum_weights=self._cumulative)[0]

    def getstate(self) -> dict[str, Any]:
        return {"random_state": self._random.getstate()}

    def setstate(self, checkpoint: State | None) -> None:
        try:
            version, words, gauss = (checkpoint["random_state"] if checkpoint else None) or self._start
            self._random.setstate((version, tuple(words), gauss))
        except (KeyError, TypeError, ValueError, OverflowError):
            raise UsageError("This is not the state of a WeightIterator.") from None


class _Protocol(NamedTuple):
    """The names of the methods by which a source saves and restores itself."""

    save: str
    load: str


def _protocol_of(source: object) -> _Protocol | None:
    for protocol in (_Protocol("getstate", "setstate"), _Protocol("state_dict", "load_state_dict")):
        if hasattr(source, protocol.save) and hasattr(source, protocol.load):
            return protocol
    return None


class NativeCheckpointableIterator(_Checkpointable[T]):
    """Makes any iterable checkpointable.

    A source that can save itself does so, and any other is restored by skipping items. A one-shot source, such as
    a generator, can only be restored to a later point.
    """

    def __init__(self, iterable: Iterable[T]) -> None:
        self._source = iterable
        self._protocol = _protocol_of(iterable)
        self._start = self._source_state()
        self._iterator, self._count = iter(iterable), 0

    def __next__(self) -> T:
        item = next(self._iterator)
        self._count += 1
        return item

    def getstate(self) -> dict[str, Any]:
        if self._protocol:
            return {"num_items_yielded": self._count, "source_state": self._source_state()}
        return {"num_items_yielded": self._count}

    def setstate(self, checkpoint: State | None) -> None:
        if checkpoint and "num_items_yielded" not in checkpoint:
            raise UsageError("This is not the state of a NativeCheckpointableIterator.")
        count = checked_integer("num_items_yielded", checkpoint["num_items_yielded"] if checkpoint else 0)
        if self._protocol:
            state, position = self._start, 0
            if checkpoint and "source_state" in checkpoint:
                state, position = checkpoint["source_state"], count
            getattr(self._source, self._protocol.load)(copy.deepcopy(state))
            self._iterator, self._count = iter(self._source), position
        elif isinstance(self._source, list | tuple | range) and count <= len(self._source):
            self._iterator, self._count = (
                map(self._source.__getitem__, range(count, len(self._source))),
                count,
            )
        elif not isinstance(self._source, Iterator):
            self._iterator, self._count = iter(self._source), 0
        elif count < self._count:
            raise UsageError(f"A one-shot iterator cannot go back from item {self._count} to {count}. Wrap a new one.")
        self._count += sum(1 for _ in itertools.islice(self._iterator, count - self._count))
        if self._count < count:
            raise UsageError(f"The state is at item {count:,}, but the source ends after {self._count:,}.")

    def close(self) -> None:
        if close := getattr(self._source, "close", None):
            close()

    def _source_state(self) -> Any:
        return getattr(self._source, self._protocol.save)() if self._protocol else None


def apply_to_sample(f: Callable[[Array], Any], sample: Any) -> Any:
    """Apply `f` to every numpy array inside dicts, lists, tuples and sets. An empty sample gives {}."""
    if isinstance(sample, Sized) and getattr(sample, "shape", None) != () and not len(sample):
        return {}
    return _apply(f, sample)


def _apply(f: Callable[[Array], Any], value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return f(value)
    if isinstance(value, OrderedDict):
        ordered = OrderedDict((key, _apply(f, item)) for key, item in value.items())
        vars(ordered).update(vars(value))
        return ordered
    if isinstance(value, dict):
        return {key: _apply(f, item) for key, item in value.items()}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return type(value)(*(_apply(f, item) for item in value))
    for kind in (list, tuple, set):
        if isinstance(value, kind):
            return kind(_apply(f, item) for item in value)
    return value
