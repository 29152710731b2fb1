"""Bending pieces slightly up or down, so that a line which crosses a seam meets itself.

A shift alone cannot continue two lines of different slopes, such as a kerb and the far bank. The steps along the
seams are measured by correlating gradient profiles, and closed by a smooth mesh warp of each piece, fitted by
iteratively reweighted least squares.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse
from scipy.sparse.linalg import spsolve

from keepform.imaging.resampling import blurred, resized, scaled, shape_of
from keepform.synthesis.shiftmap.features import Access
from keepform.synthesis.shiftmap.labelling import ShiftMap
from keepform.synthesis.source import side_of

# As shares of the photo's side: the largest step that is closed, how much of a line's surroundings has to match,
# and the spacing of the grid that holds a bend.
REACH, WINDOW, SPACING = 0.04, 0.02, 0.1
ACROSS, DOWN, SPRING = 5.0, 0.5, 0.06  # a piece's stiffness along its lines and between them, and its pull back
PULL = 8.0  # of one sure step
LEAST = 0.7  # pixels of the shift map's level: a piece that would bend less stays the photo's own pixels
FAINT, STRONG, BORDER = 0.02, 0.12, 0.08  # gradients: of noise, of a clear line, and of a border between two things


def bends_of(shift_map: ShiftMap) -> dict[int, np.ndarray]:
    """For each piece that bends, a coarse grid over the canvas: how many of the level's rows further down it reads."""
    side, shape = side_of(shift_map.features.shape), np.array(shift_map.level.shape)
    origins, labels = shift_map.origins(), shift_map.labels
    every = max(1, round(side / 150))
    y, x = np.nonzero(labels[::every, :-1] != labels[::every, 1:])
    y *= every
    if not len(y):
        return {}
    steps, confidence = _steps(shift_map.features.gradient, origins[:, y, x], origins[:, y, x + 1], side)
    y, x, steps, confidence = (values[confidence > 0.02] for values in (y, x, steps, confidence))
    left, right = labels[y, x], labels[y, x + 1]
    pieces = np.union1d(left, right)
    pieces = pieces[shift_map.label_set.access[pieces] == Access.ANY]  # things never bend
    if not len(pieces) or not steps.any():
        return {}
    grid = np.ceil(shape / (SPACING * side)).astype(int) + 1

    def interpolation(owners: np.ndarray, y: np.ndarray, x: np.ndarray) -> sparse.csr_array:
        """The matrix that interpolates each owner's grid at its place."""
        place = (np.array([y, x]).T + 0.5) / shape * (grid - 1)
        corners = place.astype(int) + np.array([[0, 0], [0, 1], [1, 0], [1, 1]])[:, None]
        shares = (1 - np.abs(corners - place)).prod(2) * np.isin(owners, pieces)
        nodes = np.searchsorted(pieces, owners).clip(max=len(pieces) - 1) * grid.prod() + corners @ [grid[1], 1]
        where = np.tile(np.arange(len(y)), 4), nodes.ravel()
        return sparse.csr_array((shares.ravel(), where), (len(y), len(pieces) * grid.prod()))

    gaps = interpolation(right, y, x) - interpolation(left, y, x)
    # Just above and below what must not show, a piece has to stay where it is.
    restricted = cv2.dilate(shift_map.features.access, np.ones((2 * round(REACH * side / 2) + 1, 1)))
    near = 3 * every * np.argwhere(restricted[*origins[:, :: 3 * every, :: 3 * every]] > 0).T
    held = interpolation(labels[*near], *near)
    down, across = (sparse.csr_array(np.diff(np.eye(size), axis=0)) for size in grid)
    bent = sparse.kronsum(ACROSS * across.T @ across, DOWN * down.T @ down)
    own = sparse.kron(sparse.eye_array(len(pieces)), bent + SPRING * sparse.eye_array(grid.prod()))
    weights = PULL * confidence
    for _ in range(2):  # the second time without the steps that disagree with their neighbours
        pulled = gaps.T @ sparse.diags_array(weights)
        bends = spsolve((pulled @ gaps + own + 2 * held.T @ held).tocsc(), pulled @ steps)
        weights = PULL * confidence / (1 + np.square((gaps @ bends - steps) / (side / 120)))
    grids = bends.reshape(-1, *grid).clip(-REACH * side, REACH * side).astype(np.float32)
    for axis in np.flatnonzero(shift_map.canvas.wrap):
        turned = np.moveaxis(grids, axis + 1, 0)
        turned[0] = turned[-1] = (turned[0] + turned[-1]) / 2
    return {int(piece): one for piece, one in zip(pieces, grids, strict=True) if np.abs(one).max() > LEAST}


def _steps(gradient: np.ndarray, left: np.ndarray, right: np.ndarray, side: float) -> tuple[np.ndarray, np.ndarray]:
    """For pairs of places in the photo: how much lower the right one's lines lie, and how sure that is."""
    reach, half = max(1, round(REACH * side)), max(2, round(WINDOW * side))
    slopes = blurred(gradient, 0.2 + side / 220) * (side / 150)
    down, offsets = slopes[..., 1], np.arange(-reach, reach + 1)

    def profile(places: np.ndarray, length: int) -> np.ndarray:
        return down[(places[0][:, None] + np.arange(-length, length + 1)).clip(0, len(down) - 1), places[1][:, None]]

    window = np.hanning(2 * half + 3)[1:-1].astype(np.float32) / (half + 1)
    ours, theirs = profile(left, half), sliding_window_view(profile(right, half + reach), len(window), 1)
    energies = (np.square(ours) @ window)[:, None] + np.square(theirs) @ window
    correlation = 2 * np.einsum("nt,nst->ns", ours * window, theirs) / (energies + FAINT**2)
    best = (correlation - 0.15 * np.abs(offsets) / reach).argmax(1)
    lines = _straightness(slopes, side)
    straight = np.minimum(lines[*left], lines[(right[0] + offsets[best]).clip(0, len(down) - 1), right[1]])
    second_peak = np.where(np.abs(offsets - offsets[best][:, None]) > half / 2, correlation, 0).max(
        1
    )  # ripples have many
    correlation, energies, theirs = (values[np.arange(len(best)), best] for values in (correlation, energies, theirs))
    confidence = np.clip((correlation - 0.5) / 0.35, 0, 1) * np.clip((correlation - second_peak) / 0.5, 0, 1) * straight
    # A border between two things shows a step more than a line within one does.
    border = np.maximum((ours @ window) * (theirs @ window), 0) / BORDER**2
    return offsets[best], confidence * (np.minimum(energies / STRONG**2, 1) / 2 + np.minimum(border, 4))


def _straightness(slopes: np.ndarray, side: float) -> np.ndarray:
    """1 where the edges nearby all run one way, and not steeply; 0 in texture, where any step would match."""
    small = scaled(shape_of(slopes), min(1, 120 / side))
    across, down = np.moveaxis(blurred(resized(slopes, small), 0.6), 2, 0)
    products = np.dstack([across**2, down**2, across * down])
    xx, yy, xy = np.moveaxis(blurred(products, side_of(small) / 45), 2, 0)
    coherence = np.hypot(yy - xx, 2 * xy) / (xx + yy + 1e-9) * (yy > xx)
    return resized(np.clip((coherence - 0.25) / 0.4, 0, 1), shape_of(slopes))
