"""Everything that the sampler knows about Lightning, Accelerate and the loaders.

None of them tells a batch sampler what it does with the batches, and a wrong assumption skips or repeats data without
an error. So the sampler looks at who is calling it. tests/loading/test_frameworks.py runs each case on the libraries
themselves. None of them is imported here.
"""

import functools
import inspect
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar, cast

from torch.utils.data import DistributedSampler

from tensormill.loading.ranks import Seat

Init = TypeVar("Init", bound=Callable[..., None])


class Callers:
    """The calls that led to the present one. Do not keep it, since it keeps their variables alive."""

    def __init__(self) -> None:
        self._frames: list[FrameType] = []
        frame = inspect.currentframe()
        while frame := frame and frame.f_back:
            self._frames.append(frame)

    def accelerate_shard(self) -> Any:
        """The wrapper with which `prepare()` takes this process's part of what the sampler yields, if any."""
        return self._instance("accelerate.data_loader", "BatchSamplerShard")

    def accelerate_dispatches(self) -> bool:
        """Whether the first process reads for all, as it does with `dispatch_batches=True`."""
        return self._instance("accelerate.data_loader", "DataLoaderDispatcher") is not None

    def is_stateful_loader(self) -> bool:
        return bool(self._in_module("stateful_dataloader.stateful_dataloader"))

    def reads_ahead(self) -> bool:
        """Whether the loader asks for batches before the trainer does."""
        has_workers = any(frame.f_code.co_name == "_try_put_index" for frame in self._frames)
        return has_workers or bool(self._in_module("accelerate.data_loader"))

    def is_lightning_fetcher(self) -> bool:
        return bool(self._in_module("loops.fetchers"))

    def lightning_batches(self) -> int | None:
        """How many batches Lightning has trained on, before a resume too. None unless it asks for the next one."""
        loop = self._instance("loops.fit_loop", "_FitLoop")
        if loop is None or not self.is_lightning_fetcher() or self._in_module("loops.evaluation_loop"):
            return None
        return int(loop.epoch_loop.batch_progress.total.ready)

    def _in_module(self, ending: str) -> list[FrameType]:
        """Modules go by their endings, since Lightning installs under two names."""
        return [frame for frame in self._frames if str(frame.f_globals.get("__name__")).endswith(ending)]

    def _instance(self, module: str, class_name: str) -> Any:
        owners = (frame.f_locals.get("self") for frame in self._in_module(module))
        return next((owner for owner in owners if type(owner).__name__ == class_name), None)


class BatchSize(int):
    """A batch size that leads back to its sampler. It is all that Lightning keeps when it rebuilds one."""

    sampler: object


def rebuilt_by_lightning(init: Init) -> Init:
    """Let a sampler's `__init__` take the call `cls(sampler, batch_size=..., drop_last=...)`.

    On several ranks, Lightning replaces a batch sampler in that way. The new object shares its attributes with the
    original, which the user may still hold, and learns its seat from Lightning's DistributedSampler.
    """

    @functools.wraps(init)
    def either(self: Any, *arguments: Any, **options: Any) -> None:
        batch_size = options.get("batch_size")
        if not isinstance(batch_size, BatchSize):
            init(self, *arguments, **options)
            return
        self.__dict__ = vars(batch_size.sampler)
        if isinstance(arguments[0], DistributedSampler):
            self._ranks.assign(Seat(arguments[0].rank, arguments[0].num_replicas), "Lightning")

    return cast(Init, either)
