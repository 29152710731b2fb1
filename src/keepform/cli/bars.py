"""Progress on the terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from keepform.progress import Progress, Step

BAR = "{desc} {percentage:3.0f}%|{bar:24}| {elapsed} gone, {remaining} left"


@contextmanager
def progress_bars() -> Iterator["Progress"]:
    """A listener that shows one bar a task, with the time left, on standard error."""
    from tqdm import tqdm

    bars: dict[str, tqdm] = {}

    def close() -> None:
        while bars:
            bars.popitem()[1].close()

    def show(step: "Step") -> None:
        if not step.total:
            tqdm.write(step.task, sys.stderr)
            return
        if step.task not in bars:
            close()
            pause = 0.1 if sys.stderr.isatty() else 10
            bars[step.task] = tqdm(None, step.task, step.total, initial=step.done, bar_format=BAR, mininterval=pause)
        bars[step.task].update(step.done - bars[step.task].n)
        if step.done >= step.total:
            close()

    try:
        yield show
    finally:
        close()


def run_and_print(function: Callable[..., Any], *arguments: Any, **values: Any) -> None:
    """Calls a public function under progress bars, and prints the path of each result."""
    with progress_bars() as progress:
        results = function(*arguments, progress=progress, **values)
    for result in results if isinstance(results, list) else [results]:
        if result.path:  # a fit that could not be saved has said so
            click.echo(result.path)
