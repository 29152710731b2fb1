"""StructDiff's spatial control at full resolution, which `move`, `remove` and `reshape` share.

The layout says exactly which pixel of an object belongs where, so objects come straight from the photo. What they
leave is filled in `holes`.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from keepform.detail.resampling import distance_to, resized
from keepform.detail.source import shrunk_to
from keepform.files.picture import Picture
from keepform.objects.matting import cut_out
from keepform.objects.remnants import completed
from keepform.objects.shadows import find_shadow, lift_shadow
from keepform.objects.warps import Warp
from keepform.scene import costs
from keepform.scene.holes import HOLE_SIDE, fill
from keepform.scene.layout import EditedObject, edited_layout
from keepform.scene.scene import Scene

UPRIGHT = math.cos(math.radians(30))  # an object turned further no longer casts the shadow it had


def rearranged(
    scene: Scene,
    objects: Sequence[EditedObject],
    seed: int,
    shadow: np.ndarray | bool,
    hole: np.ndarray | None = None,
    complete: bool = False,
) -> Picture:
    """`shadow` is where the objects' shadows are, or whether to look for them.

    `hole` is what must be filled, if not simply the objects that leave. `complete` adds what their masks missed.
    """
    costs.check_canvas(scene.photo, scene.shape, scene.photo.name, copies=2)
    source, subject = scene.source, union(objects)
    if complete:  # but never with another of the objects
        objects = [replace(one, mask=completed(source, one.mask) & (one.mask | ~subject)) for one in objects]
    leaving = [one for one in objects if not one.stays]
    with ThreadPoolExecutor(1) as aside:
        cutouts = [(one, aside.submit(cut_out, source.pixels, one.mask)) for one in objects if one.warps]
        shadows, picture = [_shadow_of(scene, one, objects, shadow) for one in objects], source.pixels.copy()
        if leaving:
            gone = [part for part, one in zip(shadows, objects, strict=True) if part is not None and not one.stays]
            fill(scene, picture, subject, union(objects), union(leaving) if hole is None else hole, gone, seed)
    for one, region in zip(objects, shadows, strict=True):
        if region is not None and (upright := [warp for warp in one.warps if _is_upright(warp)]):
            lifted = lift_shadow(source, one.mask, region)
            for warp in upright:
                lifted.cast(picture, source.colours, warp)
    for one in objects:
        if one.stays:  # a copy's shadow falls behind it
            np.copyto(picture, source.pixels, where=one.mask[..., None])
    for one, cutout in cutouts:
        for warp in one.warps:
            cutout.result().paste(picture, warp)
    return scene.photo.with_floats(picture)


def union(objects: Sequence[EditedObject]) -> np.ndarray:
    return objects[0].mask if len(objects) == 1 else np.logical_or.reduce([one.mask for one in objects])


def raw_drafts(scene: Scene, objects: Sequence[EditedObject], rng: np.random.Generator, count: int = 1) -> np.ndarray:
    """What the network itself makes of the edited layout, at its own size."""
    shape = scene.draft_shape()
    return scene.model(union(objects)).draft(shape, rng, count, layout=edited_layout(objects, shape))


def _is_upright(warp: Warp) -> bool:
    return bool(warp.matrix[1, 1] > UPRIGHT * warp.scale)


def _shadow_of(
    scene: Scene, one: EditedObject, objects: Sequence[EditedObject], shadow: np.ndarray | bool
) -> np.ndarray | None:
    if isinstance(shadow, bool):
        return find_shadow(scene.source, one.mask) if shadow else None
    # Each part of a given shadow belongs to the nearest object.
    shape = shrunk_to(scene.shape, HOLE_SIDE)
    gaps = [distance_to(resized(o.mask, shape) > 0) for o in (one, *objects)]
    return (resized(shadow, shape) > 0) & (gaps[0] <= np.min(gaps, 0))
