"""Answering clicks, in a process of its own.

A click must not wait for a render, and a second thread would not do: while transformers loads a model it changes
torch's global state, which would change a fit that is under way.
"""

import base64
import contextlib
import functools
import gc
import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from keepform.errors import InputError
from keepform.files.masks import mask_picture
from keepform.files.picture import Picture
from keepform.files.reading import read_picture
from keepform.files.writing import png_bytes
from keepform.perception.quiet import quiet_process
from keepform.studio.launch import Launch
from keepform.studio.orders import Prompt

if TYPE_CHECKING:
    from keepform.perception.segmentation import Segmenter

EMBEDDINGS_KEPT = 3


class Selector:
    """The process starts on first use, and ends when its input closes."""

    def __init__(self, launch: Launch) -> None:
        start = "import sys; from keepform.studio.selector import answer; answer(*sys.argv[1:])"
        self._command = [sys.executable, "-P", "-c", start, launch.segmenter, launch.device or "auto"]
        self._lock = threading.Lock()
        self._closed = False
        self._process: subprocess.Popen[bytes] | None = None

    def select(self, photo: Path, prompt: Prompt | None) -> bytes:
        """The mask as a PNG. With no prompt at all, only looks at the photo, ahead of the first click."""
        question = json.dumps({"photo": str(photo), "prompt": prompt and prompt.model_dump()})
        with self._lock:
            if self._closed:
                raise InputError("The studio is stopping.")
            if self._process is None or self._process.poll() is not None:
                self._end_process()
                # In its own group, Ctrl-C reaches only the studio, which then ends it.
                self._process = subprocess.Popen(
                    self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0
                )
            process = self._process
            assert process.stdin and process.stdout
            try:
                process.stdin.write(f"{question}\n".encode())
                process.stdin.flush()
                reply = json.loads(process.stdout.readline())
            except (OSError, ValueError) as error:
                raise InputError("The segmenter stopped. Click again, or select with the brush.") from error
        if "error" in reply:
            raise InputError(reply["error"])
        return base64.b64decode(reply["mask"])

    def close(self) -> None:
        self._closed = True
        self._end_process()

    def _end_process(self) -> None:
        if self._process:
            with contextlib.suppress(OSError), self._process:
                self._process.kill()


@quiet_process()
def answer(name: str, device: str) -> None:
    """The other side: a line of JSON out for each line in."""
    gc.set_threshold(200_000)  # at Python's pace, collecting would slow the import of torch and transformers
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever libraries print must not pass for a reply

    picture_at = functools.lru_cache(EMBEDDINGS_KEPT)(read_picture)
    segmenter_of = functools.lru_cache(EMBEDDINGS_KEPT)(lambda photo: _segmenter(photo, name, device))

    def mask_for(photo: str, prompt: dict | None) -> bytes:
        picture = picture_at(photo)
        shown = picture.pixels[..., -1] > picture.peak / 2
        if picture.has_alpha and shown.mean() < 0.99 and not any((prompt or {}).values()):
            return png_bytes(mask_picture(shown), generated=False)  # a cut-out, as `place` takes one
        segmenter = segmenter_of(picture)
        return b"" if prompt is None else png_bytes(mask_picture(segmenter.select(**prompt)), generated=False)

    for line in sys.stdin:
        try:
            reply = {"mask": base64.b64encode(mask_for(**json.loads(line))).decode()}
        except InputError as error:
            reply = {"error": str(error)}
        print(json.dumps(reply), file=replies, flush=True)


def _segmenter(photo: Picture, name: str, device: str) -> "Segmenter":
    import torch

    from keepform.perception.segmentation import Segmenter

    torch.set_num_threads(max(1, (os.cpu_count() or 2) // 2))  # the rest is the fit's
    return Segmenter(photo, name, device)
