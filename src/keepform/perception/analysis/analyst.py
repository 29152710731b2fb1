"""Getting a photo's analysis: from the cache, from a second process that works while a fit runs, or on the spot."""

import contextlib
import gc
import hashlib
import io
import json
import os
import subprocess
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from keepform.errors import InputError
from keepform.files.atomic import atomic_write, check_writable
from keepform.files.cache import ModelCache
from keepform.files.picture import Picture
from keepform.perception.analysis.findings import GRID, Analysis, Thing
from keepform.perception.analysis.looking import look_at
from keepform.perception.analysis.models import MODELS_KEPT, Models
from keepform.perception.quiet import quiet_process
from keepform.progress import Progress, Step, silent

VERSION = 1  # raise it when `look_at` would answer differently
WORKING_SIZE = (1024, 1024)  # as large as any of the models sees
LOGIT_STEP = 1 / 8  # they are stored as bytes


class Analyst:
    def __init__(self, photo: Picture, models: Models, device: str | None = None, progress: Progress = silent) -> None:
        self.photo, self.models, self._device, self._progress = photo, models, device, progress
        self._lock = threading.Lock()
        self._analysis: Analysis | None = None

    @cached_property
    def image(self) -> Image.Image:
        """What the models see."""
        image = self.photo.rgb()
        image.thumbnail(WORKING_SIZE)
        return image

    @property
    def ran(self) -> Models | None:
        """The models behind the analysis, if it has been asked for. That none may run is known without asking."""
        return self._analysis.models if self._analysis else None if self.models else {}

    def analysis(self) -> Analysis:
        with self._lock:
            if self._analysis is None:
                self._analysis = self._cached() or self._made()
                self._tell_what_is_lacking(self._analysis)
            return self._analysis

    @contextlib.contextmanager
    def working_aside(self) -> Iterator[None]:
        """Has the analysis ready by the end of the block. A second process fills the cache, if it can, meanwhile.

        A thread would not do: imports hold the interpreter, and transformers changes torch's globals while it loads.
        """
        process = self._started() if self._gains_aside() else None
        try:
            yield
            if process:
                self._progress(Step(self._task, 0, 1))
                process.wait()
                self._progress(Step(self._task, 1, 1))
        finally:
            if process:
                process.kill()
                process.wait()
        self.analysis()

    def _gains_aside(self) -> bool:
        """Not if the libraries are loaded here or more photos follow, nor if the answer cannot be handed over."""
        here = "transformers" in sys.modules or MODELS_KEPT.get()
        if here or not self.models or self._analysis or os.path.isfile(self._path):
            return False
        try:
            check_writable([self._path], force=True)
        except InputError:
            return False
        return True

    def _started(self) -> "subprocess.Popen[bytes] | None":
        # Ctrl-C is for this process, which then ends the other.
        start = f"import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); import {__name__} as m; m.fill_cache()"
        with contextlib.suppress(OSError), tempfile.TemporaryFile() as order:
            order.write(f"{json.dumps([str(self._path), self.models, self._device, self.photo.name])}\n".encode())
            self.image.save(order, "PPM")
            order.seek(0)
            return subprocess.Popen([sys.executable, "-P", "-c", start], stdin=order, stdout=subprocess.DEVNULL)
        return None

    @property
    def _task(self) -> str:
        return f"Looking at {self.photo.name}"

    @cached_property
    def _path(self) -> Path:
        identity = ["analysis", VERSION, self.photo.digest, self.models]
        return ModelCache().path(hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:32])

    def _cached(self) -> Analysis | None:
        try:
            with safe_open(self._path, "np") as file:
                labels = json.loads(file.metadata()["keepform"])["labels"]
                arrays = {name: file.get_tensor(name) for name in ("logits", "outlined", "saliency", "surfaces")}
            with contextlib.suppress(OSError):  # read-only
                self._path.touch()
            return _unpacked(arrays, labels, self.models)
        except (OSError, SafetensorError, KeyError, TypeError, ValueError):  # absent or damaged
            return None

    def _made(self) -> Analysis:
        if not self.models:
            return look_at(self.image, {}, None)
        self._progress(Step(self._task, 0, 1))
        analysis = _made_and_kept(self.image, self._path, self.models, self._device, self.photo.name)
        self._progress(Step(self._task, 1, 1))
        return analysis

    def _tell_what_is_lacking(self, analysis: Analysis) -> None:
        if lacking := [name for role, name in self.models.items() if role not in analysis.models]:
            remark = (
                f"Without {', '.join(lacking)}, things in {self.photo.name} can be missed, cut or repeated: "
                "run `keepform cache fetch analysis` while online."
            )
            if self._progress is silent:
                warnings.warn(remark, stacklevel=2)
            self._progress(Step(remark))


@quiet_process()
def fill_cache() -> None:
    """The second process."""
    gc.disable()  # in so short a life, collecting only slows the imports
    path, models, device, name = json.loads(sys.stdin.buffer.readline())
    with contextlib.suppress(InputError):
        import torch

        torch.set_num_threads(max(1, torch.get_num_threads() - 1))  # one is the fit's
        _made_and_kept(Image.open(io.BytesIO(sys.stdin.buffer.read())), Path(path), models, device, name)
    os._exit(0)  # the fit may be waiting, and unloading the libraries takes a second


def _made_and_kept(image: Image.Image, path: Path, models: Models, device: str | None, name: str) -> Analysis:
    """It is rounded as in the cache, so that a first run and a second agree. One that lacks a model is not kept."""
    found = look_at(image, models, device)
    logits = np.reshape([np.ceil(one.logits / LOGIT_STEP) for one in found.things], (-1, *GRID))
    arrays = {"logits": logits.clip(-127, 127).astype(np.int8), "saliency": found.saliency, "surfaces": found.surfaces}
    arrays["outlined"] = np.array([one.outlined for one in found.things], bool)
    labels = [one.label for one in found.things]
    if found.models == models:
        header = json.dumps({"photo": {"name": name}, "labels": labels})
        with contextlib.suppress(InputError), atomic_write(path, force=True) as partial:  # read-only or full
            partial.write_bytes(save(arrays, {"keepform": header}))
        ModelCache().trim()
    return _unpacked(arrays, labels, found.models)


def _unpacked(arrays: dict[str, np.ndarray], labels: list[str], models: Models) -> Analysis:
    things = map(Thing, labels, LOGIT_STEP * arrays["logits"].astype(np.float32), arrays["outlined"].tolist())
    return Analysis(tuple(things), arrays["saliency"], arrays["surfaces"], dict(models))
