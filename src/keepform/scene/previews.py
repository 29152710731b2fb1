"""A quick, small version of an object edit, to show while the full one renders."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from keepform.detail.resampling import Shape, resized, shape_of
from keepform.detail.source import Source, shrunk_to
from keepform.files.picture import Picture
from keepform.recipes import Move, Recipe
from keepform.scene.model import Model
from keepform.scene.operations import edit_named
from keepform.scene.scene import Scene

SIDE = 320
PREVIEWED = ("move", "remove", "reshape")


class _SmallScene(Scene):
    """A shrunken photo with the model of the full one."""

    def __init__(self, full: Scene, model: Model) -> None:
        pixels = full.source.at(shrunk_to(full.shape, SIDE))
        super().__init__(full.photo.with_floats(pixels), device=str(full.device))
        self.source, self.preset = Source(pixels, full.photo.colours), replace(full.preset, candidates=1)
        self.source.survey, self._full, self._model = full.source.survey, full, model

    def draft_shape(self, canvas: Shape | None = None) -> Shape:
        return self._full.draft_shape()

    def model(self, subject: np.ndarray | None = None) -> Model:
        return self._model


def preview(scene: Scene, recipe: Recipe, inputs: Mapping[str, Picture]) -> Picture:
    """For the operations in PREVIEWED. Objects land where they will; the fill behind them may come out otherwise."""
    masks = {role: picture.pixels[..., 0] > 0 for role, picture in inputs.items()}
    subject = np.logical_or.reduce([mask for role, mask in masks.items() if role.startswith("mask")])
    small = _SmallScene(scene, scene.model(subject))
    coverage = {role: resized(mask, small.shape) for role, mask in masks.items()}
    if isinstance(recipe, Move):
        down, across = np.divide(small.shape, shape_of(subject))
        objects = [
            one.model_copy(update={"to": [replace(to, by=(to.by[0] * across, to.by[1] * down)) for to in one.to]})
            for one in recipe.objects
        ]
        recipe = recipe.model_copy(update={"objects": objects})
    with small.threads():
        return edit_named(recipe.operation)(small, recipe, **{role: c >= c.max() / 2 for role, c in coverage.items()})
