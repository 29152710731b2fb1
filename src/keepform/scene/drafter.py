"""A photo's diffusion model as the operations use it: fitted when first asked for, and guided."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import torch

from keepform.declarations.settings import Fitting
from keepform.devices import pick_device
from keepform.errors import InputError
from keepform.files.masks import mask_picture
from keepform.files.picture import Picture
from keepform.imaging.resampling import Shape, dilated, resized, resized_mask, shape_of
from keepform.objects.rearranging import fill
from keepform.progress import Progress
from keepform.structdiff.costs import check_network
from keepform.structdiff.fitting import fitted
from keepform.structdiff.model import Model
from keepform.structdiff.presets import Preset
from keepform.synthesis.source import Source, shrunk_to

FREE_SIGMA = 0.7  # below it a sketch is let go, so that its flat colours give way to the photo's
PLATE_SIDE = 512


class Drafter:
    def __init__(self, photo: Picture, source: Source, preset: Preset, device: str | None, progress: Progress) -> None:
        self._photo, self._source, self._preset, self._progress = photo, source, preset, progress
        self.device, self._all_threads = pick_device(device), torch.get_num_threads()
        self._base: Model | None = None
        self._masked: Model | None = None  # of the last mask

    def adopt(self, source: str | os.PathLike[str] | Model, fitting: Fitting) -> Model:
        """Takes a model that is already fitted, in place of the cached one."""
        model = source if isinstance(source, Model) else Model.load(Path(source), self.device)
        label, photo = model.path or "This model", self._photo
        if model.photo_digest != photo.digest:
            raise InputError(
                f"{label} was fitted to another photo ({model.photo_name}), not to {photo.name}. "
                "Give that photo, or leave out --model."
            )
        if fitting.fit_steps or ("preset" in fitting.model_fields_set and fitting.preset != model.preset.name):
            raise InputError(f"{label} is already fitted ({model.preset.name}). Leave out --preset and --fit-steps.")
        self._base, self._preset, self.device = model, model.preset, model.device
        return model

    def check(self, shape: Shape) -> None:
        """Refuses drafts that would not fit in memory."""
        check_network(self._preset, shape, self.device, training=False)

    def model(self, subject: np.ndarray | None = None) -> Model:
        """The photo's model. With `subject`, the one that renders its layout, where the preset renders any."""
        preset, digest = self._preset, self._digest_of(subject)
        for model in (self._base, self._masked):
            if model and digest and model.mask_digest == digest:
                return model
        if preset.layouts_only:
            raise InputError(
                f"{self._base and self._base.path} renders only `move`, `remove` and `reshape` of the mask that it "
                "was fitted with. Give that mask, or a model fitted without one."
            )
        fit = partial(fitted, self._photo, self._source, device=self.device, progress=self._progress)
        with self.threads():
            if subject is not None and digest and not preset.layout_every:
                self._masked = fit(preset.for_layouts(), subject=subject, plate=partial(self._plate, subject))
                return self._masked
            self._base = self._base or fit(preset)
            if not digest:
                return self._base
            self._masked = fit(preset, subject=subject, base=self._base)
            return self._masked

    def would_fit(self, model: Model, subject: np.ndarray | None) -> bool:
        """Whether it is of the photo, mask and preset that `model` fits for this `subject`."""
        preset, digest = self._preset, self._digest_of(subject)
        preset = preset.for_layouts() if digest and not preset.layout_every else preset
        return (model.photo_digest, model.mask_digest, model.preset) == (self._photo.digest, digest, preset)

    @contextmanager
    def threads(self, all_cores: bool = False) -> Iterator[None]:
        """Small networks run on one thread: more gain little, and would make results depend on the core count."""
        before = torch.get_num_threads()
        torch.set_num_threads(self._all_threads if all_cores or self._preset.architecture.large else 1)
        try:
            yield
        finally:
            torch.set_num_threads(before)

    def following(
        self, sketch: np.ndarray, shape: Shape, rng: np.random.Generator, factor: float, firm: bool
    ) -> np.ndarray:
        """One draft of `shape` that shares the sketch's frequencies below 1 / `factor` (Eq. 3)."""
        model, small = self.model(), resized(sketch, shape)
        with self.threads():
            return model.draft(
                shape,
                rng,
                guides=[model.following(small, factor, 0 if firm else FREE_SIGMA, firm)],
                start=model.tensor(small),
            )

    def continuing(
        self, start: np.ndarray, keep: np.ndarray, heights: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """One draft that keeps a share of each pixel of `start` (Eq. 4).

        `heights` are the rows of the photo, from -1 to 1, that its rows should be like.
        """
        model = self.model()
        with self.threads():
            guides = [model.keeping(start, keep)]
            return model.draft(shape_of(keep), rng, heights=heights, guides=guides, start=model.tensor(start))

    def _digest_of(self, subject: np.ndarray | None) -> str | None:
        return None if subject is None or self._preset.detail else mask_picture(subject).digest

    def _plate(self, subject: np.ndarray) -> np.ndarray:
        shape = shrunk_to(self._source.shape, PLATE_SIDE)
        pixels, hole = self._source.at(shape).copy(), dilated(resized_mask(subject, shape, "any"), 3)
        fill(pixels, self._photo.colours, hole, hole, 0)
        return pixels
