"""What in a photo patches must not redraw, besides its things: whatever is built, and the sun."""

import cv2
import numpy as np
from scipy import ndimage

from keepform.imaging.lines import joined, lines_near, lines_within, longer_than, upright_lines
from keepform.imaging.resampling import Shape, blurred, dilated, hull_of, resized, shape_of
from keepform.imaging.windows import parts_of
from keepform.scene.scene import Scene
from keepform.synthesis.contents import cut_by_frame
from keepform.synthesis.source import Source, side_of

# Lengths are shares of the photo's side.
STRAIGHT, NEAR = 0.15, 0.06  # a line this long and this near a structure or a thing is a kerb, a rail or a pole
ON_LAND = 0.12  # and one this long anywhere on land
PALE = 0.18  # how much lighter than the land around it a path is
PLAIN, BESIDE = 0.02, 0.03  # a wall or a backdrop with less slope than the first is stuff, this far from any edge
CROWN = 0.2  # what stands this far above a structure, against the sky, is rooted behind it
LEAST_BUILT = 0.002  # of the photo
BUILT_UP = 0.06  # of the photo. With more structures, the ground holds their kerbs, shadows and reflections
COMPACT = 0.45  # a structure that fills this much of its convex hull holds the rest, as a planter does its soil
SUN_AREA, SUN_CONTRAST, GLOW = (0.0002, 0.04), 0.12, 2.5  # of the photo; in brightness; in radii


def kinds_of(scene: Scene, shape: Shape) -> dict[str, np.ndarray] | None:
    """The probe's maps at this size. None without the encoder that it was fitted to."""
    return {name: resized(share, shape) for name, share in scene.analyst.kinds.items()} or None


def structures_of(scene: Scene, things: np.ndarray) -> np.ndarray:
    """A mask of buildings, furnishings and long straight lines beside them or the `things`, at that mask's size."""
    shape, side, lines = shape_of(things), side_of(shape_of(things)), scene.source.lines
    if (kinds := kinds_of(scene, shape)) is None:
        built = upright_lines(lines, shape, STRAIGHT)
    else:
        slopes = np.gradient(blurred(scene.source.at(shape), 0.7), axis=(0, 1))
        edges = dilated(np.hypot(*slopes).max(2) > PLAIN, BESIDE * side)
        built = _closed(edges & (kinds["built"] + kinds["thing"] + kinds["skin"] > 0.5) & ~things)
        built |= _above(built & (kinds["built"] > 0.5), round(CROWN * side), kinds["sky"] > 0.9)
        built |= _lines_on(scene.source, ~dilated(kinds["sky"] + kinds["rock"] + kinds["water"] > 0.3, BESIDE * side))
    return built | lines_near(lines, dilated(built | things, NEAR * side), STRAIGHT)


def sun_of(scene: Scene, shape: Shape) -> np.ndarray:
    """A mask of the sun or the moon with its glow: the one small, round, burnt-out spot in a sky."""
    grey = blurred(scene.source.at(shape)[..., : scene.photo.colours].mean(2), 0.7)
    bright, kinds, found = grey > max(0.85, 0.96 * grey.max()), kinds_of(scene, shape), np.zeros(shape, bool)
    for box, part in parts_of(bright):
        area = part.sum()
        if area < 0.6 * bright.sum() or not SUN_AREA[0] < area / grey.size < SUN_AREA[1]:
            continue
        found[box], radius = part, np.sqrt(area / np.pi)
        glow = dilated(found, (GLOW - 1) * radius + 0.03 * side_of(shape))
        ring = dilated(glow, 2) & ~glow
        is_round = max(part.shape) < 3.4 * radius and not cut_by_frame(found).any()
        in_sky = kinds is None or kinds["sky"][ring].mean() > 0.3
        if is_round and in_sky and grey[found].mean() - np.median(grey[ring]) > SUN_CONTRAST:
            # Its reflection and its flare lie straight below it.
            below = np.maximum.accumulate(dilated(found, radius))
            return glow | below & (glow if kinds is None else np.maximum.accumulate(kinds["water"][::-1])[::-1] > 0.5)
    return np.zeros(shape, bool)


def forgiving_in(scene: Scene, shape: Shape) -> np.ndarray:
    """A mask of the sky and the plants, in which nearly any patch joins any other."""
    kinds = kinds_of(scene, shape)
    return np.ones(shape, bool) if kinds is None else np.maximum(kinds["sky"], kinds["plants"]) > 0.85


def _lines_on(source: Source, land: np.ndarray) -> np.ndarray:
    """Marks the straight lines on the `land` that are paths, being pale, or posts and trunks, being upright."""
    shape, extent = shape_of(land), np.divide(land.shape[::-1], side_of(shape_of(land)))
    grey = source.at(shape).mean(2)
    pale = dilated(grey - ndimage.median_filter(grey, 9) > PALE, 2)
    paths = pale & lines_within(longer_than(source.lines, shape, ON_LAND), land)
    return paths | land & upright_lines(joined(source.lines * extent) / extent, shape, ON_LAND)


def _closed(built: np.ndarray) -> np.ndarray:
    """Drops specks, and fills each compact part out to its convex hull."""
    closed = np.zeros_like(built)
    for box, part in parts_of(built):
        if part.sum() > LEAST_BUILT * built.size:
            hull = hull_of(part)
            closed[box] |= hull if part.sum() > COMPACT * hull.sum() and hull.sum() < 0.25 * built.size else part
    return closed


def _above(built: np.ndarray, reach: int, sky: np.ndarray) -> np.ndarray:
    """Marks what lies up to `reach` rows above `built`, and is no sky, in the columns where sky begins that near."""
    column = np.ones((reach + 1, 1), np.uint8)
    over = cv2.dilate(built.view(np.uint8), column, anchor=(0, 0)).view(bool)
    beside_sky = dilated(sky, reach / 2)
    return ndimage.binary_propagation(built, mask=built | over & beside_sky & ~sky)
