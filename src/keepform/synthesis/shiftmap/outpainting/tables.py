"""Outpainting's unary terms that depend only on the canvas row and the source pixel, and so are summed into a table.

The table is 2 x B x H x W: for the kept photo's label and for the others, for each of B bands of the canvas, over the
source. The bands are what lies above the photo, each of its rows, and what lies below it. A term returns any array
that broadcasts to that.
"""

from collections.abc import Callable, Sequence
from threading import Lock

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from keepform.imaging.resampling import blurred, distance_to, resized
from keepform.synthesis.shiftmap.energy import Cost, Term
from keepform.synthesis.shiftmap.labelling import PINNED, ShiftMap
from keepform.synthesis.shiftmap.outpainting.terms import coarse_origins, coarse_pixels
from keepform.synthesis.shiftmap.solver import Solver

EDGE = 0.05  # of the photo's height: the rows that say what lies above it, or below
GRACE = 4  # rows above and below the photo that count as its first and last: room to finish a treetop
TOLERANCE = 0.06  # of a difference in colour, or in the horizon feature
OUTER_SQUARE = 20  # above and below the photo a foreign colour costs its square too, to keep mountains out of the sky
SALIENT = 0.35
RARE = 0.02  # global saliency is the distance that holds this share of the photo's features
CONTOUR = 0.1  # the gradient of the outline features at which a place holds more than texture


class Bands:
    """The source at the coarse level, and the rows of the photo that each band of the canvas should resemble."""

    def __init__(self, solver: Solver) -> None:
        self.features, self.weights, shape = solver.features, solver.level.weights, solver.features.shape
        self.window, self.original = solver.canvas.source.window(shape), solver.canvas.source.original(shape)
        self.saliency = resized(solver.canvas.contents.saliency, shape)
        top, bottom = self.window[0].start, self.window[0].stop
        depth = max(2, round(EDGE * (bottom - top)))
        beside = [np.s_[row - 1 : row + 2] for row in range(top, bottom)]
        self.rows = [np.s_[top : top + depth], *beside, np.s_[bottom - depth : bottom]]

    def usable(self, rows: slice) -> np.ndarray:
        """Which pixels of these rows may be copied; all of them if none may."""
        usable = self.original[rows] & self.features.unrestricted[rows]
        return usable | ~usable.any()


class CostTable:
    """The weighted sum of tabulated terms, as one unary term. It is worked out for the first solver that asks."""

    def __init__(self, terms: Sequence[Term[Callable[[Bands], np.ndarray]]]) -> None:
        self.terms, self._lock = terms, Lock()
        self._table: np.ndarray | None = None

    def __call__(self, solver: Solver) -> Cost:
        table, bands = self._summed(solver), _band_of_each_row(solver)

        def cost(shift_map: ShiftMap, pixels: np.ndarray, labels: np.ndarray | int) -> np.ndarray:
            copied, rows = np.int8(labels != PINNED), coarse_pixels(solver, shift_map, pixels)[:, 0]
            return table[copied, bands[rows], *coarse_origins(solver, shift_map, pixels, labels)]

        return cost

    def _summed(self, solver: Solver) -> np.ndarray:
        with self._lock:
            if self._table is None:
                bands = Bands(solver)
                self._table = np.zeros((2, len(bands.rows), *solver.features.shape), np.float32)
                for term in self.terms:
                    self._table += term.weight * term.function(bands)
            return self._table


def _band_of_each_row(solver: Solver) -> np.ndarray:
    photo = solver.canvas.source.window(solver.features.shape)[0]
    rows, last = (
        np.arange(solver.level.shape[0]) + solver.label_set.shifts[PINNED, 0] - photo.start + 1,
        photo.stop - photo.start,
    )
    return rows.clip(1, last) - (rows < 1 - GRACE) + (rows > last + GRACE)


def foreign_surface(bands: Bands) -> np.ndarray:
    """The distance from the colours, texture energies and surfaces that the band's rows of the photo have."""
    appearance, costs = np.dstack([bands.features.appearance, bands.features.surfaces / 2]), []
    for index, rows in enumerate(bands.rows):
        usable, outer = bands.usable(rows), index in (0, len(bands.rows) - 1)
        rank = min(usable.sum(), max(5, outer * usable.sum() // 10))  # not the nearest, which may be a speck
        distance = KDTree(appearance[rows][usable]).query(appearance, [rank], eps=0.5)[0][..., 0]
        excess = np.maximum(distance - TOLERANCE, 0)
        costs.append(excess * (1 + outer * OUTER_SQUARE * excess))
    return np.array(costs)


def missing_texture(bands: Bands) -> np.ndarray:
    """How much less log texture energy a pixel has than the band's backdrop. Seams alone would favour calm pieces."""
    log_texture, usual = blurred(bands.features.log_texture, 1) / bands.weights.log_texture, []
    for rows in bands.rows:
        backdrop = bands.usable(rows) & (bands.saliency[rows] <= SALIENT)
        usual.append(log_texture[rows][backdrop if backdrop.any() else bands.usable(rows)].mean())
    return np.maximum(np.reshape(usual, (-1, 1, 1)) - log_texture, 0)


def vertical_distance(bands: Bands) -> np.ndarray:
    """From the band's rows, in heights of the photo."""
    heights = np.arange(bands.features.shape[0])[:, None] / (bands.window[0].stop - bands.window[0].start)
    return _deviation(bands, heights, EDGE)


def horizon_mismatch(bands: Bands) -> np.ndarray:
    """For missing a horizon, or doubling one."""
    return _deviation(bands, bands.features.horizon[:, :1], TOLERANCE)


def margin_depth(bands: Bands) -> np.ndarray:
    """From 0 in the photo to 1 at the far side of its margin."""
    return distance_to(bands.original) / bands.window[1].start


def upside_down(bands: Bands) -> np.ndarray:
    """From 0 in the photo's rows to 1 at the top and bottom of the margin."""
    rows = np.arange(bands.features.shape[0])[:, None]
    return np.maximum(1 - np.minimum(rows, rows[::-1]) / bands.window[0].start, 0)


def mirrored_texture(bands: Bands) -> np.ndarray:
    """Texture in the margin with no contour to continue: there symmetry shows, and a seam would not."""
    contours = np.square(np.gradient(blurred(bands.features.outline, 2), axis=(0, 1))).sum((0, 3)) / CONTOUR**2
    return np.clip((blurred(bands.features.texture, 1) - 0.28) / 0.15, 0, 1) / (1 + contours) * ~bands.original


def copied_margin(bands: Bands) -> np.ndarray:
    return _when_copied(~bands.original)


def copied_salience(bands: Bands) -> np.ndarray:
    """What stands out from the border, or is rare anywhere, would be noticed twice."""
    features = np.dstack([bands.features.appearance, bands.features.surfaces, bands.features.edge_strength])
    known = features[bands.original]
    distances = KDTree(known).query(features, [max(1, round(RARE * len(known)))], eps=0.5)[0][..., 0]
    return _when_copied(np.maximum(np.maximum(bands.saliency, 2 * ndimage.maximum_filter(distances, 3)) - SALIENT, 0))


def _deviation(bands: Bands, values: np.ndarray, tolerance: float) -> np.ndarray:
    """How far each row's value lies from its mean over each band's rows, past a tolerance."""
    return np.array([np.maximum(np.abs(values - values[rows].mean()) - tolerance, 0) for rows in bands.rows])


def _when_copied(costs: np.ndarray) -> np.ndarray:
    """The kept photo's own label does not pay these."""
    return np.stack([np.zeros_like(costs), costs])[:, None]
