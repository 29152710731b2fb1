"""Giving an object a new outline, which its own texture follows."""

from dataclasses import replace

import numpy as np

from keepform.files.picture import Picture
from keepform.imaging.resampling import dilated
from keepform.objects.matting import doubt_of
from keepform.objects.warps import EditedObject, onto_outline
from keepform.operations.core.declaration import Mask, Operation, Recipe
from keepform.operations.core.direct import from_layout
from keepform.operations.core.objects import rearranged
from keepform.operations.core.scene import Scene


class Reshape(Recipe):
    """It has no settings of its own."""


def reshape(scene: Scene, recipe: Reshape, mask: np.ndarray, outline: np.ndarray) -> Picture:
    warp = onto_outline(mask, outline)
    if not scene.preset.detail:
        return from_layout(scene, [EditedObject(mask, [warp])], recipe.seed)
    uncovered = mask & ~outline
    edited = EditedObject(mask, [warp], stays=not uncovered.any())
    picture = rearranged(scene, [edited], recipe.seed, shadow=False)
    # Pasting the object over itself would touch soft edges that have not moved.
    x, y = warp.origins(np.arange(mask.shape[0]), np.arange(mask.shape[1]))
    moved = (x != np.arange(mask.shape[1])) | (y != np.arange(mask.shape[0])[:, None])
    changed = moved | dilated(mask != outline, 3 * doubt_of(mask) + 4)
    return replace(picture, pixels=np.where(changed[..., None], picture.pixels, scene.photo.pixels))


OPERATION = Operation(Reshape, (Mask("mask"), Mask("outline", flag="to")), reshape)
