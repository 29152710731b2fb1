"""Completing things with what they wear, hold, stand on and enclose, and never with a neighbour."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy import ndimage

from keepform.imaging.resampling import dilated, distance_to, hull_of, resized, resized_mask, shape_of
from keepform.imaging.windows import Window, bounds
from keepform.perception.analysis.analyst import Analyst
from keepform.perception.analysis.findings import Thing
from keepform.perception.analysis.labels import CARRIED, FIGURES, RIDDEN
from keepform.perception.analysis.saliency import border_contrast
from keepform.perception.candidates import GRID
from keepform.perception.foreground import foreground_chances
from keepform.perception.patches import patch_features
from keepform.perception.selection.contrast import chances_of, with_salient_pieces
from keepform.perception.selection.likeness import likeness

TOUCH = 2.5  # cells of the grid
ROOMS = 0.35, 1.0  # of a thing's longer side: how far around it the models look, and again if a part runs on
SIDES = 256, 512  # at which the foreground model sees that, by its size
SMALLEST, MOST_GROUPS = 0.04, 8  # of the photo's side; and how many are looked at closely, the largest first
AGREES = 0.5  # the share of a thing that the foreground model must see, or it is looking at something else
UNLIKE = -0.3  # in likeness to the thing, against the background
LARGEST = 0.6  # of the thing's area: a larger attachment is a thing of its own


def complete(analyst: Analyst, things: Sequence[Thing]) -> np.ndarray:
    """Chances at the size of the analyst's image."""
    shape, logits = analyst.image.size[::-1], np.max([one.logits for one in things], 0)
    others = [one for one in analyst.detected if not one.is_backdrop and (logits[one.mask] > 0).mean() < 0.8]
    owned = [one for one in others if any(_belongs(one, owner, others) for owner in things)]
    logits = np.max([logits, *(one.logits for one in owned)], 0)
    neighbours = np.any([np.zeros(GRID), *(one.mask for one in others if one not in owned)], 0)
    chances, free = chances_of(logits, shape), ~dilated(resized_mask(neighbours, shape), 2)
    groups, _ = ndimage.label(dilated(logits > 0, TOUCH))
    sizes = np.bincount(groups.ravel())[1:]
    for index in np.argsort(-sizes, kind="stable")[:MOST_GROUPS]:
        own = resized_mask(groups == index + 1, shape) & (chances > 0.5)
        size = max(shape_of(own[bounds(own)]))
        for room in ROOMS if size > SMALLEST * max(shape) else ():
            window = bounds(own, round(room * size))
            front = _front(analyst, window, np.where(groups == index + 1, logits, -8), neighbours)
            attached, runs_on = _attached(analyst, front > 0.5, own, free, window, room == ROOMS[-1])
            chances[window] = np.maximum(chances[window], front * attached)
            if not runs_on:
                break
    return chances


def _belongs(thing: Thing, owner: Thing, others: Sequence[Thing]) -> bool:
    """Whether the owner encloses the thing, or is the person who is most in touch with a bag, a board or the like."""
    if ndimage.binary_fill_holes(dilated(owner.mask, 1))[thing.mask].mean() > 0.9:
        return True
    if owner.label != "person" or thing.label not in CARRIED | RIDDEN:
        return False
    near = distance_to(thing.mask) <= TOUCH
    rivals = (one for one in others if one.label in FIGURES and one is not thing)
    if (contact := near[owner.mask].sum()) <= max((near[one.mask].sum() for one in rivals), default=0):
        return False
    rides = hull_of(thing.mask)[owner.mask].mean() > 0.1 and bounds(owner.mask)[0].stop <= bounds(thing.mask)[0].stop
    return bool(contact and (rides if thing.label in RIDDEN else thing.mask.sum() < 2 * owner.mask.sum()))


def _front(analyst: Analyst, window: Window, logits: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """What is in front within the window: by the foreground model, or else by SAM and DINOv2."""
    crop: Image.Image = analyst.image.crop((window[1].start, window[0].start, window[1].stop, window[0].stop))
    if name := analyst.model("foreground"):
        return foreground_chances(crop, name, analyst.device, int(np.clip(1.5 * max(crop.size), *SIDES)))
    shape = analyst.image.size[::-1]
    if (name := analyst.model("encoder")) and analyst.sam:
        saliency, room = np.zeros(shape, np.float32), np.zeros(shape, bool)
        saliency[window] = resized(border_contrast(patch_features(crop, name, analyst.device, 20)), crop.size[::-1])
        room[window] = True
        room = resized_mask(room, GRID) & ~neighbours
        logits = with_salient_pieces(logits, resized(saliency, GRID), analyst.sam, room, LARGEST)
    return chances_of(logits, shape)[window]


def _attached(
    analyst: Analyst, front: np.ndarray, own: np.ndarray, free: np.ndarray, window: Window, is_last: bool
) -> tuple[np.ndarray, bool]:
    """Where, in the window, the parts of `front` lie that touch the thing and end there, and whether any runs on."""
    cuts, whole, own = np.ones(own.shape, bool), own, own[window]
    cuts[window] = False
    if is_last:  # a long part that reaches the frame is the edge of a table, or the like
        cuts[[0, -1]] = cuts[:, [0, -1]] = True
    if front[own].mean() < AGREES:
        return np.zeros_like(own), False
    reach = max(2, 0.01 * max(own.shape))
    near = dilated(own, reach)  # the rim that SAM leaves would join all the parts
    parts, count = ndimage.label(dilated(front & free[window], 1.5) & ~near, np.ones((3, 3)))
    keep = np.zeros(count + 1, bool)
    keep[parts[dilated(near, reach)]] = True
    keep &= np.bincount(parts.ravel()) < LARGEST * own.sum()
    keep[0] = False
    runs_on = bool(keep[cut := parts[dilated(cuts, 3)[window]]].any())
    keep[cut] = False
    thick = np.unique(parts[~dilated(~keep[parts], 3 * reach)])
    if len(thick):  # such as an arch behind a head, which the background shows more of
        background = np.ones_like(whole)
        background[window] = ~dilated(front | own, 2 * reach)
        if background.any():
            votes = likeness(np.asarray(analyst.image) / np.float32(255), analyst.features, whole, background)
            keep[thick] = ndimage.mean(votes[window], parts, thick) > UNLIKE
    return (keep[parts] | near) & free[window], runs_on
