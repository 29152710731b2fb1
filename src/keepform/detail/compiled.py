"""How kernels are compiled: on first use, then kept on disk, and free of the GIL."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they go without reference counts, which slow both calls and compiling.
OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "_nrt": False}
INNER: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}

wide = cast(Callable[[Any], int], np.int64)  # one integer type for arguments, so that each helper compiles once


def kernel(function: Function) -> Function:
    return cast(Function, numba.njit(cache=True, nogil=True, **OPTIONS)(function))


def helper(function: Function) -> Function:
    """A function that only kernels call."""
    return cast(Function, numba.njit(**OPTIONS, **INNER)(function))
