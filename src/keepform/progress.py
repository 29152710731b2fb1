"""How long work reports on itself. A listener cancels the work by raising."""

import warnings
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    """`done` of `total` units of `task` are finished. With no total, `task` is a remark to show once."""

    task: str
    done: int = 0
    total: int = 0
    preview: Callable[[], np.ndarray] | None = None  # small 8-bit RGB, computed only if called
    once: bool = False  # a remark that a run on a folder does not repeat for each photo


Progress = Callable[[Step], None]


def silent(step: Step) -> None:
    """The default listener."""


def counted(items: Collection[T], task: str, progress: Progress) -> Iterator[T]:
    """Yields the items, and reports each as done when the next is asked for."""
    for done, item in enumerate(items):
        progress(Step(task, done, len(items)))
        yield item
    progress(Step(task, len(items), len(items)))


def remarks_to(progress: Progress) -> Progress:
    """A listener for one of many like calls. It passes on their remarks, to be shown once, and drops their counts."""
    return lambda step: None if step.total else progress(replace(step, once=True))


def warn(progress: Progress, remark: str) -> None:
    """Tells the listener of something that must not pass unseen. Without a listener, it is a Python warning."""
    if progress is silent:
        warnings.warn(remark, stacklevel=2)
    progress(Step(remark, once=True))
