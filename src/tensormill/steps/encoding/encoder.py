"""What the work needs of an encoder, and the user's own function as one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, TypeVar

from tensormill.engine import devices, user_code
from tensormill.engine.user_code import UserFunction
from tensormill.errors import TensormillError, TransientError, UsageError, explain

T = TypeVar("T")
R = TypeVar("R")

Item = dict[str, Any]
"""`name`, and each file's bytes under its extension."""
IN_PARTS = "Cut it into several files."
_OF_THE_DEVICE = ("CUDA error", "CUDA out of memory", "CUBLAS_", "CUDNN_", "can't allocate memory")


def is_the_machines(error: Exception) -> bool:
    """Whether the memory, the disk or the GPU has failed. No item and no model may be blamed for that."""
    is_torchs = isinstance(error, RuntimeError) and any(words in str(error) for words in _OF_THE_DEVICE)
    return is_torchs or isinstance(explain(error), TransientError)


class Encoder(ABC):
    """It gets a window of consecutive items at a time, and makes batches of those."""

    window_bytes = 64 << 20
    batches_in_window = 1
    is_thread_safe = False

    def __init__(self, batch_size: int) -> None:
        self.batch_size = batch_size
        """It shrinks when a batch does not fit the GPU."""
        self.too_long: set[str] = set()
        """The names of the items that were split or cut."""

    def wants(self, extension: str) -> bool:
        """Whether it reads this member of a WebDataset sample."""
        return True

    @abstractmethod
    def prepare(self, item: Item) -> Any:
        """Decode one item. Threads call this ahead of the model."""

    @abstractmethod
    def encode(self, prepared: Sequence[Any], cores: Executor) -> list[Mapping[str, Any]]:
        """The fields of each item. An encoder that is thread-safe runs its batches on `cores`."""

    def in_batches(self, compute: Callable[[list[T]], Sequence[R]], inputs: list[T]) -> list[R]:
        started: set[int] = set()

        def run(start: int, stop: int) -> Sequence[R]:
            if start in started:
                self.batch_size = stop - start
            started.add(start)
            return compute(inputs[start:stop])

        return [result for batch in devices.in_batches(run, len(inputs), self.batch_size) for result in batch]


class UsersEncoder(Encoder):
    """`FUNCTION(device)` returns the function that encodes. If that has an attribute `prepare`, it decodes ahead."""

    def __init__(self, function: UserFunction, device: str, batch_size: int) -> None:
        super().__init__(batch_size)
        self._name, start = str(function), function.load()
        try:
            self._encode = user_code.call(start, device)
        except Exception as error:
            raise TensormillError(f"{function}: it failed to start. {type(error).__name__}: {error}") from error
        if not callable(self._encode):
            raise UsageError(
                f"{function}: it returned {type(self._encode).__name__}. Given the device, it must return a function "
                "from a list of items to a list of dicts of arrays."
            )

    def prepare(self, item: Item) -> Any:
        return user_code.call(self._encode.prepare, item) if hasattr(self._encode, "prepare") else item

    def encode(self, prepared: Sequence[Any], cores: Executor) -> list[Mapping[str, Any]]:
        return self.in_batches(self._checked, list(prepared))

    def _checked(self, batch: list[Any]) -> Sequence[Mapping[str, Any]]:
        # An item may be tried again alone, so the function gets a copy to take apart.
        results = user_code.call(self._encode, [dict(item) if type(item) is dict else item for item in batch])
        if not isinstance(results, list | tuple):
            wrong = type(results).__name__
        elif len(results) != len(batch):
            wrong = f"a list of {len(results)} for {len(batch)} items"
        elif odd := [result for result in results if not isinstance(result, Mapping) or not result]:
            wrong = f"{'an empty dict' if isinstance(odd[0], Mapping) else type(odd[0]).__name__} for an item"
        else:
            return results
        raise UsageError(
            f"{self._name}: its encoder returned {wrong}. It must return a list with a dict for each item."
        )
