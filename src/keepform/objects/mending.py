"""Drawing the clean edge that runs behind an object, where the photo holds no piece of it to copy."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from keepform.detail.resampling import blurred, grown, resized, scaled, shape_of
from keepform.detail.source import Source, shrunk_to, side_of
from keepform.objects.bridging import Bridge
from keepform.objects.warps import bounds

SIDE = 400
SMOOTH = 2  # pixels at that size: what is finer is grain
MOST_DOUBT = 0.1
ASTRAY, ASTRAY_AT_EDGE = 0.12, 0.04  # how far a fill must be from the bridge, beyond what doubt and texture explain
EDGE, CALM = 0.08, 0.012  # slopes
CELL, CHOICES = 5, 24  # grain is borrowed in squares of this many pixels, from one of this many


class Drawing(NamedTuple):
    """The bridge at the size at which it is painted."""

    lines: np.ndarray
    doubt: np.ndarray
    hidden: np.ndarray
    angle: float


def drawn_across(source: Source, bridge: Bridge) -> Drawing:
    shape = shrunk_to(source.shape, SIDE)
    return Drawing(*bridge.across(source.at(shape)), bridge.hidden(shape), bridge.angles[0])


def mend(filled: np.ndarray, source: Source, drawing: Drawing, hole: np.ndarray, rng: np.random.Generator) -> None:
    """Where the fill has plainly missed what the bridge is sure of, paints the bridge, with the photo's own grain."""
    lines, doubt, hidden, angle = drawing
    shape = shape_of(lines)
    hole = resized(hole, shape) > 0.5
    slope = np.sqrt(sum(np.square(change).sum(2) for change in np.gradient(blurred(lines, 1), axis=(0, 1))))
    if not (failed := _failed(resized(filled, shape), lines, doubt, slope, hole, angle)).any():
        return
    lines = lines + (blurred(lines, 3) - lines) * (hole / (1 + (blurred(slope, 2) / CALM) ** 4))[..., None]  # streaks
    share = resized(blurred(grown(failed, side_of(shape) / 40), side_of(shape) / 100), source.shape)
    window = bounds(share > 0.004)
    drawn = resized(lines, source.shape, cv2.INTER_CUBIC)[window]
    drawn = drawn + _grain(source, lines, grown(hidden | (blurred(slope, 1) > 2 * CALM), 3), window, rng)
    photo = source.pixels[window]
    drawn = photo + resized(blurred(hidden, 0.7), source.shape)[window][..., None] * (drawn - photo)
    filled[window] += share[window][..., None] * (drawn - filled[window])


def _failed(
    fill: np.ndarray, lines: np.ndarray, doubt: np.ndarray, slope: np.ndarray, hole: np.ndarray, angle: float
) -> np.ndarray:
    side, base = side_of(shape_of(hole)), blurred(fill, SMOOTH)
    astray = np.sqrt(blurred(np.square(base - blurred(lines, SMOOTH)).sum(2) * hole, side / 50))
    texture = (1000 * np.linalg.norm(fill - base, axis=2)).clip(0, 255).astype(np.uint8)
    texture = cv2.medianBlur(texture, max(3, round(side / 16) | 1)) / np.float32(1000)
    excess = astray - blurred(doubt, side / 50) - 4 * texture
    parts, count = ndimage.label((excess > 0) & hole)
    failed, at_edge = np.zeros_like(hole), grown((slope > EDGE) & hole, 7)
    for part in (parts == index for index in range(1, count + 1)):
        if doubt[part].mean() < MOST_DOUBT and excess[part].max() > (ASTRAY_AT_EDGE if at_edge[part].any() else ASTRAY):
            failed |= part
    # A line is drawn from end to end, or it would meet the pieces' own version of it.
    reach = round(side / 4)
    tip = np.rint(reach * np.array([math.cos(angle), math.sin(angle)])).astype(int)
    stroke = cv2.line(np.zeros((2 * reach + 1,) * 2, np.uint8), reach - tip, reach + tip, 1)
    return failed | cv2.dilate(failed.view(np.uint8), stroke).view(bool) & hole & (at_edge | (astray > 0.08))


def _grain(
    source: Source, lines: np.ndarray, unfit: np.ndarray, window: tuple[slice, slice], rng: np.random.Generator
) -> np.ndarray | float:
    """For each square of the window, the fine detail of a square of like colour nearby."""
    from scipy.spatial import KDTree

    grid = scaled(shape_of(lines), 1 / CELL)
    places = np.moveaxis(np.indices(grid), 0, 2)
    looks = np.dstack([resized(lines, grid), places * (0.5, 0.15) / side_of(grid)])
    if len(fit := np.argwhere(resized(unfit, grid) == 0)) < CHOICES:
        return 0.0
    nearest = KDTree(looks[*fit.T]).query(looks, CHOICES)[1]
    chosen = fit[np.take_along_axis(nearest, rng.integers(CHOICES, size=(*grid, 1)), 2)[..., 0]]
    shifts = np.rint((chosen - places + rng.uniform(-0.4, 0.4, places.shape)) * np.divide(source.shape, grid)).astype(
        np.int32
    )
    pixels = np.mgrid[window].astype(np.int32)
    cells = [axis * count // size for axis, count, size in zip(pixels, grid, source.shape, strict=True)]
    origins = tuple((pixels[axis] + shifts[*cells, axis]).clip(0, source.shape[axis] - 1) for axis in (0, 1))
    smooth = resized(blurred(source.at(shape_of(lines)), SMOOTH), source.shape)
    return source.pixels[origins] - smooth[origins]
