"""Getting a model: from the cache, from where an interrupted fit stopped, or from the start."""

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from torch import Tensor

from keepform.errors import InputError
from keepform.files.cache import ModelCache
from keepform.files.masks import mask_picture
from keepform.files.picture import Picture
from keepform.imaging.resampling import lanczos, resized
from keepform.progress import Progress, Step, warn
from keepform.structdiff import checkpoints, costs, storage
from keepform.structdiff.layout import layout_of
from keepform.structdiff.model import Model, as_tensor
from keepform.structdiff.presets import Preset
from keepform.structdiff.training import Trainer
from keepform.synthesis.source import Source

RECIPE_VERSION = 1  # raise it when training changes in a way that presets do not show
CHECKPOINT_SECONDS = 2.0
THUMBNAIL = 16, 16

Fit = tuple[str, str | None, Preset]
"""The photo's digest, the mask's, and the preset."""


def fitted(
    photo: Picture,
    source: Source,
    preset: Preset,
    device: torch.device,
    progress: Progress,
    subject: np.ndarray | None = None,
    base: Model | None = None,
    plate: Callable[[], np.ndarray] | None = None,
) -> Model:
    """The photo's model. With `subject`, one that renders that mask's layout: `base` adapted, or else a new one.

    `plate` makes the photo without the subject, from which a new one learns what lies behind it.
    """
    mask_digest = None if subject is None else mask_picture(subject).digest
    identity = [RECIPE_VERSION, photo.digest, asdict(preset), base and base.digest, mask_digest]
    cache, key = ModelCache(), hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]
    with cache.holding(key, lambda: progress(Step(f"Waiting for another fit of {photo.name}", 0, 1))) as fault:
        _take_over(cache, key, (photo.digest, mask_digest, preset))
        with contextlib.suppress(InputError):  # absent or damaged
            model = Model.load(cache.path(key), device)
            if (model.photo_digest, model.mask_digest, model.preset.name) == (photo.digest, mask_digest, preset.name):
                with contextlib.suppress(OSError):  # read-only
                    cache.path(key).touch()
                return replace(model, photo_name=photo.name)
        if begun := _fit_in(cache.path(key, finished=False)):
            preset = begun[2]
        shape = preset.draft_shape(source.shape)
        costs.check_network(preset, shape, device, training=True)
        image = as_tensor(source.features(shape) if preset.detail else lanczos(source.pixels, shape), device)
        layout = torch.from_numpy(layout_of(np.zeros(shape) if subject is None else resized(subject, shape))).to(device)
        behind = as_tensor(lanczos(plate(), shape), device) if plate else None
        trainer = Trainer(image, layout, photo.colours, preset, base.network if base else None, behind)
        model = Model(trainer.network, preset, photo.colours, photo.name, photo.digest, mask_digest, crop=trainer.crop)
        if preset.heights:
            model = replace(model, thumbnail=np.rint(255 * resized(source.pixels, THUMBNAIL)).astype(int).tolist())
        saver = _Saver(cache, key, model, progress, fault)
        if checkpoints.resume(trainer, saver.checkpoint) and trainer.done:
            progress(Step(f"Resuming the fit of {photo.name} at step {trainer.done} of {trainer.steps}."))
        saver.begin(trainer)
        _train(trainer, model, saver, progress)
        return saver.finish()


def _fit_in(path: Path) -> Fit | None:
    with contextlib.suppress(OSError, SafetensorError, KeyError, TypeError, ValueError), safe_open(path, "np") as file:
        header = json.loads(file.metadata()[storage.KEY])
        return header["photo"]["sha256"], header["mask"], TypeAdapter(Preset).validate_python(header["preset"])
    return None


def _take_over(cache: ModelCache, key: str, wanted: Fit) -> None:
    """Renames an unfinished or long fit of this photo, mask and preset that another release kept under another key.

    An unfinished one is taken even if its preset has changed since, and goes on as it was begun.
    """
    if any(os.path.isfile(cache.path(key, finished)) for finished in (True, False)):
        return
    preset = wanted[2]
    for entry in cache.entries():
        finished = ".unfinished" not in entry.path.name
        if (finished and not preset.slow) or not (fit := _fit_in(entry.path)) or fit[:2] != wanted[:2]:
            continue
        if fit[2] == preset or (not finished and (fit[2].name, fit[2].steps) == (preset.name, preset.steps)):
            with contextlib.suppress(OSError):  # read-only
                entry.path.rename(cache.path(key, finished))


class _Saver:
    """Keeps a fit in the cache. Where that fails, it says so once and the fit goes on."""

    def __init__(self, cache: ModelCache, key: str, model: Model, progress: Progress, lock_fault: str | None) -> None:
        self.checkpoint, self._finished = cache.path(key, finished=False), cache.path(key)
        self._cache, self._model, self._progress, self._lock_fault = cache, model, progress, lock_fault
        self._told = False

    def begin(self, trainer: Trainer) -> None:
        """Refuses a long fit that could be neither resumed nor kept."""
        if trainer.preset.architecture.large and (fault := self._write_checkpoint(trainer)):
            raise InputError(
                f"The {trainer.preset.name} preset takes too long to fit unsaved, and {self._unwritable(fault)}"
            )
        self._tell(self._lock_fault)

    def save(self, trainer: Trainer) -> None:
        self._tell(self._write_checkpoint(trainer))

    def finish(self) -> Model:
        if fault := self._write(self._finished, self._model.network.state_dict(), self._model.header()):
            self._tell(fault)
            return self._model
        with contextlib.suppress(OSError):
            self.checkpoint.unlink()
        self._cache.trim()
        return replace(self._model, path=self._finished)

    def _write_checkpoint(self, trainer: Trainer) -> str | None:
        return self._write(
            self.checkpoint, trainer.state(), self._model.header() | checkpoints.progress_header(trainer)
        )

    def _write(self, path: Path, tensors: dict[str, Tensor], header: dict[str, Any]) -> str | None:
        """Returns the cause of a failure."""
        if self._lock_fault:
            return self._lock_fault
        try:
            storage.write_tensors(path, tensors, header, force=True)
        except InputError as error:
            return getattr(error.__cause__, "strerror", None) or "read-only"
        return None

    def _tell(self, fault: str | None) -> None:
        if fault and not self._told:
            self._told = True
            warn(self._progress, f"The fit of {self._model.photo_name} is not saved: {self._unwritable(fault)}")

    def _unwritable(self, fault: str) -> str:
        return (
            f"the model cache {self._cache.folder} cannot be written ({fault}). Set KEEPFORM_CACHE to another folder."
        )


def _train(trainer: Trainer, model: Model, saver: _Saver, progress: Progress) -> None:
    if trainer.preset.slow:
        progress(Step(costs.forecast(trainer, model.colours)))
    task = f"{'Learning the mask of' if model.mask_digest else 'Fitting'} {model.photo_name}"
    due, preview = time.monotonic() + CHECKPOINT_SECONDS, _previewer(model, trainer)
    progress(Step(task, trainer.done, trainer.steps))
    while trainer.done < trainer.steps:
        trainer.step()
        if (now := time.monotonic()) >= due:
            saver.save(trainer)
            due = now + max(CHECKPOINT_SECONDS, 30 * (time.monotonic() - now))  # saving stays a small share
        progress(Step(task, trainer.done, trainer.steps, preview))
    if trainer.replayer and trainer.replayer.failure:
        progress(Step(f"The fit ran without CUDA graphs, which only cost time: {trainer.replayer.failure}"))


def _previewer(model: Model, trainer: Trainer) -> Callable[[], np.ndarray]:
    def preview() -> np.ndarray:
        draft = model.draft((trainer.image.shape[1], trainer.image.shape[2]), np.random.default_rng(0))[0]
        return np.rint(255 * np.broadcast_to(draft[..., : model.colours], (*draft.shape[:2], 3))).astype(np.uint8)

    return preview
