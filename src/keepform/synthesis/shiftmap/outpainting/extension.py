"""Arrangements that continue a photo: its lines run on, nothing telling repeats, and the new part is as busy."""

import cv2
import numpy as np

from keepform.imaging.resampling import blurred, distance_to, shape_of
from keepform.synthesis.shiftmap.arranging import Arrangement
from keepform.synthesis.shiftmap.collage import Collage, listed
from keepform.synthesis.shiftmap.outpainting.surround import Surround
from keepform.synthesis.shiftmap.refining import refine

REPEAT = 0.09  # for each further use of a telling pixel
SHORE, SHORE_WIDTH = 0.1, 3  # the reward for keeping a ragged strip of the margin, so that no seam runs straight
GRACE = 4  # rows above and below the photo that are priced as its first and last: room to finish a treetop
DEAR = 0.09
STRIPS, STRIP = 30, (15, 3)
PAID = 25  # the weight of the mean price, when arrangements are compared


class Extension(Arrangement):
    """Each new pixel pays the canvas's `Prices`. Piece 0 is the photo, which may reach into its margin."""

    canvas: Surround

    def flaws(self) -> float:
        return super().flaws() + PAID * float(self._paid().mean())

    def polish(self, spots: int) -> None:
        super().polish(spots)
        self._offer_strips()

    def refined(self) -> Collage:
        """Seams that moved for their own sake would uncover again whatever small pieces are there to hide."""

        def toll(collage: Collage, piece: int, pixels: np.ndarray) -> np.ndarray:
            # Areas outgrow seams as the size rises.
            return self._dearer(collage, piece, pixels) * len(self.level.look) / len(collage.level.look)

        return refine(self.collage, toll)

    def _eyesores(self) -> np.ndarray:
        """Seams count up to a higher cost, since the gist puts broken outlines there. So do landmarks."""
        costs, copied = self._seam_costs(), self.collage.labels > 0
        landmarks = self._prices.landmarks[*self.collage.positions()]
        return np.minimum(costs, 1) * np.minimum(costs, 8) / 2 + landmarks * copied

    def _pin(self) -> None:
        super()._pin()
        self._prices, level = self.canvas.prices(self.level), self.level
        first = self.canvas.source.window(shape_of(level.look))[0].start - self.collage.pieces[0, 0]
        rows, last = np.arange(level.shape[0]) - first + 1, len(self._prices.by_row) - 2
        self._rows = rows.clip(1, last) - (rows < 1 - GRACE) + (rows > last + GRACE)
        noise = blurred(self.rng.standard_normal(level.shape), 2)
        width = SHORE_WIDTH * np.exp(0.5 * noise / noise.std())
        self._shore = SHORE * np.maximum(1 - (distance_to(level.kept) - 1) / width, 0)
        # An edge that runs right across is meant to repeat.
        edges = np.maximum(level.slope - np.median(level.slope, 1, keepdims=True), 0)
        self._telling = blurred(edges, 1) + level.squinted.look[..., -2] + 2 * self._prices.landmarks

    def _improve(self) -> None:
        super()._improve()
        self._offer_strips()

    def _offer_strips(self) -> None:
        """A thin band of sky is too small for patch matching to find, so the dearest places are offered strips."""
        free, always = listed(self.free), self._prices.copying + self.level.look[..., -1]
        for _ in range(STRIPS):
            if (excess := np.maximum(self._paid() - DEAR, 0, dtype=float)).sum() < 1:
                return
            pixel = free[self.rng.choice(len(free), p=excess**2 / np.square(excess).sum())]
            price = cv2.blur(self._prices.by_row[self._rows[pixel[0]]] + always, STRIP)
            best = np.unravel_index((price + 0.02 * self.rng.random(price.shape)).argmin(), price.shape)
            self._offer([self._add_shift(best - pixel, pixel)])

    def _paid(self) -> np.ndarray:
        return self._price(self.collage, listed(self.free), self.collage.labels[self.free])

    def _price(self, collage: Collage, pixels: np.ndarray, pieces: np.ndarray | int) -> np.ndarray:
        """For the arrangement's own collage, or a larger one."""
        origins = self._origins(collage, pixels, pieces)
        pixels = (np.add(pixels, 0.5) * self.level.shape / collage.level.shape).astype(int)
        own = np.where(pieces == 0, -self._shore[*pixels.T], self._prices.copying[origins])
        return self._prices.by_row[self._rows[pixels[:, 0]], *origins] + own

    def _dearer(self, collage: Collage, piece: int, pixels: np.ndarray) -> np.ndarray:
        """How much more the pixels would pay from `piece` than they do now."""
        return self._price(collage, pixels, piece) - self._price(collage, pixels, collage.labels[*pixels.T])

    def _toll(self, piece: int, pixels: np.ndarray) -> np.ndarray:
        collage, shape, owners = self.collage, shape_of(self._telling), self.collage.labels[*pixels.T]
        shown = np.ravel_multi_index(self._origins(collage, listed(self.free), collage.labels[self.free]), shape)
        uses = np.bincount(shown, minlength=self._telling.size).reshape(shape)
        new, old = self._origins(collage, pixels, piece), self._origins(collage, pixels, owners)
        repeats = self._telling[new] * (uses[new] + 1) - self._telling[old] * uses[old]
        return self._dearer(collage, piece, pixels) + REPEAT * repeats

    def _origins(self, collage: Collage, pixels: np.ndarray, pieces: np.ndarray | int) -> tuple[np.ndarray, ...]:
        """Where in the stock the pixels come from, at the arrangement's own size."""
        axes = zip(pixels.T, collage.pieces.T, collage.level.look.shape, self._telling.shape, strict=False)
        return tuple(((at + by[pieces]).clip(0, full - 1) * size // full) for at, by, full, size in axes)
