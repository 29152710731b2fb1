"""Where the work runs."""

import functools
import re
import warnings
from collections.abc import Iterator

import torch
import torch.nn.functional as F

from keepform.errors import UsageError
from keepform.shards import local_rank


def pick_device(name: str | None = None) -> torch.device:
    """The named device, or the first that works: the CUDA cards, then Apple's MPS, then the CPU."""
    if name in (None, "auto"):
        return next(_working())
    kind, _, index = str(name).partition(":")
    problem = "this machine has no such device"
    if re.fullmatch(r"(cpu|cuda|mps)(:[0-9]{1,2})?", str(name)) and (not index or int(index) < max(_count(kind), 1)):
        device = torch.device(kind, int(index)) if index else _present(kind, at_least=1)[0]
        if kind == "cpu" or (fault := _fault(device)) is None:
            return device
        problem = f"PyTorch cannot run on it ({fault})"
    raise UsageError(f"--device {name}: {problem}. Use one of: auto, {', '.join(map(str, _working()))}.")


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether it is a CPU with native bfloat16. Other CPUs emulate it, which is slower than float32."""
    return device.type == "cpu" and any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))


def _working() -> Iterator[torch.device]:
    yield from (device for kind in ("cuda", "mps") for device in _present(kind) if _fault(device) is None)
    yield torch.device("cpu")


def _present(kind: str, at_least: int = 0) -> list[torch.device]:
    """The devices of a kind. Under a launcher, this process's own comes first: a trial holds memory for good."""
    count = max(_count(kind), at_least)
    indices = ((local_rank() + offset) % count for offset in range(count))
    return [torch.device(kind, index) if index else torch.device(kind) for index in indices]


def _count(kind: str) -> int:
    """How many devices of a kind there are. NVML also counts CUDA cards that this PyTorch cannot use."""
    if kind == "cpu":
        return 1
    with warnings.catch_warnings(action="ignore"):
        return torch.cuda.device_count() if kind == "cuda" else int(torch.backends.mps.is_available())


@functools.cache
def _fault(device: torch.device) -> str | None:
    """Why the device cannot be used, if it cannot."""
    try:
        with warnings.catch_warnings(action="ignore"):
            _trial(device)
    except Exception as error:  # PyTorch also raises AssertionError, and DeferredCudaCallError, a bare Exception
        return re.split(r"\.\s|\n", str(error).strip())[0].rstrip(".") or type(error).__name__
    return None


def _trial(device: torch.device) -> None:
    """Runs a few kernels. An old driver fails on the first tensor, but an old card only in a kernel."""
    ones = torch.ones((1, 1, 8, 8), dtype=torch.float32, device=device)
    F.conv2d(ones @ ones, ones).item()  # kernels are asynchronous, so an error can wait for the result to be read
