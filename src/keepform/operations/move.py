"""Shifting, scaling, turning, flipping and copying objects."""

from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import Field

from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.objects.warps import EditedObject, Warp
from keepform.operations.core.declaration import Mask, Operation, Recipe, Settings
from keepform.operations.core.direct import from_layout
from keepform.operations.core.objects import rearranged
from keepform.operations.core.scene import Scene
from keepform.placement import Placement


class Moved(Settings):
    """One object: every place it goes to, and whether it also stays where it is."""

    to: Annotated[tuple[Placement, ...], Field(min_length=1, max_length=64)]
    stay: bool = False


class Move(Recipe):
    """A "shadow" input replaces the one that is found."""

    objects: Annotated[tuple[Moved, ...], Field(min_length=1, max_length=16)]
    shadow: bool = True
    complete: bool = True  # add the thin parts that the masks missed

    def flags(self) -> dict[str, Any]:
        """For the first object's first place. `by` already holds whatever keeps its base in place."""
        moved, to = self.objects[0], self.objects[0].to[0]
        flags = super().flags() | {"objects": None, "by": to.by, "rotate": to.rotate or None}
        flags |= {} if to.scale == 1 else {"scale": to.scale, "anchor": "centre"}
        return flags | {"flip": to.flip, "copy": moved.stay}


def mask_role(index: int) -> str:
    return f"mask{index + 1}" if index else "mask"


def move(scene: Scene, recipe: Move, shadow: np.ndarray | None = None, **masks: np.ndarray) -> Picture:
    objects, shadows = objects_of(recipe, masks), recipe.shadow if shadow is None else shadow
    if not scene.preset.detail:
        return from_layout(scene, objects, recipe.seed)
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


OPERATION = Operation(Move, (Mask("mask", repeats=True), Mask("shadow", required=False, flag="shadow")), move)
