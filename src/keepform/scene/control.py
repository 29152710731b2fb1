"""StructDiff's spatial control at full resolution, which `move`, `remove` and `reshape` share.

The model renders the edited layout, and that draft guides the fill of what an object leaves. The layout also says
exactly which pixel of an object belongs where, so objects themselves come straight from the photo.
"""

import math
from collections.abc import Sequence

import numpy as np

from keepform.detail.canvas import Canvas
from keepform.detail.resampling import blurred, distance_to, extended, grown, resized, shape_of
from keepform.detail.source import shrunk_to, side_of
from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.objects.matting import cut_out, doubt_of
from keepform.objects.shadows import find_shadow, lift_shadow
from keepform.objects.warps import Warp
from keepform.scene import costs
from keepform.scene.filling import built
from keepform.scene.layout import EditedObject, edited_layout
from keepform.scene.scene import Scene

HOLE_SIDE = 640  # holes are outlined at this size
LEAST_BACKGROUND = 0.05
STRIKING = 0.3
FIDELITY = 0.35
UPRIGHT = math.cos(math.radians(30))  # an object turned further no longer casts the shadow it had


def rearranged(
    scene: Scene, objects: Sequence[EditedObject], seed: int, shadow: np.ndarray | bool, hole: np.ndarray | None = None
) -> Picture:
    """`shadow` is where the objects' shadows are, or whether to look for them.

    `hole` is what must be filled, if not simply the objects that leave.
    """
    costs.check_canvas(scene.photo, scene.shape, scene.photo.name, copies=2)
    source, leaving = scene.source, [one for one in objects if not one.stays]
    shadows = [_shadow_of(scene, one, objects, shadow) for one in objects]
    picture = source.pixels.copy()
    if leaving:
        gone = [region for region, one in zip(shadows, objects, strict=True) if region is not None and not one.stays]
        _fill(scene, picture, objects, union(leaving) if hole is None else hole, gone, seed)
    for one, region in zip(objects, shadows, strict=True):
        if region is not None and (upright := [warp for warp in one.warps if _is_upright(warp)]):
            lifted = lift_shadow(source, one.mask, region)
            for warp in upright:
                lifted.cast(picture, source.colours, warp)
    for one in objects:
        if one.stays:  # a copy's shadow falls behind it
            np.copyto(picture, source.pixels, where=one.mask[..., None])
    for one in objects:
        if one.warps:
            cutout = cut_out(source.pixels, one.mask)
            for warp in one.warps:
                cutout.paste(picture, warp)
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


def _across(draft: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """Bridges what is hidden along each row, the way that floors, walls and horizons run."""
    bridged = draft.copy() if hidden.all() else extended(draft, ~hidden)
    for row in np.flatnonzero(hidden.any(1) & ~hidden.all(1)):
        lost, seen = np.flatnonzero(hidden[row]), np.flatnonzero(~hidden[row])
        bridged[row, lost] = np.stack([np.interp(lost, seen, channel) for channel in draft[row, seen].T], 1)
    return bridged


def _fill(
    scene: Scene,
    picture: np.ndarray,
    objects: Sequence[EditedObject],
    hole: np.ndarray,
    shadows: list[np.ndarray],
    seed: int,
) -> None:
    """Replaces the hole and the shadows with background, and leaves all but a thin margin around them alone."""
    everything, shape = union(objects), shrunk_to(scene.shape, HOLE_SIDE)
    cell = side_of(shape) / side_of(scene.shape)
    doubt = doubt_of(everything) * cell + 1
    shaded = np.logical_or.reduce([resized(region, shape) > 0.5 for region in shadows] + [np.zeros(shape, bool)])
    barred = grown(resized(everything, shape) > 0, doubt) | shaded
    if 1 - barred.mean() < LEAST_BACKGROUND:
        raise InputError(
            "The mask covers nearly all of the photo, which leaves no background to fill with. Is it inverted?"
        )
    emptied = grown(resized(hole, shape) > 0, doubt) | shaded
    kept = ~grown(emptied, 2 + doubt)
    # Other things that stand out would show as stray twins.
    reserved = barred | (resized(scene.source.survey.rarity, shape) > STRIKING)
    reserved = reserved if reserved.mean() < 0.6 else barred
    canvas = Canvas(scene.source, scene.shape, kept=kept, barred=emptied, reserved=reserved, gravity=3)

    rng = np.random.default_rng(seed)
    drafts = raw_drafts(scene, objects, rng, max(1, scene.preset.candidates // 3))
    # The fill goes behind the objects too, and the draft says nothing of what is there or under a shadow.
    small = shape_of(drafts[0])
    hidden = grown(edited_layout(objects, small)[2] > 0, 2) | (resized(shaded, small) > 0.2)
    guides = np.stack([_across(draft, hidden) for draft in drafts])
    side = float(np.clip(24 / math.sqrt(max(emptied.mean(), 1e-6)), scene.preset.collage_side, 200))
    filled = built(scene, canvas, guides, rng, side, FIDELITY * (1 - 0.7 * blurred(hidden, 1)))
    np.copyto(picture, filled, where=(resized(kept, scene.shape) < 0.999)[..., None])
