"""Logos and badges: the islands in a subject's plain surfaces."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from keepform.imaging.resampling import blurred, dilated, distance_to, hull_of, resized, scaled, shape_of
from keepform.imaging.windows import bounds
from keepform.restoring.layers import closed, ground_of, length_of, slope_of, touching
from keepform.restoring.marks import Mark, filled
from keepform.restoring.warps import corner_of, window_around

ISLAND_SIDE = 560  # the root of the subject's area, in pixels, when islands are looked for
SPECK = 0.002  # of the subject's area: too small for a logo
EDGES = (2.0, 4.0)  # gradients, in CIELAB units a pixel, at which a plain surface ends


def islands_of(photo: np.ndarray, subject: np.ndarray, largest: float) -> Iterator[np.ndarray]:
    """The outlines of the holes in the subject's plain surfaces, largest first. One island may come several times."""
    window = bounds(subject)
    scale = min(2, ISLAND_SIDE / np.sqrt(subject.sum()))
    small = scaled(shape_of(subject[window]), scale)
    gradient = slope_of(blurred(cv2.cvtColor(resized(photo[window], small), cv2.COLOR_RGB2Lab), 1.2))
    inside = resized(subject[window], small)
    most = largest * inside.sum()
    holes = []
    for edge in EDGES:
        plain = cv2.morphologyEx((gradient < edge).astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
        outlines, tree = cv2.findContours(plain, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        for outline, (*_, parent) in zip(outlines, tree[0] if outlines else (), strict=True):
            if parent >= 0 and 100 < cv2.contourArea(outline) < most and inside[filled([outline], small)].mean() > 0.9:
                holes.append(outline[:, 0])
    for outline in sorted(holes, key=cv2.contourArea, reverse=True):
        yield (outline / scale + corner_of(window)).astype(np.float32)


def emblem_in(photo: np.ndarray, outline: np.ndarray) -> Mark | None:
    side = np.sqrt(cv2.contourArea(outline))
    window = window_around(outline, 0.5 * side, shape_of(photo))
    pixels = photo[window]
    island = filled([outline], shape_of(pixels), corner_of(window))
    ground, marked = ground_of(pixels, dilated(island, 3) & ~island, island, side / 3)
    ink = binary_fill_holes(closed(marked & island, 0.03 * side))
    body = dilated(distance_to(~ink) > 0.15 * side, 0.19 * side)  # specks beside it are not of the emblem
    ink &= touching(ink, body) if body.any() else ink
    if ink.sum() <= 0.2 * island.sum():
        return None
    return Mark(None, window, ground, ink, marked & ~dilated(ink, 2), side / 3, True)


def looks_printed(photo: np.ndarray, mark: Mark, area: float, any_shape: bool = False) -> bool:
    """Compact and strong in contrast, unlike hands, zips, seams, creases and highlights."""
    pixels, sides = photo[mark.window], cv2.minAreaRect(mark.points.astype(np.float32))[1]
    contrast = length_of(pixels - mark.ground)
    strong = np.quantile(contrast[mark.ink], 0.75)
    beside = contrast[dilated(mark.ink, 0.3 * mark.size + 2) & ~dilated(mark.ink, 0.05 * mark.size + 1)]
    compact = max(sides) < 4 * min(sides) and mark.ink.sum() > 0.5 * hull_of(mark.ink).sum()
    outline = mark.ink & dilated(~mark.ink, 1)
    reach = np.ones((2 * round(0.04 * mark.size + 1) + 1,) * 2, np.uint8)
    step = np.median((cv2.dilate(contrast, reach) - cv2.erode(contrast, reach))[outline])
    crisp = strong > 0.3 and step > 0.65 * strong and np.median(beside) < 0.1 * strong
    # A lamp, a button or a highlight is a plain shape in one tone. It holds nothing that a generator could garble.
    tones = (pixels - mark.ground)[mark.ink & ~dilated(outline, 0.1 * mark.size)]
    along = tones @ tones.sum(0) / (np.linalg.norm(tones.sum(0)) + 1e-6)
    blank = (along < np.maximum(0.9 * length_of(tones), 0.2 * strong)).sum() <= 0.05 * len(tones)
    blank &= mark.ink.sum() > 0.75 * hull_of(mark.ink).sum()
    return bool(((compact and not blank) or any_shape) and crisp and mark.ink.sum() > SPECK * area)
