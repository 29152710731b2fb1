"""How kernels are compiled: on first use, then kept on disk where that is possible, and free of the GIL."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they go without reference counts, which slow both calls and compiling.
OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "_nrt": False}
INNER: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}

wide = cast(Callable[[Any], int], np.int64)  # one integer type for arguments, so that each helper compiles once


class _OptionalCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba's own first loads its whole compiler, for a quarter of a second. Code without the NRT runs without."""
        with suppress(OSError):
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        """Numba's own lets a full disk fail the call that compiled the kernel."""
        with suppress(OSError):
            super().save_overload(sig, data)


def kernel(function: Function) -> Function:
    compiled: Any = numba.njit(nogil=True, **OPTIONS)(function)
    with suppress(RuntimeError):  # Numba found no folder that it can write to
        compiled._cache = _OptionalCache(function)  # all that `cache=True` does
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """A function that only kernels call."""
    return cast(Function, numba.njit(**OPTIONS, **INNER)(function))
