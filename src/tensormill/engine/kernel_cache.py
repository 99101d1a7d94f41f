"""numba's cache, without the half second that it spends on getting ready to compile.

This is the one use of numba's private parts. tests/engine/test_kernels.py checks it.
"""

from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class QuickCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba's own first imports all that it can compile, and scipy too. A miss still does, when it compiles."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)
        return None
