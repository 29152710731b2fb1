"""How long work reports on itself. A listener cancels the work by raising."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Step:
    """`done` of `total` units of `task` are finished. With no total, `task` is a remark to show once."""

    task: str
    done: int = 0
    total: int = 0
    preview: Callable[[], np.ndarray] | None = None  # small 8-bit RGB, computed only if called


Progress = Callable[[Step], None]


def silent(step: Step) -> None:
    """The default listener."""
