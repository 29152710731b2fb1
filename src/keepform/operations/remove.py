"""Removing an object and its shadow, or the photo's transparency."""

from dataclasses import replace

import numpy as np

from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.imaging.resampling import dilated
from keepform.objects.warps import EditedObject
from keepform.operations.core import limits
from keepform.operations.core.declaration import Mask, Operation, Recipe
from keepform.operations.core.direct import from_layout
from keepform.operations.core.objects import fill, rearranged
from keepform.operations.core.scene import Scene

OPAQUE = 0.98


class Remove(Recipe):
    shadow: bool = True
    complete: bool = True  # add the thin parts that the mask missed
    clear: bool = False  # fill the photo's transparent parts


def remove(scene: Scene, recipe: Remove, mask: np.ndarray | None = None, shadow: np.ndarray | None = None) -> Picture:
    if recipe.clear:
        return _made_opaque(scene, recipe.seed)
    if mask is None:
        raise InputError("Say which object: give --mask, --point or --box.")
    if not scene.preset.detail:
        return from_layout(scene, [EditedObject(mask)], recipe.seed)
    shadows = recipe.shadow if shadow is None else shadow
    return rearranged(scene, [EditedObject(mask)], recipe.seed, shadows, complete=recipe.complete)


def _made_opaque(scene: Scene, seed: int) -> Picture:
    """The photo over a fill of whatever is not opaque, so that a soft border blends into it."""
    photo = scene.photo
    limits.check_canvas(photo, scene.shape, photo.name, copies=2)
    opaque = replace(photo, pixels=photo.pixels[..., : photo.colours])
    alpha, pixels = photo.pixels[..., -1] / np.float32(photo.peak), opaque.floats()
    filled, hole = pixels.copy(), alpha < OPAQUE
    fill(filled, photo.colours, hole, hole, seed)
    # Only a feather is blended. A thinner edge comes of resampling, which may have mixed black into it.
    alpha *= dilated(~dilated(~hole | (alpha == 0), 2), 3)
    pixels[hole] = filled[hole] + alpha[hole, None] * (pixels[hole] - filled[hole])
    return opaque.with_floats(pixels)


OPERATION = Operation(Remove, (Mask("mask", required=False), Mask("shadow", required=False, flag="shadow")), remove)
