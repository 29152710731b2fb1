"""Subject placement: where on the canvas the whole subject is pinned, found by template matching in the draft."""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np

from keepform.synthesis.shiftmap.canvas import Canvas, Level
from keepform.synthesis.shiftmap.features import Access
from keepform.synthesis.shiftmap.labelling import listed

# Shares of the canvas. A subject that rises further leaves what it stands on, and less only breaks the lines behind it.
RISE, LEAST_RISE = 0.08, 0.06
CUT_OFF = 0.15  # a subject that covers this much of the photo's edge is cut off there, and has to stay at the edge
SLACK = 0.05  # how far a draft can draw the subject from the canvas's aim


def subject_placements(
    canvas: Canvas, level: Level, draft: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The place where the draft best matches the subject, then others if the canvas has room for them.

    Each is a shift from the canvas to the source, the canvas pixel at which it holds, and the pixels covered.
    """
    subject, shape, wrap = level.features.access == Access.SUBJECT, np.array(level.shape), canvas.wrap
    if not len(pixels := listed(subject)):
        return
    corner, size = pixels.min(0), np.ptp(pixels, axis=0) + 1
    if (np.array(wrap) & (size > shape - 2)).any():
        return  # it would overlap itself
    box = tuple(map(slice, corner, corner + size))
    template, inside = level.features.appearance[box], subject[box].astype(np.float32)
    spill = np.maximum(size - shape + 1, 0) // 2  # a canvas too small for it crops it evenly

    def padded(plane: np.ndarray) -> np.ndarray:
        plane = np.pad(plane, [(0, (size[axis] - 1) * wrap[axis]) for axis in (0, 1)], "wrap")
        return np.pad(plane, [(spill[0],) * 2, (spill[1],) * 2], "edge").astype(np.float32)

    planes = zip(np.moveaxis(draft, 2, 0), np.moveaxis(template, 2, 0).copy(), strict=True)
    error = np.sum([cv2.matchTemplate(padded(ours), theirs, cv2.TM_SQDIFF, mask=inside) for ours, theirs in planes], 0)
    scale, good_match = error.std(), (error.min() + np.median(error)) / 2
    for axis, end in itertools.product((0, 1), (0, -1)):
        if not wrap[axis] and subject.take(end, axis).mean() > CUT_OFF:
            away = np.abs(np.arange(error.shape[axis]) - end % error.shape[axis])
            error = error + 1e4 * scale * np.expand_dims(away, 1 - axis)
    if not wrap[0]:
        there = (np.arange(len(error)) - spill[0] + size[0] / 2) / shape[0]
        rise = np.abs(there - (corner[0] + size[0] / 2) / len(subject))[:, None]
        error = error + scale * (np.square(rise / RISE) + 1e3 * ((rise < LEAST_RISE) & (rise > rise.min())))
    if not wrap[1] and shape[1] < 1.5 * subject.shape[1]:
        off = (np.arange(error.shape[1]) - canvas.aim * (error.shape[1] - 1)) / shape[1]
        error = error + scale * np.square(off / SLACK)
    covered = np.zeros(level.shape, bool)
    for count in range(max(1, round(covered.size / subject.size))):
        taken = cv2.matchTemplate(padded(covered), inside, cv2.TM_CCORR) > 0.5
        place = np.unravel_index(np.where(taken, np.inf, error).argmin(), error.shape)
        if taken[place] or (count and error[place] > good_match):
            return
        shift, centre = corner - (place - spill), place - spill + size // 2
        shown = np.where(wrap, (pixels - shift) % shape, pixels - shift)
        shown = shown[((shown >= 0) & (shown < shape)).all(1)]
        covered[*shown.T] = True
        yield shift + centre - centre % shape, centre % shape, shown
