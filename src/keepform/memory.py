"""Whether the work fits in main memory."""

import contextlib
import ctypes
import gc
from pathlib import Path

import psutil

from keepform.errors import InputError


def free_memory() -> int:
    """Bytes of main memory that can be taken without swapping, within a container's limit if there is one."""
    free = psutil.virtual_memory().available
    with contextlib.suppress(OSError, ValueError):  # no cgroup, or its limit is "max"
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()) - psutil.Process().memory_info().rss)
    return free


def release_memory() -> None:
    """Returns freed memory to the system. glibc keeps it in fragments, which the next job's tensors seldom fit."""
    gc.collect()
    with contextlib.suppress(OSError, AttributeError, TypeError):  # another C library
        ctypes.CDLL(None).malloc_trim(0)


def require_memory(needed: float, request: str, remedy: str) -> None:
    if needed > (free := free_memory()):
        raise InputError(
            f"{request} needs about {needed / 2**30:.1f} GiB of memory, and {free / 2**30:.1f} GiB is free. {remedy}"
        )
