"""Where in a draft the subject stands."""

from collections.abc import Iterator

import cv2
import numpy as np

from keepform.detail.canvas import Level
from keepform.detail.collage import listed
from keepform.detail.resampling import Wrap
from keepform.detail.seams import WHOLE_ONLY

# Shares of the height and width. A subject that drifts further leaves what it stands on, or takes the horizon along.
DRIFT = (0.08, 0.17)


def stand_subject(level: Level, wrap: Wrap, draft: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The place where the draft shows the subject most plainly, then others if the canvas has room for them.

    Each is a shift from the canvas to the photo, the canvas pixel at which it holds, and the pixels covered.
    """
    look, shape = level.look, np.array(level.shape)
    if not len(pixels := listed(look[..., -1] == WHOLE_ONLY)):
        return
    corner, size = pixels.min(0), np.ptp(pixels, axis=0) + 1
    if (np.array(wrap) & (size > shape - 2)).any():
        return  # it would overlap itself
    box = look[*map(slice, corner, corner + size)]
    inside = (box[..., -1] == WHOLE_ONLY).astype(np.float32)
    spill = np.maximum(size - shape + 1, 0) // 2  # a canvas too small for it crops it evenly

    def spread(plane: np.ndarray) -> np.ndarray:
        plane = np.pad(plane, [(0, (size[axis] - 1) * wrap[axis]) for axis in (0, 1)], "wrap")
        return np.pad(plane, [(spill[0],) * 2, (spill[1],) * 2], "edge").astype(np.float32)

    planes = zip(np.moveaxis(draft, 2, 0), np.moveaxis(box, 2, 0).copy(), strict=False)
    error = np.sum([cv2.matchTemplate(spread(ours), theirs, cv2.TM_SQDIFF, mask=inside) for ours, theirs in planes], 0)
    scale = error.std()
    for axis in (0, 1):
        if not wrap[axis] and (axis == 0 or shape[1] < 1.5 * look.shape[1]):
            there = (np.arange(error.shape[axis]) - spill[axis] + size[axis] / 2) / shape[axis]
            drift = there - (corner[axis] + size[axis] / 2) / look.shape[axis]
            error = error + scale * np.expand_dims(np.square(drift / DRIFT[axis]), 1 - axis)
    plain, covered = (error.min() + np.median(error)) / 2, np.zeros(level.shape, bool)
    for count in range(max(1, round(covered.size / look[..., 0].size))):
        taken = cv2.matchTemplate(spread(covered), inside, cv2.TM_CCORR) > 0.5
        place = np.unravel_index(np.where(taken, np.inf, error).argmin(), error.shape)
        if taken[place] or (count and error[place] > plain):
            return
        shift, centre = corner - (place - spill), place - spill + size // 2
        shown = np.where(wrap, (pixels - shift) % shape, pixels - shift)
        shown = shown[((shown >= 0) & (shown < shape)).all(1)]
        covered[*shown.T] = True
        yield shift + centre - centre % shape, centre % shape, shown
