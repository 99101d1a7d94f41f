"""The decorator for numba kernels."""

import os
import shutil
import tempfile
from collections.abc import Callable
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def _use_precompiled() -> None:
    """numba reads only a cache that it could write to, so an image's cache is copied to scratch space."""
    shipped = os.environ.get("TENSORMILL_KERNELS")
    if not shipped or "NUMBA_CACHE_DIR" in os.environ:
        return
    cache = os.environ["NUMBA_CACHE_DIR"] = os.path.join(tempfile.gettempdir(), f"tensormill-kernels-{os.getuid()}")
    if not os.path.isdir(cache):
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copytree(shipped, f"{scratch}/copy", copy_function=shutil.copyfile)
            try:
                os.rename(f"{scratch}/copy", cache)
            except OSError:
                if not os.path.isdir(cache):  # Otherwise another worker was first.
                    raise


def kernel(function: F) -> F:
    """Compile on first use, keep the result on disk, and run without the GIL."""
    _use_precompiled()
    import numba

    try:
        return cast(F, numba.njit(function, cache=True, nogil=True, error_model="numpy"))
    except RuntimeError:  # There is nowhere to keep a cache.
        return cast(F, numba.njit(function, nogil=True, error_model="numpy"))
