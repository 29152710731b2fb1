"""Shifting, scaling, turning, flipping and copying objects."""

import cv2
import numpy as np

from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.objects.warps import Warp
from keepform.placement import Placement
from keepform.recipes import Move, mask_role
from keepform.scene.control import rearranged
from keepform.scene.layout import EditedObject
from keepform.scene.scene import Scene


def move(scene: Scene, recipe: Move, shadow: np.ndarray | None = None, **masks: np.ndarray) -> Picture:
    objects, shadows = objects_of(recipe, masks), recipe.shadow if shadow is None else shadow
    return rearranged(scene, objects, recipe.seed, shadows, complete=recipe.complete)


def objects_of(recipe: Move, masks: dict[str, np.ndarray]) -> list[EditedObject]:
    if set(masks) != {mask_role(index) for index in range(len(recipe.objects))}:
        raise InputError(f"The move has {len(recipe.objects)} objects and {len(masks)} masks. Give one mask for each.")
    objects = []
    for index, moved in enumerate(recipe.objects):
        mask = masks[mask_role(index)]
        # An object put back where it was has stayed, and its surroundings need no filling.
        warps = [_warp(mask, placement) for placement in moved.to if placement != Placement()]
        objects.append(EditedObject(mask, warps, moved.stay or len(warps) < len(moved.to)))
    return objects


def _warp(mask: np.ndarray, placement: Placement) -> Warp:
    warp = Warp(placement.matrix(mask))
    outlines = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    inside = np.argwhere(mask[::16, ::16])[:, ::-1] * 16
    points = np.vstack([inside, *(outline.reshape(-1, 2) for outline in outlines)])
    x, y = warp.matrix[:, :2] @ points.T + warp.matrix[:, 2:]
    if not ((x > -0.5) & (x < mask.shape[1] - 0.5) & (y > -0.5) & (y < mask.shape[0] - 0.5)).any():
        raise InputError(
            f"--by {placement.by[0]:g},{placement.by[1]:g} moves the object wholly off the {mask.shape[1]}x"
            f"{mask.shape[0]} canvas. Move it less, or use `keepform remove`."
        )
    return warp
