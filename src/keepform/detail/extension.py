"""Arrangements that continue a photo: its horizons run on, nothing telling repeats, and the new part is as busy."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from keepform.detail.arranging import Arrangement
from keepform.detail.canvas import BUSINESS
from keepform.detail.collage import listed
from keepform.detail.resampling import blurred, shape_of

# What a pixel pays for colours that its row of the photo lacks, for being calmer than that row or from far above or
# below it, for missing or doubling a horizon, and for each repeat.
FOREIGN, DULL, FAR, OFF_HORIZON, REPEAT = 1.0, 0.1, 0.4, 0.6, 0.1
EDGE = 0.05  # of the photo's height: the rows that say what lies above it, or below
ALIKE = 0.06
DEAR = 0.15
STRIPS, STRIP = 30, (15, 3)


class Extension(Arrangement):
    """Each new pixel pays a price for its content, besides those of the draft and the seams."""

    def flaws(self) -> float:
        return super().flaws() + 30 * float(self._paid().mean())

    def _pin(self) -> None:
        super()._pin()
        self._prices = _prices_by_row(self.level.look, self.guide.shape[2] - 2)
        self._rows = (np.arange(self.level.shape[0]) + self.collage.pieces[0, 0] + 1).clip(0, len(self._prices) - 1)
        squinted = self.level.squinted.look
        slope = np.linalg.norm(squinted[..., -5:-3], axis=2)
        # An edge that runs right across is meant to repeat.
        self._telling = blurred(np.maximum(slope - np.median(slope, 1, keepdims=True), 0), 1) + squinted[..., -2]

    def _improve(self) -> None:
        """A thin band of sky is too small for patch matching to find, so the dearest places are offered strips."""
        super()._improve()
        free = listed(self.free)
        for _ in range(STRIPS):
            if (excess := np.maximum(self._paid() - DEAR, 0, dtype=float)).sum() < 1:
                return
            pixel = free[self.rng.choice(len(free), p=excess / excess.sum())]
            price = cv2.blur(self._prices[self._rows[pixel[0]]] + self.level.look[..., -1], STRIP)
            best = np.unravel_index((price + 0.03 * self.rng.random(price.shape)).argmin(), price.shape)
            self._offer([self._add_shift(best - pixel, pixel)])

    def _paid(self) -> np.ndarray:
        free = listed(self.free)
        return self._prices[self._rows[free[:, 0]], *self._origins(free, self.collage.labels[self.free])]

    def _toll(self, piece: int, pixels: np.ndarray) -> np.ndarray:
        shape, rows = shape_of(self._telling), self._rows[pixels[:, 0]]
        shown = np.ravel_multi_index(self._origins(listed(self.free), self.collage.labels[self.free]), shape)
        uses = np.bincount(shown, minlength=self._telling.size).reshape(shape)
        new, old = self._origins(pixels, piece), self._origins(pixels, self.collage.labels[*pixels.T])
        repeats = self._telling[new] * (uses[new] + 1) - self._telling[old] * uses[old]
        return self._prices[rows, *new] - self._prices[rows, *old] + REPEAT * repeats

    def _origins(self, pixels: np.ndarray, pieces: np.ndarray | int) -> tuple[np.ndarray, ...]:
        shifted = zip(pixels.T, self.collage.pieces.T[:2], self._telling.shape, strict=True)
        return tuple((at + shifts[pieces]).clip(0, size - 1) for at, shifts, size in shifted)


def _prices_by_row(look: np.ndarray, features: int) -> np.ndarray:
    """What each pixel of the photo costs above the photo, beside each of its rows, and below it."""
    colours, usable, depth = look[..., :features], look[..., -1] == 0, max(2, round(EDGE * len(look)))
    business = blurred(look[..., -6], 1) / BUSINESS
    heights = np.indices(usable.shape)[0] / len(look)
    beside = [(np.s_[max(row - 1, 0) : row + 2], 1) for row in range(len(look))]
    prices = []
    for band, firmness in [(np.s_[:depth], 2), *beside, (np.s_[-depth:], 2)]:
        there = usable[band] | ~usable[band].any()
        # The fifth nearest, so that a speck excuses nothing.
        unlike = KDTree(colours[band][there]).query(colours, [min(there.sum(), 5)], eps=0.5)[0][..., 0]
        calmer = business[band][there].mean() - business
        further = np.abs(heights - heights[band].mean()) - EDGE
        off_horizon = np.abs(look[..., -3] - look[band, 0, -3].mean()) - ALIKE
        faults = np.dstack([firmness * (unlike - ALIKE), calmer, further, off_horizon])
        prices.append(np.maximum(faults, 0) @ (FOREIGN, DULL, FAR, OFF_HORIZON))
    return np.array(prices, np.float32)
