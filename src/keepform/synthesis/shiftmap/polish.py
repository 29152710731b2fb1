"""Covering the most visible seams with new pieces, found by sub-patch matching (Kwatra et al., 2003, section 4)."""

import cv2
import numpy as np

from keepform.imaging.resampling import blurred, shape_of
from keepform.synthesis.shiftmap.labelling import ShiftMap
from keepform.synthesis.shiftmap.solver import Solver
from keepform.synthesis.source import side_of

RADII = 0.04, 0.16  # of the photo's side: the range of sizes of a covering piece
SHIFTS_A_TRIAL = 3
UNAVAILABLE = 0.3  # the squared error of a pixel that the source cannot supply


def polish(solver: Solver, trials: int) -> None:
    """Each trial expands the best covering shifts at the worst defect. A place counts less each time it is tried."""
    tried = np.zeros(solver.level.shape, np.float32)
    for _ in range(trials):
        defects = blurred(solver.defects(), 1.5) * solver.free / (1 + tried) ** 2
        pixel = np.array(np.unravel_index(defects.argmax(), defects.shape))
        cv2.circle(mark := np.zeros_like(tried), pixel[::-1].tolist(), 4, 1, -1)
        tried += mark
        radius = solver.rng.uniform(*RADII) * side_of(solver.features.shape)
        shifts = covering_shifts(solver.shift_map, pixel, radius, SHIFTS_A_TRIAL)
        solver.expand([solver.add_label(shift, pixel) for shift in shifts])
    solver.expand(np.unique(solver.shift_map.labels))


def covering_shifts(shift_map: ShiftMap, pixel: np.ndarray, radius: float, count: int) -> list[np.ndarray]:
    """The shifts with the least squared error in a ring around the pixel, besides those in use there.

    The search is exhaustive, by correlation.
    """
    features, reach = shift_map.features, round(1.5 * radius)
    spans = [np.arange(-reach, reach + 1) + at for at in pixel]
    sizes, wrap = shift_map.level.shape, shift_map.canvas.wrap
    inside = [wraps | ((span >= 0) & (span < size)) for span, size, wraps in zip(spans, sizes, wrap, strict=True)]
    window = np.ix_(*(span % size for span, size in zip(spans, sizes, strict=True)))
    origins = shift_map.origins()[:, *window]
    distance = np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1]) / radius
    ring = (np.outer(*inside) * np.exp(-2 * (distance - 1) ** 2)).astype(np.float32)

    def correlated(plane: np.ndarray, kernel: np.ndarray) -> np.ndarray:
        return cv2.filter2D(np.ascontiguousarray(plane), -1, kernel, borderType=cv2.BORDER_CONSTANT)

    usable, shown = features.unrestricted.astype(np.float32), features.vectors[*origins]
    error = correlated(usable * np.square(features.vectors).sum(2), ring)
    error += correlated(usable, ring * (np.square(shown).sum(2) - UNAVAILABLE))
    for theirs, ours in zip(np.moveaxis(features.vectors, 2, 0), np.moveaxis(shown, 2, 0), strict=True):
        error -= 2 * correlated(usable * theirs, ring * ours)
    error[~features.unrestricted] = np.inf
    for in_use in np.unique(origins.reshape(2, -1).T - np.argwhere(distance >= 0) + reach, axis=0):
        cv2.circle(error, in_use[::-1].tolist(), 1, np.inf, -1)
    shifts = []
    for _ in range(count):
        best = np.array(np.unravel_index(error.argmin(), shape_of(error)))
        cv2.circle(error, best[::-1].tolist(), 2, np.inf, -1)
        shifts.append(best - pixel)
    return shifts
