"""The decorator for numba kernels."""

import gc
import os
import platform
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial, wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_BLAS = "scipy.linalg.cython_blas"
_first_use = threading.Lock()


def _use_precompiled() -> None:
    """numba reads only a cache that it could write to, so an image's cache is copied to scratch space."""
    shipped = os.environ.get("TENSORMILL_KERNELS")
    if not shipped:
        return
    # The cache is keyed by the CPU, so the build and every node must name the same one.
    os.environ.setdefault("NUMBA_CPU_NAME", "x86-64-v3" if platform.machine() == "x86_64" else "generic")
    os.environ.setdefault("NUMBA_CPU_FEATURES", "")
    if "NUMBA_CACHE_DIR" in os.environ:
        return
    folder = os.path.join(tempfile.gettempdir(), f"tensormill-kernels-{os.getuid()}")
    os.environ["NUMBA_CACHE_DIR"] = folder
    if not os.path.isdir(folder):
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copytree(shipped, f"{scratch}/copy", copy_function=shutil.copyfile)
            try:
                os.rename(f"{scratch}/copy", folder)
            except OSError:
                if not os.path.isdir(folder):  # Otherwise another worker was first.
                    raise


def _compile(function: Callable[..., Any]) -> Any:
    _use_precompiled()
    import numba

    jit = partial(numba.njit, function, nogil=True, error_model="numpy")
    try:
        return jit(cache=True)
    except RuntimeError:  # There is nowhere to keep a cache.
        return jit()


@contextmanager
def _quick_imports() -> Iterator[None]:
    """Before it loads a kernel, numba imports all that it can compile. Two things in that are a waste of time.

    It tries scipy's BLAS, which no kernel uses, and the garbage collector keeps looking through the new modules.
    """
    with ExitStack() as undo:
        if _BLAS not in sys.modules:
            sys.modules[_BLAS] = None  # type: ignore[assignment]  # Python's way to make an import fail.
            undo.callback(sys.modules.pop, _BLAS)
        if gc.isenabled():
            gc.disable()
            undo.callback(gc.enable)
        yield


def kernel(function: F) -> F:
    """Compile on first use, keep the result on disk, and run without the GIL.

    numba is imported only then, which spares every planning task half a second.
    """

    compiled: list[Any] = []

    @wraps(function)
    def call(*arguments: Any) -> Any:
        if compiled:
            return compiled[0](*arguments)
        with _first_use, _quick_imports():
            ready = _compile(function)
            result = ready(*arguments)
        compiled.append(ready)
        return result

    return cast(F, call)
