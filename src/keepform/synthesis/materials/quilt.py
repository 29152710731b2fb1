"""A canvas that repeats, covered with patches of a swatch: graph-cut textures (Kwatra et al., 2003).

Each patch is chosen by its squared error against what is already there, with its shift held to the lattice if there is
one, and is cut in along the cheapest seam.
"""

import math
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from keepform.imaging.resampling import Shape, Wrap, blurred
from keepform.synthesis.materials.outliers import groove_profile
from keepform.synthesis.materials.seams import EMPTY, Swatch

MARGIN = 3  # pixels round a patch that its seams and its feather read
REUSE = 0.06  # the cost of a part that has been used once more than the rest, against the typical error
NEAR_REUSE, NEAR = 0.7, 0.6  # the same for a use within this share of the swatch's size
OUTLIER, OUTLIER_PIXEL = 8.0, 0.05  # likewise of a patch that is all outliers; and in the cut, of each such pixel
GROOVE, GROOVE_PIXEL = 24.0, 3.5  # the same two weights, for the error in grooves that run round the tile
JITTER = 0.03  # likewise: the noise that makes seeds differ
FORCED = 30.0  # more than a pixel's four seams can cost


class Patch(NamedTuple):
    corner: np.ndarray  # on the canvas
    size: np.ndarray
    shift: np.ndarray  # from the tile to the source at full resolution, in fractional rows and columns


class Quilt:
    """`tile` is its shape at full resolution. `basis` is that of the source's lattice, if it has one."""

    def __init__(self, swatch: Swatch, tile: Shape, wrap: Wrap, basis: np.ndarray | None = None) -> None:
        self.swatch, self.tile, self.wrap, self.basis = swatch, tile, wrap, basis
        self.shape = np.rint(tile * swatch.scale).astype(int)
        self.largest = np.minimum(self.shape, swatch.shape) - 2 * MARGIN  # of a patch
        self.origins, self.labels = np.full((2, *self.shape), EMPTY, np.int32)
        self.patches: list[Patch] = []
        # By axis: the grooves of the swatch, and of the canvas, where the first patch on each line settles them.
        self._profiles = [groove_profile(blurred(swatch.pixels.mean(2), 0.8), axis) for axis in (0, 1)]
        self._grooves = [np.full(size, np.nan, np.float32) for size in self.shape]

    def seams(self) -> np.ndarray:
        """H x W: the cost of the seams below and to the right of each pixel."""
        return np.add(*(self.swatch.seam_costs(self.origins, self.following(axis), axis) for axis in (0, 1)))

    def following(self, axis: int) -> np.ndarray:
        """The origin of each pixel's next neighbour along an axis."""
        origins = np.roll(self.origins, -1, axis)
        if not self.wrap[axis]:
            np.moveaxis(origins, axis, 0)[-1] = EMPTY
        return origins

    def add(self, centre: np.ndarray, size: np.ndarray, rng: np.random.Generator, ring: bool = False) -> None:
        """Cuts in the patch that best matches the canvas round `centre`: all that is filled, or a `ring`."""
        corner = np.where(self.wrap, centre - size // 2, (centre - size // 2).clip(0, self.shape - size))
        lines = self.lines(corner, size)
        before = self.origins[np.ix_(*lines)]
        weight = (filled := before != EMPTY).astype(np.float32)
        if ring:
            away = np.hypot(*np.meshgrid(*(np.linspace(-1, 1, each) for each in size), indexing="ij"))
            weight *= np.exp(-6 * np.square(away - 0.6))
        starts, shifts = self._options(corner, size)
        errors = self._errors(before, weight)[*starts.T]
        misfits = (np.square(self._groove_errors(axis, lines[axis])) for axis in (0, 1))
        down, across = (sliding_window_view(one, one.shape[1], 0).diagonal(0, 1, 2).mean(1) for one in misfits)
        costs = (errors + GROOVE * weight.sum() * (down[starts[:, 0]] + across[starts[:, 1]])) / (
            np.median(errors) + 1e-9
        )
        costs += patch_means(self._repetition(centre, size) + OUTLIER * self.swatch.outliers, size)[*starts.T]
        # A shift that is already here would match best, and only rebuild the photo.
        in_use = np.zeros(self.swatch.shape, np.uint8)
        used = (np.divmod(before, self.swatch.shape[1]) - np.indices(before.shape))[:, filled][:, ::7].T
        in_use[*used[((used >= 0) & (used < in_use.shape)).all(1)].T] = 10
        costs += cv2.dilate(in_use, np.ones((7, 7)))[*starts.T]
        best = np.argmin(costs + JITTER * rng.standard_normal(len(costs)) * (1 if filled.any() else 1e3))
        self.cut_in(Patch(corner, size, shifts[best]), starts[best])

    def cut_in(self, patch: Patch, start: np.ndarray) -> None:
        """`start` is the patch's corner in the swatch."""
        lines, width = self.lines(patch.corner - 1, patch.size + 2), self.swatch.shape[1]
        old = self.origins[np.ix_(*lines)]  # with a ring of pixels that stay as they are
        for axis in np.flatnonzero(np.logical_not(self.wrap)):
            np.moveaxis(old, axis, 0)[lines[axis] != patch.corner[axis] - 1 + np.arange(len(lines[axis]))] = EMPTY
        rows, columns = (first - 1 + np.arange(count + 2) for first, count in zip(start, patch.size, strict=True))
        new, misfits = rows[:, None] * width + columns, [self._groove_errors(axis, lines[axis]) for axis in (0, 1)]

        def unary(origins: np.ndarray) -> np.ndarray:
            (row, column), (y, x) = np.divmod(origins, width), np.indices(origins.shape)
            misfit = misfits[0][row, y] + misfits[1][column, x]
            return OUTLIER_PIXEL * self.swatch.outliers[row, column] + GROOVE_PIXEL * misfit

        inner = np.where(old == EMPTY, -FORCED, unary(new) - unary(old))[1:-1, 1:-1]
        y, x = np.nonzero(self.swatch.cut(old, new, np.pad(inner, 1, constant_values=FORCED))[1:-1, 1:-1])
        at = lines[0][y + 1], lines[1][x + 1]
        self.origins[at], self.labels[at] = new[y + 1, x + 1], len(self.patches)
        self.patches.append(patch)
        for settled, profile, here, there in zip(self._grooves, self._profiles, lines, (rows, columns), strict=True):
            settled[here] = np.where(np.isnan(settled[here]), profile[there], settled[here])

    def lines(self, corner: np.ndarray, size: np.ndarray) -> list[np.ndarray]:
        """The rows and the columns of a window."""
        return [(corner[axis] + np.arange(size[axis])) % self.shape[axis] for axis in (0, 1)]

    def _groove_errors(self, axis: int, lines: np.ndarray) -> np.ndarray:
        """How far each row (or column) of the swatch is from the grooves at each of these `lines` of the canvas."""
        return np.fmax(np.abs(self._profiles[axis][:, None] - self._grooves[axis][lines]), 0)

    def _options(self, corner: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """N x 2: the corners in the swatch that a patch may come from, and their shifts at full resolution."""
        room, scale, here = self.swatch.shape - size - MARGIN, self.swatch.scale, corner * self.tile / self.shape
        if self.basis is not None:
            basis = self.basis[::-1]
            ends = np.linalg.solve(basis, (np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * room / scale - here).T)
            cells = np.mgrid[*(slice(math.floor(end.min()), math.ceil(end.max()) + 1) for end in ends)]
            shifts = (basis @ cells.reshape(2, -1)).T
            starts = np.rint((here + shifts) * scale).astype(int)
            if (fits := ((starts >= MARGIN) & (starts <= room)).all(1)).any():
                return starts[fits], shifts[fits]
        starts = MARGIN + np.indices(tuple(room + 1 - MARGIN)).reshape(2, -1).T
        return starts, np.rint(starts / scale - here)

    def _errors(self, shown: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """The weighted squared error against the origins `shown`, of the patch at each corner of the swatch."""
        vectors, spectra, padded = self._search
        wanted = vectors.reshape(len(vectors), -1)[:, shown]
        kernels = scipy.fft.rfft2(np.concatenate([-2 * weight * wanted, weight[None]]), padded)
        return scipy.fft.irfft2((spectra * kernels.conj()).sum(0), padded) + (weight * np.square(wanted)).sum()

    @cached_property
    def _search(self) -> tuple[np.ndarray, np.ndarray, list[int]]:
        """The swatch's features by channel; their spectra, with that of their squared length; and the FFT's size."""
        vectors = np.moveaxis(blurred(self.swatch.features, 0.8), 2, 0).copy()
        padded = [scipy.fft.next_fast_len(size, True) for size in self.swatch.shape]
        return vectors, scipy.fft.rfft2(np.concatenate([vectors, np.square(vectors).sum(0)[None]]), padded), padded

    def _repetition(self, centre: np.ndarray, size: np.ndarray) -> np.ndarray:
        """The penalty of each pixel of the swatch for showing already: anywhere, and near `centre`.

        Without the second, like would seek like, and the tile would have regions that the eye finds in every copy.
        """
        reach = np.minimum(NEAR * np.array(self.swatch.shape), self.shape / 2).astype(int)
        near = self.origins[np.ix_(*self.lines(centre - reach, 2 * reach))]
        uses = [np.bincount(one[one != EMPTY], minlength=self.swatch.outliers.size) for one in (self.origins, near)]
        costs = (REUSE * uses[0] + NEAR_REUSE * uses[1]).reshape(self.swatch.shape).astype(np.float32)
        return costs * (1 - self.swatch.outliers.mean())  # where little is usable, it has to repeat more


def patch_means(plane: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Over the patch at each corner."""
    return cv2.blur(plane, size[::-1].tolist(), anchor=(0, 0))
