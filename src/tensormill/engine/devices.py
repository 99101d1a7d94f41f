"""Finds out whether a GPU really works, and if not, why."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple, TypeVar

from tensormill.errors import TensormillError, TransientError, UsageError

T = TypeVar("T")

_DRIVER_FILES = ("/dev/nvidiactl", "/dev/dxg", "/dev/kfd")
_OLDEST_DRIVER = {12: 525, 13: 580}
"""By CUDA's major version."""
_USE_CPU = "use the CPU, with --device cpu or use_gpu=false"
_USE_CUDA_12 = "use the CUDA 12 build: `make image-cuda CUDA=12`"
_USE_CUDA_13 = "use the CUDA 13 build: `make image-cuda`"

# What torch and the CUDA runtime say.
_NO_DEVICE = ("Found no NVIDIA driver", "No CUDA GPUs are available", "no CUDA-capable device", "No HIP GPUs")
_OLD_DRIVER = ("driver on your system is too old", "driver version is insufficient", "forward compatibility was")
_NO_KERNEL = ("no kernel image is available",)
_BUSY = ("busy or unavailable", "out of memory", "system not yet initialized")


class _NoGpuError(UsageError):
    """There is no GPU at all, which `auto` need not mention."""


class Choice(NamedTuple):
    device: str
    """cpu or cuda."""
    notes: tuple[str, ...] = ()
    """Why a GPU that is there was not chosen."""


def choose(device: str) -> Choice:
    """Settle `auto`. Without a driver, the answer comes without the seconds that importing torch takes."""
    if device != "auto":
        return Choice(device)
    if not _has_driver():
        return Choice("cpu")
    try:
        require_gpu()
    except _NoGpuError:
        return Choice("cpu")
    except TensormillError as error:
        return Choice("cpu", (f"The step uses the CPU, because the GPU cannot be used. {error}",))
    return Choice("cuda")


def most_workers(device: str) -> int | None:
    """One process has the GPU to itself. On the CPU there is no limit."""
    if choose(device).device == "cpu":
        return None
    require_gpu()
    return 1


def in_batches(compute: Callable[[int, int], T], count: int, size: int) -> Iterator[T]:
    """`compute(start, stop)` over `count` items. A batch that does not fit the GPU is halved, as are all later ones."""
    start = 0
    while start < count:
        stop = min(start + size, count)
        try:
            result = compute(start, stop)
        except RuntimeError as error:
            torch = sys.modules.get("torch")
            if torch is None or not isinstance(error, torch.OutOfMemoryError):
                raise
            if stop - start == 1:
                raise TensormillError("Even one item does not fit the GPU's memory. Take a larger GPU.") from error
            size = (stop - start) // 2
            continue
        yield result
        start = stop


def has_gpu() -> bool:
    """Whether other processes could work on a GPU. It asks in a child, because a process that tried one holds it."""
    if not _has_driver():
        return False
    import loky

    with loky.ProcessPoolExecutor(1) as child:
        choice: Choice = child.submit(choose, "auto").result()
    for note in choice.notes:
        print(f"warning: {note}", file=sys.stderr)
    return choice.device == "cuda"


def _has_driver() -> bool:
    return any(map(os.path.exists, _DRIVER_FILES))


@cache
def require_gpu() -> str:
    """Compute something on the GPU, and return its name. A failure names the cause and the cure."""
    cure = f"Use the image from `make image-cuda`, or install torch for CUDA. Or {_USE_CPU}."
    try:
        import torch
    except (ImportError, OSError) as error:
        is_missing = isinstance(error, ModuleNotFoundError) and error.name == "torch"
        cause = "is not installed" if is_missing else f"cannot be loaded ({error})"
        raise UsageError(f"There is no CUDA device to use, because torch {cause} here. {cure}") from None
    if not torch.backends.cuda.is_built():
        raise UsageError(f"There is no CUDA device to use, because torch {torch.__version__} is a CPU build. {cure}")
    with warnings.catch_warnings(action="ignore"):  # They repeat the error, with cures that do not fit an image.
        try:
            # `is_available` is true for a GPU that this build has no code for. Only a kernel shows that.
            torch.ones(2, device="cuda").sum().item()
        except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
            raise _explain(str(error)) from error
        return torch.cuda.get_device_name()


def _explain(message: str) -> TensormillError:
    import torch

    def says(phrases: tuple[str, ...]) -> bool:
        return any(phrase in message for phrase in phrases)

    first_line = message.strip().partition("\n")[0]
    cuda = int((torch.version.cuda or "0").partition(".")[0])
    if says(_NO_DEVICE):
        cause = "no NVIDIA driver is loaded" if _NO_DEVICE[0] in message else "the driver shows no GPU"
        return _NoGpuError(
            f"There is no CUDA device here: {cause}. Check `nvidia-smi` and CUDA_VISIBLE_DEVICES, and that a "
            f"container was given a GPU. Or {_USE_CPU}."
        )
    if says(_OLD_DRIVER):
        needed = f", which needs driver {_OLDEST_DRIVER[cuda]} or later" if cuda in _OLDEST_DRIVER else ""
        return UsageError(
            f"The NVIDIA driver is too old for torch's CUDA {cuda} build{needed}. "
            f"Update the driver, or {_USE_CUDA_12 if cuda > 12 else _USE_CPU}."
        )
    if says(_NO_KERNEL):
        return _explain_missing_kernel(cuda)
    if says(_BUSY):
        return TransientError(f"The GPU is busy or full ({first_line:.120}). Run again when it is free.")
    return TensormillError(f"The GPU failed a first small test ({first_line}). Check `nvidia-smi`, or {_USE_CPU}.")


def _explain_missing_kernel(cuda: int) -> UsageError:
    import torch

    major, minor = torch.cuda.get_device_capability()
    built_for = [int(name[3:].rstrip("af")) for name in torch.cuda.get_arch_list() if name.startswith("sm_")]
    oldest = min(built_for, default=0)
    gpu = f"The GPU, {torch.cuda.get_device_name()}, has compute capability {major}.{minor}."
    if 10 * major + minor < oldest:
        fits_cuda_12 = cuda > 12 and major >= 7
        return UsageError(
            f"{gpu} That is too old for torch's CUDA {cuda} build, which needs {oldest / 10}. "
            f"Take a newer GPU, or {_USE_CUDA_12 if fits_cuda_12 else _USE_CPU}."
        )
    return UsageError(
        f"{gpu} torch's CUDA {cuda} build has no code for it. "
        f"Install a build that has, or {_USE_CUDA_13 if cuda < 13 else _USE_CPU}."
    )
