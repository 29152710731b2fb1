"""Calling a function in a process of its own, with its progress and its errors.

Work that may need torch runs there. On a thread it would hold up the quick edits while torch is imported, and
transformers changes torch's global state as it loads a model, which would change a fit that is under way.
"""

import contextlib
import gc
import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import replace
from typing import IO, Any, TypeVar

from keepform.errors import InputError
from keepform.perception.quiet import quiet_process
from keepform.progress import Progress, Step

Value = TypeVar("Value")
COMMAND = [sys.executable, "-P", "-c", "from keepform.studio.child import answer; answer()"]


class Child:
    """A worker process that takes one call at a time. It starts on first use, and again if it has died."""

    def __init__(self) -> None:
        self._lock, self._closed = threading.Lock(), False
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, function: Callable[..., Value], *arguments: Any, progress: Progress) -> Value:
        """Calls `function(*arguments, progress)` in the child. A listener that raises stops it, as it would here."""
        process, stop = self._started(), None

        def exchange(message: Any) -> Any:
            assert process.stdin and process.stdout
            try:
                _send(process.stdin, message)
                return pickle.load(process.stdout)
            except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
                raise InputError("The work stopped early, perhaps for lack of memory. Try again.") from error

        reply = exchange((function, arguments))
        while isinstance(reply, Step):
            try:
                progress(replace(reply, preview=reply.preview and (lambda: exchange("preview"))))
            except Exception as error:
                stop = error
            reply = exchange("stop" if stop else "continue")
        value, failure = reply
        if raised := stop or failure:
            raise raised
        return value

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._end()

    def _started(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._closed:
                raise InputError("The studio is stopping.")
            if self._process is None or self._process.poll() is not None:
                self._end()
                # In its own group, Ctrl-C reaches only the studio, which then ends it.
                self._process = subprocess.Popen(
                    COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0
                )
            return self._process

    def _end(self) -> None:
        if self._process:
            with contextlib.suppress(OSError), self._process:
                self._process.kill()


class _Stopped(Exception):
    pass


@quiet_process()
def answer() -> None:
    """The child's main loop, which runs calls until its input closes."""
    gc.set_threshold(200_000)  # at Python's pace, collecting would slow the import of torch and transformers
    replies, lock = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)  # whatever libraries print must not pass for a reply

    def progress(step: Step) -> None:
        with lock:
            _send(replies, replace(step, preview=step.preview and _on_request))
            while (order := pickle.load(sys.stdin.buffer)) == "preview":
                _send(replies, step.preview and step.preview())
        if order == "stop":
            raise _Stopped

    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            _send(replies, _outcome(function, *arguments, progress))


def _outcome(function: Callable[..., Any], *arguments: Any) -> tuple[Any, Exception | None]:
    try:
        return function(*arguments), None
    except _Stopped:
        return None, None
    except InputError as error:
        return None, InputError(str(error))
    except Exception as error:
        traceback.print_exc()
        return None, RuntimeError(f"{type(error).__name__}: {error}")


def _on_request() -> Any:
    """Stands for a step's preview, which stays in the child until it is asked for."""


def _send(pipe: IO[bytes], message: Any) -> None:
    pickle.dump(message, pipe)
    pipe.flush()
