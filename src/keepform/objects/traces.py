"""What an object leaves on the surfaces around it: shade, and a reflection.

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
from keepform.imaging.windows import bounds, parts_of, widened, within
from keepform.objects.ground import Ground, log_of

SMALLEST, TOUCHING = 8, 4  # pixels across an object, and pixels of its `Ground`
FAINT, CLEAR = 0.02, 3  # the least depth of a basin, in log brightness, and how many times that its deepest place is
CORE = 0.3  # of a basin's depth beside the object: the level at which it is outlined
HALO, PENUMBRA = 0.25, 0.12  # of the object's size: how far shade reaches on a wall behind it, and beyond its core
DARK, ANKLES = 0.2, 0.15  # a cast shadow is this deep within this share of the object's height from its feet
LOW, HIGHEST = 0.35, 0.5  # of that height: how far its middle rises, and the top of a clear one
BOTH_WAYS = 0.4  # of the object's size: a shadow does not fall this far both to the left and to the right
OPEN_GROUND = 0.8  # of what lies near the feet must be one surface, in light or in shade
ROUGH, EVEN = 0.15, 0.15  # in log brightness: rougher ground has basins of its own, and so has a less even wall
TINT = 0.3  # the most that shade changes the ratio of two colours, in logs
BLACK = 0.15  # under which a colour shows no hue
LARGEST = 1.5  # of the object's area
TEXTURE = 0.45, 2.5  # a shadow's contrast, over that of the ground around it
SMOOTH = 0.004  # contrast under which a surface shows no texture to compare
SOFT = 0.2  # the steepest edge that is a penumbra, as a share of the shadow's depth in a pixel
MIRRORED = 0.55  # the cosine between an object's colours and those under it, about the surface's, for a reflection


def find_traces(
    pixels: Floats, colours: int, mask: np.ndarray, others: np.ndarray, water: np.ndarray | None = None
) -> np.ndarray:
    """Booleans like `mask`. `others` are the things that stay. `water` holds chances, at any size.

    Without it, nothing is known of the surroundings, so only a shadow that is beyond doubt is taken.
    """
    traces, shape = np.zeros_like(mask), shape_of(mask)
    for box, part in parts_of(mask):
        if min(part.shape) < SMALLEST:
            continue
        window, stands = widened(box, 1.5 * max(part.shape), shape), box[0].stop < shape[0]
        ground = Ground(pixels[window][..., :colours], within(window, box, part), mask[window] | others[window])
        if not ground.near.any():
            continue
        framed = window[0].stop == shape[0], window[1].start == 0, window[1].stop == shape[1]
        rivals = resized_mask(others[window], grid := shape_of(ground.subject), "any")
        found = _shade(ground, rivals, stands, framed, strict=water is None)
        if stands and water is not None:
            small = tuple(slice(span.start // 4, span.stop // 4 + 1) for span in window)
            found |= _reflection(ground, resized(resized(water, (shape[0] // 4 + 1, shape[1] // 4 + 1))[small], grid))
        traces[window] |= resized_mask(found, shape_of(mask[window]), "any")
    return traces & ~others


def _shade(ground: Ground, rivals: np.ndarray, stands: bool, framed: tuple[bool, ...], strict: bool) -> np.ndarray:
    """The basins that lie at the object's feet, if it `stands` within the frame, and those that hug its outline.

    `framed` says whether the ground's bottom, left and right edges are the photo's. If `strict`, each basin
    has to touch the feet, and be plainly the ground in less light.
    """
    away, found, clear = distance_to(ground.subject), np.zeros_like(rivals), _clear_shade(ground)
    light = mean_over(ground.colour.mean(2, keepdims=True), ground.visible, 1.2 * ground.smoothing)
    light = log_of(push_pull(light, ground.visible))[..., 0]
    light[away <= 1] = light.max()
    frame = np.zeros_like(clear)
    frame[-1], frame[:, 0], frame[:, -1] = framed
    light += ground.darkness.clip(0) * (clear & frame)  # or a shadow that the frame cuts would drain there
    depth = basin_depths(light) * ground.visible
    beyond = ground.near & (away > 0.1 * ground.size)
    least = FAINT + (np.quantile(depth[beyond], 0.6) if beyond.any() else 0)
    is_open = ground.same_surface[ground.near].mean() > OPEN_GROUND
    stands &= bool(is_open and (ground.roughness < ROUGH or clear.any()))
    untried = (ground.from_feet if strict else away) <= TOUCHING + ground.smoothing
    while (peak := (depth * untried).max()) > CLEAR * least:
        basins, _ = ndimage.label(depth > max(least, CORE * peak), np.ones((3, 3)))
        basin = basins == basins.flat[(depth * untried).argmax()]
        untried &= ~basin
        if basin.sum() > SMALLEST and ((stands and _lies(ground, basin, depth)) or _hugs(ground, basin, depth, away)):
            whole = _with_slopes(ground, basin, depth, least)
            found |= whole & (not strict or _is_plain(ground, basin, whole, away))
    found &= away < distance_to(rivals & dilated(found, TOUCHING))  # a shared one is parted half way
    return ndimage.binary_fill_holes(dilated(found, 2 + ground.smoothing))


def _clear_shade(ground: Ground) -> np.ndarray:
    """The darker ground at the feet, if it stays low, falls one way, and is far darker than the ground's texture."""
    dark = ground.same_surface & (ground.darkness > max(DARK, 3 * ground.roughness))
    dark = ndimage.binary_propagation(dark & (ground.from_feet <= TOUCHING), mask=dark)
    own, across = bounds(ground.subject)[1], bounds(dark)[1]
    return dilated(dark, 3) & bool(
        dark.any()
        and ground.rise[dark.any(1)].max() < HIGHEST
        and min(own.start - across.start, across.stop - own.stop) < BOTH_WAYS * ground.size
        and np.median(ground.darkness[dark]) > 5 * ground.roughness
    )


def _with_slopes(ground: Ground, basin: np.ndarray, depth: np.ndarray, least: float) -> np.ndarray:
    """The basin with its soft edge and its thin ends, which stop short of anything deeper."""
    reach = PENUMBRA * ground.size * np.select([depth > DARK, depth > CLEAR * least], [np.inf, 2.5], 1)
    reach = np.where(ground.same_surface, reach, PENUMBRA * ground.size)
    slopes = (depth > least) & (depth <= (deepest := depth[basin].max())) & (distance_to(basin) < reach)
    return ndimage.binary_propagation(basin, mask=basin | slopes & ~dilated(depth > 2 * deepest, 3))


def _lies(ground: Ground, basin: np.ndarray, depth: np.ndarray) -> bool:
    """Whether the basin starts at the feet, stays low, and mostly has the ground's hue."""
    weights, rise = depth[basin] / depth[basin].sum(), ground.rise[np.nonzero(basin)[0], 0]
    reach = ground.from_feet[basin] / ground.height
    return bool(
        depth[basin][reach <= ANKLES].max(initial=0) > DARK
        and ground.from_feet[basin].min() <= TOUCHING + ground.smoothing
        and weights @ rise < LOW
        and weights @ (ground.same_surface | (ground.colour.max(2) < BLACK))[basin] > 0.5
        and basin.sum() < LARGEST * ground.subject.sum()
    )


def _hugs(ground: Ground, basin: np.ndarray, depth: np.ndarray, away: np.ndarray) -> bool:
    """Whether the basin runs along the outline and fades `away` from it, into an even surface."""
    away, rim = away[basin], dilated(basin, 6) & ~dilated(basin, 3) & ground.visible
    reach = np.quantile(away, 0.95)
    return bool(
        reach < min(HALO * ground.size, (away <= 3).sum() / 3)
        and rim.any()
        and log_of(ground.colour[rim].mean(1)).std() < EVEN
        and np.ptp(np.subtract(*(np.median(log_of(ground.colour[where]), 0) for where in (basin, rim)))) < TINT
        and _fades(away, depth[basin])
    )


def _fades(away: np.ndarray, depth: np.ndarray) -> bool:
    return bool(np.cov(away, depth)[0, 1] < -0.4 * away.std() * depth.std())


def _is_plain(ground: Ground, basin: np.ndarray, whole: np.ndarray, away: np.ndarray) -> bool:
    """Whether the basin lies in open ground, and is no mat or print: it fades, or shows the ground's texture.

    Where the ground has no texture, a soft edge will do.
    """
    rim, core = dilated(whole, 8) & ~dilated(whole, 3) & ground.visible, ~dilated(~basin, 2)
    if not rim.any() or ground.same_surface[rim].mean() < 0.9:  # it may be another thing, or that thing's shadow
        return False
    if _fades(away[basin], depth := ground.darkness[basin]):
        return True
    inside, outside = (np.median(ground.texture[where]) for where in (core if core.any() else basin, rim))
    if outside > SMOOTH:
        return bool(TEXTURE[0] < inside / outside < TEXTURE[1])
    slope = np.hypot(*np.gradient(ground.darkness))[basin & ~core & (away > 3)]
    return bool(len(slope) and np.median(slope) < SOFT * np.median(depth))


def basin_depths(light: np.ndarray) -> np.ndarray:
    """How deep water would stand on each pixel, if it drains at the edges (Vincent, 1993)."""
    level = light.copy()
    level[1:-1, 1:-1] = light.max()
    while ((lower := np.maximum(cv2.erode(level, np.ones((3, 3))), light)) < level).any():
        level = lower
    return level - light


def _reflection(ground: Ground, water: np.ndarray) -> np.ndarray:
    """The object mirrored about its base, if water there shows its colours, or a dry surface its very pattern."""
    subject, rows = ground.subject, np.arange(len(ground.subject))[:, None]
    waterline = len(subject) - 1 - subject[::-1].argmax(0)
    above = (2 * waterline - rows + 1).clip(0, len(subject) - 1)
    mirror = np.take_along_axis(subject, above, 0) & (rows > waterline) & (2 * waterline >= rows)
    mirror &= ground.rise[waterline, 0] < 0.25  # an arm is not mirrored about its own underside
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
        seen, expected = seen - seen.mean(0), expected - expected.mean(0)
        seen *= seen.std() > colour[beside].std()  # or else the pattern is the surface's own
    likeness = (seen * expected).sum() / (np.linalg.norm(seen) * np.linalg.norm(expected) + 1e-9)
    wider = dilated(mirror, 0.06 * ground.size) & (rows >= waterline[subject.any(0)].min())
    return wider & dilated(surface, 2) & (likeness > MIRRORED)
