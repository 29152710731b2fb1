"""What is to be built, and how the photo looks to the seams at each size."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import cv2
import numpy as np

from keepform.imaging.resampling import NO_WRAP, Shape, Wrap, blurred, resized, shape_of, touched
from keepform.synthesis.shiftmap.seams import IN_PLACE, NEVER, WHOLE_ONLY
from keepform.synthesis.source import Source, side_of

# How much each cue counts in a seam's mismatch, where a channel's full range is 1.
SLOPES, HORIZON, HEIGHT, BUSINESS = 3.0, 0.3, 0.6, 0.2
# The price of any cut, and of one through something rare, something slender, or the subject.
ANY_CUT, RARE_CUT, SLENDER_CUT, SUBJECT_CUT = 0.01, 0.4, 0.7, 0.5


@dataclass(frozen=True)
class Level:
    """The canvas and the photo at one scale."""

    shape: Shape
    scale: np.ndarray  # of rows and of columns: rounding makes them differ a little
    look: np.ndarray  # the source's features, height in the photo, business, two slopes, horizon, then as `seams` says
    kept: np.ndarray
    gist: np.ndarray  # as `seams` says

    @cached_property
    def weightless(self) -> "Level":
        """Without the cues that keep content at its height."""
        look = self.look.copy()
        look[..., [-7, -3]] = 0
        return replace(self, look=look)

    @cached_property
    def squinted(self) -> "Level":
        """Without the fine texture that hides a seam rather than showing it."""
        look = self.look.copy()
        look[..., :-3] = blurred(look[..., :-3], 1.2)
        look[..., -2] = look[..., -2].clip(0, 0.3) * (look[..., -1] == 0) + 0.1 * (look[..., -1] > 0)
        return replace(self, look=look)

    @cached_property
    def slope(self) -> np.ndarray:
        """How strong an edge each pixel of the photo is, fine texture aside."""
        return np.linalg.norm(self.squinted.look[..., -5:-3], axis=2)


@dataclass(frozen=True, eq=False)
class Canvas:
    """A picture of `shape` to build from `source`. Masks may be of any resolution."""

    source: Source
    shape: Shape
    wrap: Wrap = NO_WRAP
    kept: np.ndarray | None = None  # of the canvas: where it shows the photo, untouched
    origin: tuple[int, int] = (0, 0)  # row and column of the photo's corner, where something is kept
    barred: np.ndarray | None = None  # of the photo: must not show at all
    reserved: np.ndarray | None = None  # of the photo: may stay where it is kept, but is never copied
    subject: np.ndarray | None = None  # of the photo: appears whole or not at all
    gravity: float = 1.0  # how firmly content keeps to its height in the photo
    lines: tuple[float, ...] = (0.0,)  # the angles, in radians, at which lines leave what is kept
    beyond_frame: ClassVar[bool] = False  # whether it reaches out past the kept photo
    _levels: dict[Shape, Level] = field(default_factory=dict)

    def level(self, photo_shape: Shape) -> Level:
        if photo_shape not in self._levels:
            scale, shape = np.divide(photo_shape, self.source.shape), self.level_shape(photo_shape)
            kept = np.zeros(shape, bool) if self.kept is None else resized(self.kept, shape) > 0.999
            look = self._look(photo_shape)
            self._levels[photo_shape] = Level(shape, scale, look, kept, self._gist(look))
        return self._levels[photo_shape]

    def level_shape(self, photo_shape: Shape) -> Shape:
        scale = np.divide(photo_shape, self.source.shape)
        return max(1, round(self.shape[0] * scale[0])), max(1, round(self.shape[1] * scale[1]))

    def heights(self, shape: Shape) -> np.ndarray:
        """The height in the photo that each canvas pixel would best come from: skies stay up, and floors down."""
        down = (np.arange(shape[0]) + 0.5) / shape[0]
        if self.kept is not None:
            down = ((down * self.shape[0] - self.origin[0]) / self.source.shape[0]).clip(self._rim, 1 - self._rim)
        return self._height(down, shape)

    def _height(self, down: np.ndarray, shape: Shape) -> np.ndarray:
        """Measured across the main line, unless that is steep."""
        slope = math.tan(self.lines[0]) * (abs(self.lines[0]) < 0.6) * shape[1] / shape[0]
        return (self._gravity * (down[:, None] - slope * (np.arange(shape[1]) + 0.5) / shape[1])).astype(np.float32)

    @property
    def _gravity(self) -> float:
        """A tile that repeats downwards has no top; on a tall canvas, whole rows would hold the same few pieces."""
        tallness = self.shape[0] / self.source.shape[0] if self.kept is None else 1
        return 0 if self.wrap[0] else self.gravity * HEIGHT / max(1, tallness) ** 2

    @property
    def _rim(self) -> float:
        """What lies above or below the kept photo would best come from this far inside the source."""
        return 0.07

    def _gist(self, look: np.ndarray) -> np.ndarray:
        """No cues: squared ones would hold a variation too close to the photo."""
        return np.zeros((*shape_of(look), 0), np.float32)

    def _look(self, shape: Shape) -> np.ndarray:
        features = self.source.features(shape)
        height = self._height((np.arange(shape[0]) + 0.5) / shape[0], shape)
        # In ratios, so that even a faint wire or mast tells against clear sky.
        business = BUSINESS * np.log(features[..., -1] - 0.235)
        grey = blurred(np.sqrt(features[..., : self.source.colours].mean(2) + 0.01), 0.6)  # dark edges count too
        slopes = [cv2.Sobel(grey, cv2.CV_32F, *axis) / 8 for axis in ((1, 0), (0, 1))]
        # An edge that runs through most of a row is a horizon, where even a small step shows.
        across = np.median(blurred(slopes[1], 1 + side_of(shape) / 100), 1, keepdims=True)
        horizon = np.broadcast_to(HORIZON * side_of(shape) * across, shape)
        rarity = np.clip(resized(self.source.rarity, shape) - 0.08, 0, 0.5)
        subject, reserved, barred = (_touched(mask, shape) for mask in (self.subject, self.reserved, self.barred))
        cutting = (
            ANY_CUT + RARE_CUT * rarity + SLENDER_CUT * resized(self.source.slenderness, shape) + SUBJECT_CUT * subject
        )
        right = np.select([barred, reserved, subject], [NEVER, IN_PLACE, WHOLE_ONLY])
        cues = [features, height, business, SLOPES * slopes[0], SLOPES * slopes[1], horizon, cutting, right]
        return np.concatenate([np.atleast_3d(cue) for cue in cues], 2, dtype=np.float32)


def _touched(mask: np.ndarray | None, shape: Shape) -> np.ndarray:
    return np.zeros(shape, bool) if mask is None else touched(mask, shape)
