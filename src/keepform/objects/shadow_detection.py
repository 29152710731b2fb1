"""Finding an object's shadow, on evidence alone. In doubt there is none: a missed shadow harms nothing else."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from keepform.files.picture import Floats
from keepform.imaging.resampling import dilated, distance_to, shape_of
from keepform.imaging.windows import Window, bounds, within
from keepform.objects.ground import SAME, Ground, surroundings
from keepform.objects.parts import objects_in

TOUCHING = 4  # pixels of the `Ground`
DEEPEST = 1.5  # in log brightness. What is darker shows too little to be told from a black thing
HIGHEST = 0.5  # of the object's height: what rises further is standing, not lying
CONTACT = 0.1  # of the object's size
AREA = 0.025, 2.0  # of the object's. Less is a chance patch in the ground's own pattern
TEXTURE = 0.45, 1.7  # a shadow's contrast, over that of the ground along its edge
SMOOTH = 0.004  # contrast under which a surface shows no texture to compare
SOFT = 0.2  # the steepest edge that is a penumbra, as a share of the shadow's depth in a pixel
BOTH_WAYS = 0.4  # of the object's size: a shadow does not fall this far both to the left and to the right
FOREIGN = 0.05  # the share of its edge that may meet something other than ground
CUT_OFF = 0.25  # and that may be the frame
OPEN_GROUND = 0.8  # of what lies near the object must be lit ground or its shadow


def grounds_of(pixels: Floats, colours: int, mask: np.ndarray, hidden: np.ndarray) -> Iterator[tuple[Ground, Window]]:
    """The ground at each separate object of `mask` that could stand on it, and the window that it covers."""
    height, width = shape_of(mask)
    for box, part in objects_in(pixels, mask):
        in_corner = box[0].start == 0 and (box[1].start == 0 or box[1].stop == width)
        if box[0].stop < height and not in_corner:
            window = surroundings(box, (height, width))
            yield Ground(pixels[window][..., :colours], within(window, box, part), hidden[window]), window


def umbra_on(ground: Ground) -> np.ndarray:
    """The patches of darker ground that touch the object's underside and pass as its shadow."""
    dark = ground.same_surface & (ground.darkness > max(SAME, 3 * ground.roughness))
    patches, _ = ndimage.label(dark, np.ones((3, 3)))
    touching = np.unique(patches[dark & (ground.from_feet <= TOUCHING)])
    own, across = bounds(ground.subject)[1], bounds(np.isin(patches, touching))[1]
    if min(own.start - across.start, across.stop - own.stop) > BOTH_WAYS * ground.size:
        return np.zeros_like(dark)  # a kerb, a stripe or a larger shadow, which passes behind the object
    umbra = np.isin(patches, [label for label in touching if _is_shadow(ground, patches == label)])
    # Among other dark patches, or other things, one more that touches the object is chance.
    explained = ground.same_surface & ~dark | ndimage.binary_fill_holes(umbra)
    return umbra & (umbra.any() and explained[ground.near].mean() >= OPEN_GROUND)


def _is_shadow(ground: Ground, patch: np.ndarray) -> bool:
    if not 6 <= patch.sum() <= AREA[1] * ground.subject.sum() or ground.rise[patch.any(1)].max() > HIGHEST:
        return False
    depth = float(np.median(ground.darkness[patch]))
    at_feet = np.quantile(ground.darkness[patch & (ground.from_feet <= 2 * TOUCHING)], 0.75)
    if not 5 * ground.roughness < depth < DEEPEST:
        return False
    if at_feet < 0.75 * depth:  # a vignette, or another thing's shadow, fades towards the object
        return False

    # It must lie in open ground. Where it reaches another thing, it may be that thing, or that thing's shadow.
    whole = ndimage.binary_fill_holes(patch)
    away = distance_to(whole) - 2 * ground.smoothing
    rim = (away > 0) & (away <= 4) & ~dilated(~ground.visible, 2)
    outline = whole & ~ndimage.binary_erosion(whole)
    framed = outline.sum() - outline[1:-1, 1:-1].sum()
    if not rim.any() or (~ground.same_surface[rim]).mean() > FOREIGN or framed > CUT_OFF * outline.sum():
        return False
    if np.median(ground.darkness[rim]) > max(0.4 * depth, SAME):
        return False  # only the darkest part of something larger

    # A contact shadow hugs the underside, and fades with every step away from it.
    reach = ground.from_feet[patch]
    if reach.max() < CONTACT * ground.size and reach.std() and np.corrcoef(reach, ground.darkness[patch])[0, 1] < -0.5:
        return True
    if patch.sum() < AREA[0] * ground.subject.sum():
        return False

    # The ground's texture must run on across the edge. Where there is none, only a penumbra tells shade from paint.
    core = ndimage.binary_erosion(patch, iterations=2)
    inside, outside = (np.median(ground.texture[where]) for where in (core if core.sum() > 10 else patch, rim))
    if outside < SMOOTH:
        slope = np.hypot(*np.gradient(ground.darkness))[outline & ~dilated(~ground.visible, 2)]
        return bool(inside < 4 * SMOOTH and len(slope) and np.median(slope) < SOFT * depth)
    return bool(TEXTURE[0] < inside / outside < TEXTURE[1])
