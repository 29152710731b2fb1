"""How kernels are compiled: on first use, then kept on disk, and free of the GIL."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Kernels allocate nothing, so they go without reference counts, which slow both calls and compiling."""
    return cast(Function, numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy", _nrt=False)(function))


def helper(function: Function) -> Function:
    """A function that only kernels call."""
    options = {"fastmath": True, "error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(_nrt=False, **options)(function))
