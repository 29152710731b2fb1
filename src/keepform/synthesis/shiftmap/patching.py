"""Which pieces could cover a plain seam: an exhaustive search, over a wider window than patch matching uses."""

import cv2
import numpy as np

from keepform.imaging.resampling import shape_of
from keepform.synthesis.shiftmap.collage import Collage

OUTSIDE = 0.3  # the squared mismatch of a pixel that the photo cannot supply


def patches_for(collage: Collage, spot: np.ndarray, radius: float, count: int) -> list[np.ndarray]:
    """Shifts at which the photo is most like the collage in a ring around the spot, besides those in use there."""
    look, reach = collage.level.look, round(1.5 * radius)
    spans = [np.arange(-reach, reach + 1) + at for at in spot]
    sizes, wrap = collage.level.shape, collage.canvas.wrap
    inside = [wraps | ((span >= 0) & (span < size)) for span, size, wraps in zip(spans, sizes, wrap, strict=True)]
    window = np.ix_(*(span % size for span, size in zip(spans, sizes, strict=True)))
    places = collage.positions()[:, *window]
    distance = np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1]) / radius
    weight = (np.outer(*inside) * np.exp(-2 * (distance - 1) ** 2)).astype(np.float32)

    def summed(plane: np.ndarray, kernel: np.ndarray) -> np.ndarray:
        return cv2.filter2D(np.ascontiguousarray(plane), -1, kernel, borderType=cv2.BORDER_CONSTANT)

    usable, cues, built = (look[..., -1] == 0).astype(np.float32), look[..., :-2], look[*places][..., :-2]
    error = summed(usable * np.square(cues).sum(2), weight)
    error += summed(usable, weight * (np.square(built).sum(2) - OUTSIDE))
    for cue, ours in zip(np.moveaxis(cues, 2, 0), np.moveaxis(built, 2, 0), strict=True):
        error -= 2 * summed(usable * cue, weight * ours)
    error[usable == 0] = np.inf
    for place in np.unique(places.reshape(2, -1).T - np.argwhere(distance >= 0) + reach, axis=0):
        cv2.circle(error, place[::-1].tolist(), 1, np.inf, -1)
    shifts = []
    for _ in range(count):
        best = np.array(np.unravel_index(error.argmin(), shape_of(error)))
        cv2.circle(error, best[::-1].tolist(), 2, np.inf, -1)
        shifts.append(best - spot)
    return shifts
