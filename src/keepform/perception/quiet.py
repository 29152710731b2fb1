"""Keeping the libraries that load and run models off the terminal."""

import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module


@contextmanager
def quiet_process() -> Iterator[None]:
    """Hides warnings, and log lines below errors, unless PYTHONWARNINGS is set. Only for keepform's own processes."""
    show, disabled = warnings.showwarning, logging.root.manager.disable
    if not sys.warnoptions:
        # Not filters or loggers' levels: libraries set those for themselves when they are imported.
        warnings.showwarning = lambda *_, **__: None
        logging.disable(logging.WARNING)
    try:
        yield
    finally:
        warnings.showwarning = show
        logging.disable(disabled)


@contextmanager
def quiet_loading() -> Iterator[None]:
    """Hides the bars with which transformers and diffusers read weights. Those of the hub's downloads stay."""
    from huggingface_hub import utils as hub

    restore_hub = hub.disable_progress_bars if hub.are_progress_bars_disabled() else hub.enable_progress_bars
    with ExitStack() as stack:
        for library in ("transformers", "diffusers"):
            if library in sys.modules and (bars := import_module(f"{library}.utils.logging")).is_progress_bar_enabled():
                bars.disable_progress_bar()
                restore_hub()  # transformers' switch also throws the hub's
                stack.callback(restore_hub)
                stack.callback(bars.enable_progress_bar)
        yield
