"""Compiled kernels on all cores.

Numba's own threads cannot be entered from two threads at once on every platform, so kernels release the GIL and
share one pool. Bands depend on the picture alone, which keeps results the same on any number of cores.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from keepform.imaging.resampling import Shape

BAND_PIXELS, BAND_ROWS = 16_384, 32
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_pool = ThreadPoolExecutor(CORES, "keepform-band")


def _new_pool() -> None:
    """A forked child has the pool and none of its threads."""
    global _pool
    _pool = ThreadPoolExecutor(CORES, "keepform-band")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_new_pool)


def in_bands(work: Callable[..., None], shape: Shape, *arguments: object) -> None:
    """Calls `work(top, bottom, *arguments)` over all the rows."""
    height, rows = shape[0], max(BAND_ROWS, BAND_PIXELS // shape[1])
    if height <= rows:
        work(0, height, *arguments)
    else:
        list(_pool.map(lambda top: work(top, min(top + rows, height), *arguments), range(0, height, rows)))
