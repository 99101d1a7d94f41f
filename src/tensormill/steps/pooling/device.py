"""Finding out whether there is a GPU."""

import os

from tensormill.errors import UsageError

_DRIVER_FILES = ("/dev/nvidiactl", "/dev/dxg", "/dev/kfd")


def has_gpu() -> bool:
    """Without a driver, the answer comes without the seconds that importing torch takes."""
    if not any(map(os.path.exists, _DRIVER_FILES)):
        return False
    try:
        import torch
    except ImportError:
        return False
    return torch.cuda.is_available()


def resolve(device: str) -> str:
    return ("cuda" if has_gpu() else "cpu") if device == "auto" else device


def require_gpu() -> None:
    if not has_gpu():
        raise UsageError(
            "Pooling was told to use a GPU, but no CUDA device is available here. "
            "Use --device cpu, or use_gpu=false in a pipeline."
        )
