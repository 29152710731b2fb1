"""StructDiff's spatial control at full resolution, which `move`, `remove` and `reshape` share.

Objects come straight from the photo, since the layout says exactly which pixel belongs where. What they and their
shadows leave is filled from the patches around it, and the shadows are cast again.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from keepform import limits
from keepform.errors import InputError
from keepform.files.picture import Floats, FloatView, Picture
from keepform.imaging.resampling import NO_WRAP, Wrap, distance_to, resized_mask, shape_of
from keepform.objects.matting import cut_out
from keepform.objects.rims import with_rim
from keepform.objects.shadows import Shadow, find_shadows, shadows_under
from keepform.objects.traces import find_traces
from keepform.objects.warps import EditedObject, Warp
from keepform.synthesis.inpainting.holes import inpaint
from keepform.synthesis.source import shrunk_to

UPRIGHT = math.cos(math.radians(30))  # an object turned further no longer casts the shadow it had
LEAST_BACKGROUND = 0.05


@dataclass(frozen=True)
class Surroundings:
    others: np.ndarray  # the figures that stay, on which no fill draws
    water: np.ndarray  # chances, at any size


def rearranged(
    photo: Picture,
    objects: Sequence[EditedObject],
    seed: int,
    shadow: np.ndarray | bool,
    around: Surroundings | None = None,
    wrap: Wrap = NO_WRAP,
) -> Picture:
    """`shadow` is where the objects' shadows are, or whether to look for them."""
    limits.check_canvas(photo, shape_of(photo.pixels), photo.name, copies=2)
    source, colours, selected = FloatView(photo.pixels), photo.colours, union(objects)
    picture, hole = FloatView(source.pixels.copy()), np.zeros(shape_of(photo.pixels), bool)
    with ThreadPoolExecutor(1) as aside:
        cutouts = [(one, aside.submit(cut_out, source, one.mask)) for one in objects if one.warps]
        shaded = [_shade_of(photo, one, objects, shadow, around) for one in objects]
        for one, region in zip(objects, shaded, strict=True):
            if not one.stays:
                hole |= with_rim(source, one.mask, always=bool(around)) | region
        if hole.any():
            barred = selected | around.others if around else selected
            crowded = np.mean(hole | barred) > 1 - 3 * LEAST_BACKGROUND
            fill(picture, colours, hole, selected if crowded else barred, seed, wrap)
    shadows: list[tuple[Shadow, Warp]] = []
    for one, region in zip(objects, shaded, strict=True):
        if (warps := list(filter(_is_upright, one.warps))) and region.any():
            bare = picture
            if one.stays:  # its shadow is filled only to be measured
                inpaint(bare := FloatView(picture.pixels.copy()), colours, region, selected, seed)
            shadows += product(shadows_under(source, bare, colours, region & ~selected, one.mask), warps)
    for thrown, warp in shadows:
        thrown.cast(picture, colours, warp)
    for one in objects:
        if one.stays:  # a copy's shadow falls behind it
            np.copyto(picture.pixels, photo.pixels, where=one.mask[..., None])
    for one, cutout in cutouts:
        for warp in one.warps:
            cutout.result().paste(picture, warp)
    return replace(photo, pixels=picture.pixels)


def fill(
    picture: Floats, colours: int, hole: np.ndarray, unusable: np.ndarray, seed: int, wrap: Wrap = NO_WRAP
) -> None:
    if np.count_nonzero(hole | unusable) > (1 - LEAST_BACKGROUND) * hole.size:
        raise InputError(
            "The mask covers nearly all of the photo, which leaves no background to fill with. Is it inverted?"
        )
    inpaint(picture, colours, hole, unusable, seed, wrap)


def union(objects: Sequence[EditedObject]) -> np.ndarray:
    return objects[0].mask if len(objects) == 1 else np.logical_or.reduce([one.mask for one in objects])


def _is_upright(warp: Warp) -> bool:
    return bool(warp.matrix[1, 1] > UPRIGHT * warp.scale)


def _shade_of(
    photo: Picture,
    one: EditedObject,
    objects: Sequence[EditedObject],
    shadow: np.ndarray | bool,
    around: Surroundings | None,
) -> np.ndarray:
    """Where an object's shadow lies, and its reflection."""
    source, shape = FloatView(photo.pixels), shape_of(photo.pixels)
    if shadow is False:
        return np.zeros(shape, bool)
    if shadow is True:
        others = union(objects) & ~one.mask
        if around:
            return find_traces(source, photo.colours, one.mask, around.others | others, around.water)
        return find_shadows(source, photo.colours, one.mask, others)
    # Each part of a given shadow belongs to the nearest object.
    gaps = [distance_to(resized_mask(each.mask, shrunk_to(shape, 640), "any")) for each in (one, *objects)]
    return shadow & resized_mask(gaps[0] <= np.min(gaps, 0), shape)
