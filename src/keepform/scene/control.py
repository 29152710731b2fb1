"""StructDiff's spatial control at full resolution, which `move`, `remove` and `reshape` share.

Objects come straight from the photo, since the layout says exactly which pixel belongs where. Their shadows are lifted
and cast again, and what they leave is filled from the patches around it.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from keepform.detail.inpainting import inpaint
from keepform.detail.resampling import distance_to, resized
from keepform.detail.source import shrunk_to
from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.objects.matting import cut_out
from keepform.objects.remnants import completed, with_rim
from keepform.objects.shadows import MeasuredShadow, find_shadows, shadow_in
from keepform.objects.warps import Warp
from keepform.scene import costs
from keepform.scene.layout import EditedObject, edited_layout
from keepform.scene.scene import Scene

UPRIGHT = math.cos(math.radians(30))  # an object turned further no longer casts the shadow it had
LEAST_BACKGROUND = 0.05


def rearranged(
    scene: Scene, objects: Sequence[EditedObject], seed: int, shadow: np.ndarray | bool, complete: bool = False
) -> Picture:
    """`shadow` is where the objects' shadows are, or whether to look for them. `complete` adds what masks missed."""
    costs.check_canvas(scene.photo, scene.shape, scene.photo.name, copies=2)
    source, selected = scene.source, union(objects)
    if complete:  # but never with another of the objects
        objects = [replace(one, mask=completed(source, one.mask) & (one.mask | ~selected)) for one in objects]
    picture, selected, hole = source.pixels.copy(), union(objects), np.zeros(scene.shape, bool)
    with ThreadPoolExecutor(1) as aside:
        cutouts = [(one, aside.submit(cut_out, source.pixels, one.mask)) for one in objects if one.warps]
        shadows: list[tuple[EditedObject, MeasuredShadow]] = []
        for one in objects:
            found, unlit = _shadows_of(scene, one, objects, shadow)
            shadows += [(one, each) for each in found]
            if not one.stays:
                hole |= with_rim(source.pixels, one.mask) | unlit
                for each in found:
                    each.lift(picture, source.colours)
        if hole.any():
            fill(picture, source.colours, hole, selected, seed)
    for one, each in shadows:
        for warp in filter(_is_upright, one.warps):
            each.cast(picture, source.colours, warp)
    for one in objects:
        if one.stays:  # a copy's shadow falls behind it
            np.copyto(picture, source.pixels, where=one.mask[..., None])
    for one, cutout in cutouts:
        for warp in one.warps:
            cutout.result().paste(picture, warp)
    return scene.photo.with_floats(picture)


def fill(picture: np.ndarray, colours: int, hole: np.ndarray, unusable: np.ndarray, seed: int) -> None:
    if np.count_nonzero(hole | unusable) > (1 - LEAST_BACKGROUND) * hole.size:
        raise InputError(
            "The mask covers nearly all of the photo, which leaves no background to fill with. Is it inverted?"
        )
    inpaint(picture, colours, hole, unusable, seed)


def union(objects: Sequence[EditedObject]) -> np.ndarray:
    return objects[0].mask if len(objects) == 1 else np.logical_or.reduce([one.mask for one in objects])


def raw_drafts(scene: Scene, objects: Sequence[EditedObject], rng: np.random.Generator, count: int = 1) -> np.ndarray:
    """What the network itself makes of the edited layout, at its own size."""
    shape = scene.draft_shape()
    return scene.model(union(objects)).draft(shape, rng, count, layout=edited_layout(objects, shape))


def _is_upright(warp: Warp) -> bool:
    return bool(warp.matrix[1, 1] > UPRIGHT * warp.scale)


def _shadows_of(
    scene: Scene, one: EditedObject, objects: Sequence[EditedObject], shadow: np.ndarray | bool
) -> tuple[list[MeasuredShadow], np.ndarray | bool]:
    """An object's shadows, and what was given as one but is no darker ground, such as a reflection."""
    if isinstance(shadow, bool):
        return find_shadows(scene.source, one.mask, union(objects)) if shadow else [], False
    if len(objects) > 1:  # each part of a given shadow belongs to the nearest object
        gaps = [distance_to(resized(each.mask, shrunk_to(scene.shape, 640)) > 0) for each in (one, *objects)]
        shadow = shadow & (resized(gaps[0] <= np.min(gaps, 0), scene.shape) > 0.5)
    measured = shadow_in(scene.source, shadow, union(objects)) if shadow.any() else None
    return ([measured], False) if measured else ([], shadow)
