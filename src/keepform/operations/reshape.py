"""Giving an object a new outline, which its own texture follows."""

from dataclasses import replace

import numpy as np

from keepform.declarations.operation import Mask, Operation, Outcome, Selected
from keepform.declarations.settings import Recipe
from keepform.files.picture import FloatView
from keepform.files.source_type import SourceType
from keepform.imaging.resampling import dilated
from keepform.objects.matting import doubt_of
from keepform.objects.rearranging import rearranged
from keepform.objects.shadows import find_shadows
from keepform.objects.warps import EditedObject, onto_outline
from keepform.results import Doubt
from keepform.scene.direct import from_layout
from keepform.scene.scene import Scene


class Reshape(Recipe):
    """It has no settings of its own."""


def reshape(scene: Scene, recipe: Reshape, mask: np.ndarray, outline: np.ndarray) -> Outcome:
    warp = onto_outline(mask, outline)
    uncovered = mask & ~outline
    edited = EditedObject(mask, [warp], stays=not uncovered.any())
    picture = rearranged(scene.photo, [edited], recipe.seed, shadow=False)
    # Pasting the object over itself would touch soft edges that have not moved.
    x, y = warp.origins(np.arange(mask.shape[0]), np.arange(mask.shape[1]))
    moved = (x != np.arange(mask.shape[1])) | (y != np.arange(mask.shape[0])[:, None])
    changed = moved | dilated(mask != outline, 3 * doubt_of(mask) + 4)
    has_shadow = find_shadows(FloatView(scene.photo.pixels), scene.photo.colours, mask).any()
    doubts = [Doubt("The object's shadow keeps its old shape.")] if has_shadow else []
    pixels = np.where(changed[..., None], picture.pixels, scene.photo.pixels)
    return Outcome(replace(picture, pixels=pixels), doubts=doubts)


def reshape_in_layout(scene: Scene, recipe: Reshape, mask: np.ndarray, outline: np.ndarray) -> Outcome:
    return from_layout(scene, [EditedObject(mask, [onto_outline(mask, outline)])], recipe.seed)


OPERATION = Operation(
    Reshape,
    (Mask("outline", "A mask of the new outline.", flag="to"), Selected("mask", "the object")),
    reshape,
    source_type=SourceType.EDITED,
    direct=reshape_in_layout,
)
