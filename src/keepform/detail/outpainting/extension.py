"""Arrangements that continue a photo: its lines run on, nothing telling repeats, and the new part is as busy."""

import cv2
import numpy as np

from keepform.detail.arranging import Arrangement
from keepform.detail.collage import listed
from keepform.detail.outpainting.surround import Surround
from keepform.detail.resampling import blurred, distance_to, shape_of

REPEAT = 0.09  # for each further use of a telling pixel
SHORE, SHORE_WIDTH = 0.1, 3  # the reward for keeping a ragged strip of the margin, so that no seam runs straight
DEAR = 0.09
STRIPS, STRIP = 30, (15, 3)
PAID = 25  # the weight of the mean price, when arrangements are compared


class Extension(Arrangement):
    """Each new pixel pays the canvas's `Prices`. Piece 0 is the photo, which may reach into its margin."""

    canvas: Surround

    def flaws(self) -> float:
        return super().flaws() + PAID * float(self._paid().mean())

    def _eyesores(self) -> np.ndarray:
        """Seams count up to a higher cost, since the gist puts broken outlines there. So do landmarks."""
        costs, copied = self._seam_costs(), self.collage.labels > 0
        landmarks = self._prices.landmarks[*self.collage.positions()]
        return np.minimum(costs, 1) * np.minimum(costs, 8) / 2 + landmarks * copied

    def _pin(self) -> None:
        super()._pin()
        self._prices, level = self.canvas.prices(self.level), self.level
        first = self.canvas.source.window(shape_of(level.look))[0].start - self.collage.pieces[0, 0]
        self._rows = (np.arange(level.shape[0]) - first + 1).clip(0, len(self._prices.by_row) - 1)
        noise = blurred(self.rng.standard_normal(level.shape), 2)
        width = SHORE_WIDTH * np.exp(0.5 * noise / noise.std())
        self._shore = SHORE * np.maximum(1 - (distance_to(level.kept) - 1) / width, 0)
        # An edge that runs right across is meant to repeat.
        edges = np.maximum(level.slope - np.median(level.slope, 1, keepdims=True), 0)
        self._telling = blurred(edges, 1) + level.squinted.look[..., -2]

    def _improve(self) -> None:
        """A thin band of sky is too small for patch matching to find, so the dearest places are offered strips."""
        super()._improve()
        free, always = listed(self.free), self._prices.copying + self.level.look[..., -1]
        for _ in range(STRIPS):
            if (excess := np.maximum(self._paid() - DEAR, 0, dtype=float)).sum() < 1:
                return
            pixel = free[self.rng.choice(len(free), p=excess / excess.sum())]
            price = cv2.blur(self._prices.by_row[self._rows[pixel[0]]] + always, STRIP)
            best = np.unravel_index((price + 0.02 * self.rng.random(price.shape)).argmin(), price.shape)
            self._offer([self._add_shift(best - pixel, pixel)])

    def _paid(self) -> np.ndarray:
        return self._price(listed(self.free), self.collage.labels[self.free])

    def _price(self, pixels: np.ndarray, pieces: np.ndarray | int) -> np.ndarray:
        origins = self._origins(pixels, pieces)
        own = np.where(pieces == 0, -self._shore[*pixels.T], self._prices.copying[origins])
        return self._prices.by_row[self._rows[pixels[:, 0]], *origins] + own

    def _toll(self, piece: int, pixels: np.ndarray) -> np.ndarray:
        shape, owners = shape_of(self._telling), self.collage.labels[*pixels.T]
        shown = np.ravel_multi_index(self._origins(listed(self.free), self.collage.labels[self.free]), shape)
        uses = np.bincount(shown, minlength=self._telling.size).reshape(shape)
        new, old = self._origins(pixels, piece), self._origins(pixels, owners)
        repeats = self._telling[new] * (uses[new] + 1) - self._telling[old] * uses[old]
        return self._price(pixels, piece) - self._price(pixels, owners) + REPEAT * repeats

    def _origins(self, pixels: np.ndarray, pieces: np.ndarray | int) -> tuple[np.ndarray, ...]:
        shifted = zip(pixels.T, self.collage.pieces.T[:2], self._telling.shape, strict=True)
        return tuple((at + shifts[pieces]).clip(0, size - 1) for at, shifts, size in shifted)
