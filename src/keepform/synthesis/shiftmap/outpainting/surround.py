"""The canvas round a kept photo, and how the stock looks to its seams."""

from dataclasses import dataclass, field

import numpy as np

from keepform.imaging.resampling import Shape, blurred, distance_to, resized, shape_of
from keepform.synthesis.shiftmap.canvas import SUBJECT_CUT, Canvas, Level
from keepform.synthesis.shiftmap.outpainting.prices import Prices
from keepform.synthesis.shiftmap.outpainting.stock import Stock
from keepform.synthesis.source import side_of

GRAVITY = 1.4
GIST, GIST_SIDE = 5.0, 90  # its weight, and the size at which it is blurred by a pixel
BETWEEN_CALM = 0.15  # what is left of a step between two calm places, which levelling hides
AT_FRAME = 1.5  # how much more a step counts at the photo's frame, which it would give away


@dataclass(frozen=True, eq=False)
class Surround(Canvas):
    source: Stock
    beyond_frame = True
    _prices: dict[Shape, Prices] = field(default_factory=dict)

    @classmethod
    def of(cls, stock: Stock, kept: np.ndarray, corner: Shape) -> "Surround":
        """`corner` is the row and column at which the photo itself begins."""
        origin = corner[0] - stock.margin[0], corner[1] - stock.margin[1]
        shape, barred = shape_of(kept), stock.reflections()
        return cls(stock, shape, kept=kept, origin=origin, barred=barred, reserved=stock.reserved, gravity=GRAVITY)

    def prices(self, level: Level) -> Prices:
        if (shape := shape_of(level.look)) not in self._prices:
            self._prices[shape] = Prices(self.source, level, self._twin(shape))
        return self._prices[shape]

    @property
    def _rim(self) -> float:
        margin = self.source.margin[0] / self.source.shape[0]
        return margin + super()._rim * (1 - 2 * margin)

    def _twin(self, shape: Shape) -> np.ndarray:
        """A guess at the subject takes in backdrop too, which should stay cheap."""
        return resized(self.source.guessed, shape) * np.clip((resized(self.source.rarity, shape) - 0.03) / 0.12, 0.3, 1)

    def _look(self, shape: Shape) -> np.ndarray:
        look = super()._look(shape)
        look[..., -2] += SUBJECT_CUT * self._twin(shape)  # if it does come again, then whole
        return look

    def _gist(self, look: np.ndarray) -> np.ndarray:
        colours = np.sqrt(look[..., :-8].clip(0) + 0.02)
        cues = np.dstack([GIST * colours, GIST / 2 * look[..., -6], look[..., -8]])
        size, real = max(1.0, side_of(shape_of(look)) / GIST_SIDE), self.source.real(shape_of(look))
        gist, at_frame = blurred(cues, size), np.exp(-(distance_to(real) + distance_to(~real)) / (4 * size))
        gist[..., -1] = np.clip((gist[..., -1] - 0.25) / 0.05, BETWEEN_CALM, 1) * (1 + AT_FRAME * at_frame)
        return gist
