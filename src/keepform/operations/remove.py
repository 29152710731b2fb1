"""Removing an object and its shadow, or the photo's transparency."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from keepform import limits
from keepform.declarations.flags import Flag
from keepform.declarations.operation import Mask, Needs, Operation, Outcome, Selected
from keepform.declarations.settings import Recipe
from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.files.source_type import SourceType
from keepform.imaging.resampling import dilated
from keepform.objects.rearranging import fill
from keepform.objects.warps import EditedObject
from keepform.scene.direct import from_layout
from keepform.scene.scene import Scene
from keepform.scene.surroundings import rearranged_in

OPAQUE = 0.98
SHADOW = Mask("shadow", "A mask of the shadow, where it is not found by itself.", required=False, flag="shadow")

TakesShadow = Annotated[bool, Flag("Leave the shadow where it is.")]
CompletesMask = Annotated[
    bool, Flag("Select the thing alone, without what it wears, holds or stands on.", name="exact_mask")
]
AvoidsThings = Annotated[
    bool, Flag("Look around: fill from no other figure, and take hard shadows. Default, except with --mask.")
]


class Remove(Recipe):
    shadow: TakesShadow = True
    complete: CompletesMask = True
    avoid_things: AvoidsThings = False
    tile: Annotated[bool, Flag("PHOTO is a tile: the fill meets itself across its edges.")] = False
    clear: Annotated[bool, Flag("Instead of an object, fill the transparent parts of PHOTO.")] = False


def remove(scene: Scene, recipe: Remove, mask: np.ndarray | None = None, shadow: np.ndarray | None = None) -> Outcome:
    if recipe.clear:
        return Outcome(_made_opaque(scene, recipe), source_type=SourceType.EDITED)
    if mask is None:
        raise InputError("Say which object: give --mask, --point or --box.")
    shadows = recipe.shadow if shadow is None else shadow
    wrap = recipe.tile, recipe.tile
    picture, doubts = rearranged_in(scene, [EditedObject(mask)], recipe.seed, shadows, recipe.avoid_things, wrap)
    return Outcome(picture, doubts=doubts)


def remove_from_layout(scene: Scene, recipe: Remove, mask: np.ndarray | None = None, **_: np.ndarray) -> Outcome:
    """Transparency has no layout, and a layout does not wrap, so those are filled from patches at every preset."""
    if mask is None or recipe.tile:
        return remove(scene, recipe, mask)
    return from_layout(scene, [EditedObject(mask)], recipe.seed)


def _made_opaque(scene: Scene, recipe: Remove) -> Picture:
    """The photo over a fill of whatever is not opaque, so that a soft border blends into it."""
    photo = scene.photo
    limits.check_canvas(photo, scene.shape, photo.name, copies=2)
    opaque = replace(photo, pixels=photo.pixels[..., : photo.colours])
    alpha, pixels = photo.pixels[..., -1] / np.float32(photo.peak), opaque.floats()
    filled, hole = pixels.copy(), alpha < OPAQUE
    fill(filled, photo.colours, hole, hole, recipe.seed, (recipe.tile, recipe.tile))
    # Only a feather is blended. A thinner edge comes of resampling, which may have mixed black into it.
    alpha *= dilated(~dilated(~hole | (alpha == 0), 2), 3)
    pixels[hole] = filled[hole] + alpha[hole, None] * (pixels[hole] - filled[hole])
    return opaque.with_floats(pixels)


OPERATION = Operation(
    Remove,
    (Selected("mask", "the object", required=False), SHADOW),
    remove,
    source_type=SourceType.EDITED,
    needs=lambda recipe, _: Needs(analysis=recipe.avoid_things),
    direct=remove_from_layout,
)
