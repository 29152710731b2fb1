"""Where the work runs, and whether it fits there."""

import contextlib
from pathlib import Path

import psutil
import torch

from keepform.errors import InputError


def pick_device(name: str | None = None) -> torch.device:
    """The named device, or the best one present: CUDA, then Apple's MPS, then the CPU."""
    present = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    usable = [kind for kind, count in present.items() if count]
    if name in (None, "auto"):
        return torch.device(usable[0])
    kind, _, index = str(name).partition(":")
    if kind not in usable or (index and not (index.isdecimal() and int(index) < present[kind])):
        raise InputError(f"--device {name}: this machine has no such device. Use one of: auto, {', '.join(usable)}.")
    return torch.device(kind, int(index)) if index else torch.device(kind)


def free_memory() -> int:
    """Bytes of main memory that can be taken without swapping, within a container's limit if there is one."""
    free = psutil.virtual_memory().available
    with contextlib.suppress(OSError, ValueError):  # no cgroup, or its limit is "max"
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()) - psutil.Process().memory_info().rss)
    return free


def require_memory(needed: float, request: str, remedy: str) -> None:
    if needed > (free := free_memory()):
        raise InputError(
            f"{request} needs about {needed / 2**30:.1f} GiB of memory, and {free / 2**30:.1f} GiB is free. {remedy}"
        )
