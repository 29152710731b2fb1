"""Where on the canvas each group of things is pinned, whole, found by template matching in the draft."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from keepform.imaging.windows import bounds
from keepform.synthesis.shiftmap.canvas import Canvas, Level
from keepform.synthesis.shiftmap.features import Access
from keepform.synthesis.shiftmap.labelling import listed

# Shares of the canvas. A subject that rises further leaves what it stands on, and less only breaks the lines behind it.
RISE, LEAST_RISE = 0.08, 0.06
SLACK = 0.05  # how far a draft can draw the subject from the canvas's aim
RULED_OUT = 1e3  # in deviations of the matching error


class Placement(NamedTuple):
    access: int
    shift: np.ndarray  # from the canvas to the source
    centre: np.ndarray  # the canvas pixel at which that shift holds
    pixels: np.ndarray  # of the canvas


def placements(canvas: Canvas, level: Level, draft: np.ndarray) -> Iterator[Placement]:
    """The first group goes where the draft best matches it. So do the others, on its ground level, if there is room."""
    covered, shape, wrap = np.zeros(level.shape, bool), np.array(level.shape), np.array(canvas.wrap)
    ground = None  # the vertical shift of the first group
    for access in range(Access.GROUP, Access.GROUP + len(canvas.contents.groups)):
        if not len(pixels := listed(own := level.features.access == access)):
            continue
        corner, size = pixels.min(0), np.ptp(pixels, axis=0) + 1
        spill = np.maximum(size - shape + 1, 0) // 2  # a canvas too small for the first group crops it evenly
        if (wrap & (size > shape - 2)).any() or (spill.any() and ground is not None):
            continue
        inside = own[box := bounds(own)].astype(np.float32)
        padding = [(extra, extra + (side - 1) * wraps) for extra, side, wraps in zip(spill, size, wrap, strict=True)]
        error = _matching_error(draft, level.features.appearance[box], inside, padding)
        error += RULED_OUT * _off_its_edges(canvas.contents.cut_edges(access - Access.GROUP), error, wrap)
        error += RULED_OUT * (cv2.matchTemplate(_padded(covered, padding), inside, cv2.TM_CCORR) > 0.5)
        rows = np.arange(len(error))[:, None] - spill[0]
        if ground is None:
            error += _priors(canvas, level, error.shape, (rows + size[0] / 2) / shape[0], (corner + size / 2)[0])
        elif not wrap[0]:
            error += RULED_OUT * (corner[0] - rows != ground)
        place = np.unravel_index(error.argmin(), error.shape)
        if (ground is not None or not canvas.has_subject) and error[place] >= RULED_OUT:
            continue
        shift, centre = corner - (place - spill), place - spill + size // 2
        shown = np.where(wrap, (pixels - shift) % shape, pixels - shift)
        shown, ground = shown[((shown >= 0) & (shown < shape)).all(1)], shift[0]
        covered[*shown.T] = True
        yield Placement(access, shift + centre - centre % shape, centre % shape, shown)


def _padded(plane: np.ndarray, padding: list[tuple[int, int]]) -> np.ndarray:
    return np.pad(plane, padding, "wrap").astype(np.float32)


def _matching_error(
    draft: np.ndarray, template: np.ndarray, inside: np.ndarray, padding: list[tuple[int, int]]
) -> np.ndarray:
    """For each place of the template's corner, in deviations above the best place."""
    planes = zip(np.moveaxis(draft, 2, 0), np.moveaxis(template, 2, 0).copy(), strict=True)
    error = np.sum([cv2.matchTemplate(_padded(a, padding), b, cv2.TM_SQDIFF, mask=inside) for a, b in planes], 0)
    return (error - error.min()) / max(error.std(), 1e-6)


def _off_its_edges(cut: np.ndarray, places: np.ndarray, wrap: np.ndarray) -> np.ndarray:
    """How far each place is from the edges that `cut` the group in the photo. Of opposite ones, the last counts."""
    away = np.zeros_like(places)
    for axis in np.flatnonzero(cut.any(1)):
        gaps = np.abs(np.arange(places.shape[axis]) - cut[axis, 1] * (places.shape[axis] - 1))
        away += 1 if wrap[axis] else np.expand_dims(gaps, 1 - axis)  # a canvas that repeats has no edge
    return away


def _priors(canvas: Canvas, level: Level, places: tuple[int, ...], heights: np.ndarray, row: float) -> np.ndarray:
    """Keeps the first group near its height in the photo, where its middle is at `row`, and near the canvas's aim."""
    costs = np.zeros(places, np.float32)
    if not canvas.wrap[0]:
        rise = np.abs(heights - row / level.features.shape[0])
        costs += np.square(rise / RISE) + RULED_OUT / 10 * ((rise < LEAST_RISE) & (rise > rise.min()))
    if canvas.has_subject and not canvas.wrap[1]:
        costs += np.square((np.arange(places[1]) - canvas.aim * (places[1] - 1)) / level.shape[1] / SLACK)
    return costs
