"""Getting a model: from the cache, from where an interrupted fit stopped, or from the start."""

import contextlib
import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from keepform.detail.resampling import resized
from keepform.detail.source import Source
from keepform.errors import InputError
from keepform.files.cache import ModelCache
from keepform.files.masks import mask_picture
from keepform.files.picture import Picture
from keepform.progress import Progress, Step
from keepform.scene import costs, storage
from keepform.scene.layout import layout_of
from keepform.scene.model import Model, as_tensor, draft_shape
from keepform.scene.presets import Preset
from keepform.scene.training import Trainer

RECIPE_VERSION = 1  # raise it when training changes in a way that presets do not show
CHECKPOINT_SECONDS = 2.0


def fitted(
    photo: Picture,
    source: Source,
    preset: Preset,
    device: torch.device,
    progress: Progress,
    adapt: tuple[Model, np.ndarray] | None = None,
) -> Model:
    """The photo's model, or with `adapt`, that model adapted to that mask."""
    base, subject = adapt or (None, np.zeros((1, 1), bool))
    mask_digest = mask_picture(subject).digest if base else None
    identity = [RECIPE_VERSION, photo.digest, asdict(preset), base and base.digest, mask_digest]
    cache, key = ModelCache(), hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]
    with cache.holding(key, lambda: progress(Step(f"Waiting for another fit of {photo.name}", 0, 1))):
        with contextlib.suppress(InputError):  # absent or damaged
            model = Model.load(cache.path(key), device)
            if (model.photo_digest, model.mask_digest, model.preset) == (photo.digest, mask_digest, preset):
                cache.path(key).touch()
                return replace(model, photo_name=photo.name)
        shape = draft_shape(preset, source.shape)
        costs.check_network(preset, shape, device, training=True)
        image = as_tensor(source.features(shape) if preset.detail else source.at(shape), device)
        layout = torch.from_numpy(layout_of(resized(subject, shape))).to(device)
        trainer = Trainer(image, layout, photo.colours, preset, base.network if base else None)
        model = Model(trainer.network, preset, photo.colours, photo.name, photo.digest, mask_digest)
        _train(trainer, model, cache.path(key, finished=False), progress)
        model = model.save(cache.path(key), force=True)
        cache.path(key, finished=False).unlink(missing_ok=True)
        cache.trim()
    return model


def _train(trainer: Trainer, model: Model, checkpoint: Path, progress: Progress) -> None:
    if _resume(trainer, checkpoint):
        progress(Step(f"Resuming the fit of {model.photo_name} at step {trainer.done} of {trainer.steps}."))
    if not trainer.preset.detail:
        progress(Step(costs.forecast(trainer, model.colours)))
    task = f"{'Learning the mask of' if trainer.adapting else 'Fitting'} {model.photo_name}"
    due, preview = time.monotonic() + CHECKPOINT_SECONDS, _previewer(model, trainer)
    progress(Step(task, trainer.done, trainer.steps))
    while trainer.done < trainer.steps:
        trainer.step()
        if (now := time.monotonic()) >= due:
            storage.write_tensors(checkpoint, trainer.state(), model.header() | {"done": trainer.done}, force=True)
            due = now + max(CHECKPOINT_SECONDS, 30 * (time.monotonic() - now))  # saving stays a small share
        progress(Step(task, trainer.done, trainer.steps, preview))
    if trainer.replayer and trainer.replayer.failure:
        progress(Step(f"The fit ran without CUDA graphs, which only cost time: {trainer.replayer.failure}"))


def _resume(trainer: Trainer, checkpoint: Path) -> bool:
    try:
        tensors, header = storage.read_tensors(checkpoint)
    except InputError:
        return False
    state = trainer.state()
    if state.keys() != tensors.keys() or not isinstance(header.get("done"), int):
        return False
    for name, tensor in state.items():
        tensor.copy_(tensors[name])
    trainer.done = header["done"]
    return True


def _previewer(model: Model, trainer: Trainer) -> Callable[[], np.ndarray]:
    def preview() -> np.ndarray:
        draft = model.draft((trainer.image.shape[1], trainer.image.shape[2]), np.random.default_rng(0))[0]
        return np.rint(255 * np.broadcast_to(draft[..., : model.colours], (*draft.shape[:2], 3))).astype(np.uint8)

    return preview
