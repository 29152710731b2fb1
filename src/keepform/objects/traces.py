"""What an object leaves on the surfaces around it: shade, and a reflection. They are filled, like the object.

Shade is a basin of the photo's brightness: a darker place beside the object, which light closes in. A kerb, a wall or
a vignette runs on out of sight, and so holds none.
"""

import cv2
import numpy as np
from scipy import ndimage

from keepform.files.picture import Floats
from keepform.imaging.resampling import (
    blurred,
    dilated,
    distance_to,
    mean_over,
    push_pull,
    resized,
    resized_mask,
    shape_of,
)
from keepform.imaging.windows import parts_of, widened, within
from keepform.objects.ground import Ground, log_of
from keepform.objects.shadow_detection import OPEN_GROUND, TOUCHING

SMALLEST = 8  # pixels across
FAINT, CLEAR = 0.02, 3  # the least depth of a basin, in log brightness, and how many times that its deepest place is
CORE = 0.3  # of a basin's depth beside the object: the level at which it is outlined
HALO, PENUMBRA = 0.25, 0.12  # of the object's size: how far shade reaches on a wall behind it, and beyond its core
ANKLES = 0.15  # of the object's height: how far off a long shadow may start, since that of thin legs does not show
DARK, LOW = 0.2, 0.35  # a cast shadow is this deep at the feet, and its middle rises this share of the object's height
ROUGH, EVEN = 0.15, 0.15  # in log brightness: rougher ground has basins of its own, and so has a less even wall
TINT = 0.3  # the most that shade changes the ratio of two colours, in logs
BLACK = 0.15  # under which a colour shows no hue
LARGEST = 1.5  # of the object's area
GLOSSY = 0.6  # the most contrast of a reflection on a dry surface, over its object's, and of that surface over it
MIRRORED = 0.55  # the cosine between an object's colours and those under it, about the surface's, for a reflection


def find_traces(pixels: Floats, colours: int, mask: np.ndarray, others: np.ndarray, water: np.ndarray) -> np.ndarray:
    """Booleans like `mask`. `others` are the things that stay. `water` holds chances, at any size."""
    traces, shape = np.zeros_like(mask), shape_of(mask)
    coarse = resized(water, (shape[0] // 4 + 1, shape[1] // 4 + 1))
    for box, part in parts_of(mask):
        if min(part.shape) < SMALLEST:
            continue
        window = widened(box, 1.5 * max(part.shape), shape)
        ground = Ground(pixels[window][..., :colours], within(window, box, part), mask[window] | others[window])
        small = tuple(slice(span.start // 4, span.stop // 4 + 1) for span in window)
        if ground.near.any():
            rivals = resized_mask(others[window], grid := shape_of(ground.subject), "any")
            found = _reflection(ground, resized(coarse[small], grid)) | _shade(ground, rivals, box[0].stop < shape[0])
            traces[window] |= resized_mask(found, shape_of(mask[window]), "any")
    return traces & ~others


def _shade(ground: Ground, rivals: np.ndarray, stands: bool) -> np.ndarray:
    """The basins that lie at the object's feet, if it `stands` within the frame, and those that hug its outline."""
    away, found = distance_to(ground.subject), np.zeros_like(rivals)
    light = mean_over(ground.colour.mean(2, keepdims=True), ground.visible, 1.2 * ground.smoothing)
    light = log_of(push_pull(light, ground.visible))[..., 0]
    frame = np.pad(np.zeros(np.subtract(away.shape, 2).clip(0), bool), 1, constant_values=True)
    cut = frame & dilated(frame & ground.subject, HALO * ground.size)  # there a shadow leaves with its object
    depth = basin_depths(np.where((away <= 1) | cut, light.max(), light)) * (ground.visible & ~cut)
    beyond = ground.near & (away > 0.1 * ground.size)
    least = FAINT + (np.quantile(depth[beyond], 0.6) if beyond.any() else 0)
    stands &= ground.same_surface[ground.near].mean() > OPEN_GROUND and ground.roughness < ROUGH
    untried = (away <= TOUCHING + ground.smoothing) | (ground.from_feet <= ANKLES * ground.height)
    while (peak := (depth * untried).max()) > CLEAR * least:
        basins, _ = ndimage.label(depth > max(least, CORE * peak), np.ones((3, 3)))
        basin = basins == basins.flat[(depth * untried).argmax()]
        untried &= ~basin
        if basin.sum() > SMALLEST and ((stands and _lies(ground, basin, depth)) or _hugs(ground, basin, depth)):
            found |= _with_slopes(ground, basin, depth, least)
    found &= away < distance_to(rivals & dilated(found, TOUCHING))  # a shared one is parted half way
    return dilated(found, 2 + ground.smoothing)


def _with_slopes(ground: Ground, basin: np.ndarray, depth: np.ndarray, least: float) -> np.ndarray:
    """The basin with its soft edge and its thin ends, which stop short of anything deeper."""
    reach = PENUMBRA * ground.size * np.select([depth > DARK, depth > CLEAR * least], [np.inf, 2.5], 1)
    reach = np.where(ground.same_surface, reach, PENUMBRA * ground.size)
    slopes = (depth > least) & (depth <= (deepest := depth[basin].max())) & (distance_to(basin) < reach)
    return ndimage.binary_propagation(basin, mask=basin | slopes & ~dilated(depth > 2 * deepest, 3))


def _lies(ground: Ground, basin: np.ndarray, depth: np.ndarray) -> bool:
    """Whether the basin starts at the feet, stays low, and has in part the ground's hue: its far end may not."""
    weights, rise = depth[basin] / depth[basin].sum(), ground.rise[np.nonzero(basin)[0], 0]
    reach = ground.from_feet[basin] / ground.height
    touches = ground.from_feet[basin].min() <= TOUCHING + ground.smoothing
    is_long = reach.max() > 3 * ANKLES and weights @ rise > -LOW
    return bool(
        depth[basin][reach <= ANKLES].max(initial=0) > DARK
        and (touches or is_long)  # or else it is a pebble, or a thing in front
        and weights @ rise < LOW
        and weights @ (ground.same_surface | (ground.colour.max(2) < BLACK))[basin] > 1 / 3
        and basin.sum() < LARGEST * ground.subject.sum()
    )


def _hugs(ground: Ground, basin: np.ndarray, depth: np.ndarray) -> bool:
    """Whether the basin runs along the outline and fades away from it, into an even surface."""
    away, rim = distance_to(ground.subject)[basin], dilated(basin, 6) & ~dilated(basin, 3) & ground.visible
    reach = np.quantile(away, 0.95)
    return bool(
        reach < min(HALO * ground.size, (away <= 3).sum() / 3)
        and rim.any()
        and log_of(ground.colour[rim].mean(1)).std() < EVEN
        and np.ptp(np.subtract(*(np.median(log_of(ground.colour[where]), 0) for where in (basin, rim)))) < TINT
        and np.cov(away, depth[basin])[0, 1] < -0.4 * away.std() * depth[basin].std()
    )


def basin_depths(light: np.ndarray) -> np.ndarray:
    """How deep water would stand on each pixel, if it drains at the edges (Vincent, 1993)."""
    level = light.copy()
    level[1:-1, 1:-1] = light.max()
    while ((lower := np.maximum(cv2.erode(level, np.ones((3, 3))), light)) < level).any():
        level = lower
    return level - light


def _reflection(ground: Ground, water: np.ndarray) -> np.ndarray:
    """The object mirrored about its base, if water there shows its colours, or an even surface its very pattern."""
    subject, rows = ground.subject, np.arange(len(ground.subject))[:, None]
    waterline = len(subject) - 1 - subject[::-1].argmax(0)
    above = (2 * waterline - rows + 1).clip(0, len(subject) - 1)
    mirror = np.take_along_axis(subject, above, 0) & (rows > waterline) & (2 * waterline >= rows)
    near = ground.visible & mirror & (rows < waterline + 0.4 * ground.height)  # further down, ripples break it up
    wet = dilated(water > 0.3, 0.03 * ground.size)
    surface = ground.visible & (wet if (is_water := (wet & near).any()) else True)
    near &= surface
    beside = surface & dilated(near, 0.2 * ground.size) & ~mirror & near.any(1, keepdims=True)
    if not near.any() or not beside.any():
        return np.zeros_like(subject)
    colour = blurred(ground.colour, 1) - ground.colour[beside].mean(0)
    seen, expected = colour[near], np.take_along_axis(colour, above[..., None], 0)[near]
    if not is_water:
        contrast = np.sqrt(np.square(seen).mean())
        if colour[beside].std() > GLOSSY * contrast or contrast > GLOSSY * np.sqrt(np.square(expected).mean()):
            return np.zeros_like(subject)
        seen, expected = seen - seen.mean(0), expected - expected.mean(0)
    likeness = (seen * expected).sum() / (np.linalg.norm(seen) * np.linalg.norm(expected) + 1e-9)
    wider = dilated(mirror, 0.06 * ground.size) & (rows >= waterline[subject.any(0)].min())
    return wider & dilated(surface, 2) & (likeness > MIRRORED)
