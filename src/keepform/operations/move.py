"""Shifting, scaling, turning, flipping and copying objects."""

from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import Field

from keepform.declarations.flags import Flag
from keepform.declarations.operation import Needs, Operation, Outcome, Selected, numbered
from keepform.declarations.settings import Recipe, Settings
from keepform.errors import InputError
from keepform.files.source_type import SourceType
from keepform.objects.warps import EditedObject, Warp
from keepform.operations.remove import SHADOW, AvoidsThings, CompletesMask, TakesShadow
from keepform.placement import Placement
from keepform.scene.direct import from_layout
from keepform.scene.scene import Scene
from keepform.scene.surroundings import rearranged_in


class Moved(Settings):
    """One object: every place it goes to, and whether it also stays where it is."""

    to: Annotated[tuple[Placement, ...], Field(min_length=1, max_length=64), Flag(name="by")]
    stay: Annotated[bool, Flag(name="copy")] = False


class Move(Recipe):
    """A "shadow" input replaces the one that is found."""

    objects: Annotated[tuple[Moved, ...], Field(min_length=1, max_length=16), Flag(name="mask")]
    shadow: TakesShadow = True
    complete: CompletesMask = True
    avoid_things: AvoidsThings = False

    def flags(self) -> dict[str, Any]:
        """For the first object's first place. `by` already holds whatever keeps its base in place."""
        moved, to = self.objects[0], self.objects[0].to[0]
        flags = super().flags() | {"mask": None, "by": to.by, "rotate": to.rotate or None}
        flags |= {} if to.scale == 1 else {"scale": to.scale, "anchor": "centre"}
        return flags | {"flip": to.flip, "copy": moved.stay}


def move(scene: Scene, recipe: Move, shadow: np.ndarray | None = None, **masks: np.ndarray) -> Outcome:
    objects, shadows = objects_of(recipe, masks), recipe.shadow if shadow is None else shadow
    picture, doubts = rearranged_in(scene, objects, recipe.seed, shadows, recipe.avoid_things)
    return Outcome(picture, doubts=doubts)


def move_in_layout(scene: Scene, recipe: Move, shadow: np.ndarray | None = None, **masks: np.ndarray) -> Outcome:
    return from_layout(scene, objects_of(recipe, masks), recipe.seed)


def objects_of(recipe: Move, masks: dict[str, np.ndarray]) -> list[EditedObject]:
    if set(masks) != {numbered("mask", index) for index in range(len(recipe.objects))}:
        raise InputError(f"The move has {len(recipe.objects)} objects and {len(masks)} masks. Give one mask for each.")
    objects = []
    for index, moved in enumerate(recipe.objects):
        mask = masks[numbered("mask", index)]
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


OPERATION = Operation(
    Move,
    (Selected("mask", "the object. Repeat for several", repeats=True), SHADOW),
    move,
    source_type=SourceType.EDITED,
    needs=lambda recipe, _: Needs(analysis=recipe.avoid_things),
    direct=move_in_layout,
)
