"""One photo, with everything that operations on it share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from keepform.detail.resampling import Shape
from keepform.detail.source import Source
from keepform.devices import pick_device
from keepform.errors import InputError
from keepform.files.masks import mask_picture
from keepform.files.picture import Picture
from keepform.objects.shadows import with_surroundings
from keepform.perception.hub import SEGMENTER
from keepform.perception.segmentation import Segmenter
from keepform.progress import Progress, silent
from keepform.recipes import Fitting
from keepform.scene import costs
from keepform.scene.fitting import fitted
from keepform.scene.model import Model, draft_shape
from keepform.scene.presets import PRESETS

SUBJECTS = 0.035, 0.6  # the shares of a photo that its subject can cover

ModelSource = str | os.PathLike[str] | Model


class Scene:
    """Building one is quick and checks its arguments. Models are fitted or loaded when first asked for."""

    def __init__(
        self,
        photo: Picture,
        fitting: Fitting = Fitting(),  # noqa: B008
        model: ModelSource | None = None,
        device: str | None = None,
        progress: Progress = silent,
    ) -> None:
        costs.check_photo(photo)
        self.photo, self.fitting, self.device, self.progress = photo, fitting, pick_device(device), progress
        self._all_threads = torch.get_num_threads()
        self.shape: Shape = photo.size[1], photo.size[0]
        self.given = model if model is None or isinstance(model, Model) else Model.load(Path(model), self.device)
        self.preset, self._base = PRESETS[fitting.preset], self.given
        self._adapted: Model | None = None  # to the last mask
        self._main_subjects: dict[str, np.ndarray] = {}
        if self.given:
            label = self.given.path or "This model"
            if self.given.photo_digest != photo.digest:
                raise InputError(
                    f"{label} was fitted to another photo ({self.given.photo_name}), not to {photo.name}. "
                    "Give that photo, or leave out --model."
                )
            self.preset, self.device = self.given.preset, self.given.device
            if fitting.fit_steps or ("preset" in fitting.model_fields_set and fitting.preset != self.preset.name):
                raise InputError(f"{label} is already fitted ({self.preset.name}). Leave out --preset and --fit-steps.")
        elif steps := fitting.fit_steps:
            self.preset = replace(self.preset, steps=steps, mask_steps=max(1, steps // 5))

    @cached_property
    def source(self) -> Source:
        return Source(self.photo.floats(), self.photo.colours)

    @cached_property
    def subject(self) -> np.ndarray | None:
        """What variations keep whole, with a margin and at a small size; None in a landscape or a texture."""
        if not self.preset.segments:
            return self.source.survey.subject
        return self.kept_whole(self.main_subject(SEGMENTER))

    def main_subject(self, segmenter: str) -> np.ndarray:
        """As that SAM 2 outlines it, at the photo's size."""
        if segmenter not in self._main_subjects:
            self._main_subjects[segmenter] = Segmenter(self.photo, segmenter, str(self.device)).main_subject()
        return self._main_subjects[segmenter]

    def kept_whole(self, found: np.ndarray) -> np.ndarray | None:
        """`subject`, from what a segmenter found."""
        spans = found[:, : 1 + self.shape[1] // 25].any() and found[:, -1 - self.shape[1] // 25 :].any()
        return with_surroundings(self.source, found) if SUBJECTS[0] < found.mean() < SUBJECTS[1] and not spans else None

    def draft_shape(self, canvas: Shape | None = None) -> Shape:
        return draft_shape(self.preset, self.shape, canvas)

    def model(self, subject: np.ndarray | None = None) -> Model:
        """The photo's model; with `subject`, that model adapted to the mask."""
        with self.threads():
            self._base = base = self._base or fitted(self.photo, self.source, self.preset, self.device, self.progress)
            if subject is None:
                return base
            digest = mask_picture(subject).digest
            adapted = base if base.mask_digest == digest else self._adapted
            if adapted is None or adapted.mask_digest != digest:
                adapted = fitted(self.photo, self.source, self.preset, self.device, self.progress, (base, subject))
                self._adapted = adapted
            return adapted

    @contextmanager
    def threads(self, all_cores: bool = False) -> Iterator[None]:
        """Small networks run on one thread: more gain little, and would make results depend on the core count."""
        before = torch.get_num_threads()
        torch.set_num_threads(self._all_threads if all_cores or not self.preset.detail else 1)
        try:
            yield
        finally:
            torch.set_num_threads(before)
