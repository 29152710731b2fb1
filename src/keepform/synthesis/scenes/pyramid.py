"""The photo at each level of the optimisation. It depends on no draft, so all the pictures of a call share it.

Each level holds the photo with its mirror image on its right: a slope that only rises could never come down again.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from keepform.imaging.lines import LEVEL
from keepform.imaging.resampling import (
    NO_WRAP,
    Shape,
    Wrap,
    blurred,
    distance_to,
    mean_over,
    resized,
    resized_mask,
    sampled,
    shape_of,
)
from keepform.imaging.windows import Window
from keepform.synthesis.source import Source, shrunk_to, side_of
from keepform.synthesis.voting.fields import CENTRES, HALF, PATCH, with_mirror
from keepform.synthesis.voting.optimiser import RATIO, scales_between
from keepform.synthesis.voting.rendering import slopes_of

COARSE_SIDE = 110  # up to here the arrangement is still being decided
SPARE = 2  # levels below the first, for a picture that has to dare less
LAST_SIDE = 700  # finer detail than this is carried along with no search
# The weights of features, where a colour channel's range is 1.
SURFACES, HEIGHT, HORIZON = 0.25, 0.6, 1.0
LINE = 2.0  # the weight of a straight, level line
HORIZON_SIDE = 128
MIRRORED = 1.5
SYMMETRY = 4.0, 0.2  # how much more a mirrored patch costs at the edge of a kept photo, and for how far
MARGIN = 4.0  # a patch of a reflected margin costs this much more for each side that it lies from the photo
CALM, SHADING = 0.25, 0.04  # the most slope of a clear sky, times the root of the side; and the least width of shading
SHARP = 0.06  # the least step from row to row of a horizon that has to stay exactly level
INSET = 0.05  # of the photo's height: what lies above or below a kept photo is best taken from this far inside it

Rows = np.ndarray
"""2 x N: heights on a canvas, from 0 to 1, and the heights in the photo that they show."""

EVEN: Rows = np.array([[0.0, 1.0], [0.0, 1.0]])


def stretched(image: np.ndarray, shape: Shape, rows: Rows) -> np.ndarray:
    """Resizes H x W (x C), with its heights moved from the second line of `rows` to the first."""
    if np.array_equal(*rows):
        return resized(image, shape)
    image = resized(image, shape)
    lines = np.interp((np.arange(shape[0]) + 0.5) / shape[0], *rows) * shape[0] - 0.5
    return sampled(np.atleast_3d(image), lines, np.arange(shape[1])).reshape(image.shape)


def covered(mask: np.ndarray, shape: Shape) -> np.ndarray:
    """Marks the centres of the patches that a mask of any size fills, at a level where the photo has this shape."""
    return cv2.dilate(resized_mask(mask, shape).view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)


@dataclass(frozen=True, eq=False)
class Stage:
    """The photo and the canvas at one scale."""

    shape: Shape  # of the canvas
    features: np.ndarray  # of the source: height, then the channels of a draft, then surfaces if the level is coarse
    channels: int  # of the photo
    heights: np.ndarray  # of the canvas: the height feature that each pixel would best have
    usable: np.ndarray  # of the source's patches
    corner: Shape | None  # of the source on the canvas, if the photo is kept
    own: Window  # the photo itself, in a source that has margins

    @property
    def photo_shape(self) -> Shape:
        return len(self.features), self.features.shape[1] // 2

    @property
    def side(self) -> float:
        return side_of(self.photo_shape)

    @property
    def coarse(self) -> bool:
        return self.side <= COARSE_SIDE

    @cached_property
    def stuff(self) -> np.ndarray:
        """The features of the pixels that may be copied, in a list."""
        return self._listed(self.usable)

    @cached_property
    def things(self) -> np.ndarray:
        """Those of the other pixels."""
        return self._listed(~self.usable)

    @cached_property
    def penalty(self) -> np.ndarray:
        """Of each patch. Mirrored ones are lit from the wrong side, so they must fit better."""
        mirrored = np.arange(self.usable.shape[1]) >= self.photo_shape[1]
        depth = with_mirror(distance_to(self._own))[CENTRES] / self.side
        # A kept photo's edge is best matched by its own mirror image, which would show as symmetry.
        inward = with_mirror(distance_to(~self._own.max(0)[None]))[0, HALF:-HALF] / self.side
        mirror = MIRRORED + SYMMETRY[0] * np.exp(-np.square(np.minimum(inward, 1) / SYMMETRY[1]))
        return np.where(self.usable, np.where(mirrored, mirror, 1) + MARGIN * depth, np.inf).astype(np.float32)

    @cached_property
    def slopes(self) -> np.ndarray:
        """The pixels' slopes, less a clear sky's broad shading across, which would show as bands if shuffled."""
        slopes = slopes_of(self.features[..., 1 : 1 + self.channels])
        across = slopes[..., self.channels :]
        calm = blurred(np.abs(slopes).max(2), self.side / 200) < CALM / np.sqrt(self.side)
        # A margin's slopes mirror the photo's, and a mean over both would see none.
        for part in (own := with_mirror(self._own), ~own)[: 1 + (self.corner is not None)]:
            across -= (part * blurred(calm, 1))[..., None] * mean_over(across, calm & part, SHADING * self.side)
        return slopes

    @cached_property
    def horizons(self) -> list[tuple[int, int]]:
        """The rows of the canvas and of the source at which a sharp, level edge runs right across."""
        steps = np.median(np.abs(np.diff(self.features[..., 1 : 1 + self.channels], axis=0)).max(2), 1)
        rows = np.flatnonzero(
            (steps > max(SHARP, 4 * np.median(steps))) & (steps == ndimage.maximum_filter1d(steps, PATCH))
        )
        own = self.features[:, 0, 0]
        return [(int(np.abs(np.median(self.heights, 1) - own[row]).argmin()), int(row)) for row in rows if own.any()]

    @cached_property
    def _own(self) -> np.ndarray:
        own = np.zeros(self.photo_shape, bool)
        own[self.own] = True
        return own

    @cached_property
    def free(self) -> np.ndarray:
        """Marks all of the canvas but a kept photo."""
        if self.corner is None:
            return np.ones(self.shape, bool)
        return ~self.placed(self._own[..., None])[..., 0]

    @cached_property
    def canvas(self) -> np.ndarray | None:
        """The features of a kept photo, in its place."""
        return None if self.corner is None else self.placed(self.features[:, : self.photo_shape[1]])

    def placed(self, image: np.ndarray) -> np.ndarray:
        """Returns an H x W x C array over the photo on the canvas, with zeros around it."""
        assert self.corner is not None
        after = np.subtract(self.shape, self.corner) - self.photo_shape
        return np.pad(image, [*zip(self.corner, after, strict=True), (0, 0)])

    def _listed(self, patches: np.ndarray) -> np.ndarray:
        width = self.photo_shape[1]
        return self.features[:, :width][np.pad(patches[:, : width - PATCH + 1], HALF, "edge") & self._own]


class Pyramid:
    """For a canvas of `shape`, from the level whose photo has the side `first`. `barred` parts are never copied.

    With a `corner`, the source lies on the canvas from that row and column on, and is kept but for its `margins`,
    which are as for `np.pad`.
    """

    def __init__(
        self,
        source: Source,
        shape: Shape,
        surfaces: np.ndarray,
        barred: np.ndarray,
        first: float,
        wrap: Wrap = NO_WRAP,
        rows: Rows = EVEN,
        corner: Shape | None = None,
        margins: ArrayLike = 0,
    ) -> None:
        self.source, self.shape, self.wrap, self.rows, self.corner = source, shape, wrap, rows, corner
        self._surfaces, self._barred, self._margins = surfaces, barred, np.broadcast_to(margins, (2, 2))
        shortest = min(*source.shape, *shape)
        # A whole factor, so that a shift at the last level is a whole one at full size.
        self.factor = max(1, min(math.ceil(side_of(source.shape) / LAST_SIDE), shortest // (2 * PATCH)))
        self.lead_in = (
            np.negative(corner or (0, 0)) % self.factor
        )  # rows and columns that put the corner on a whole one
        padding = [(0, -side % self.factor) for side in source.shape]
        self.padded = np.pad(source.pixels, [*padding, (0, 0)], "edge") if np.any(padding) else source.pixels
        self.last = resized(self.padded, self._reduced(source.shape))
        last = side_of(shape_of(self.last))
        least = (PATCH + 4) * side_of(source.shape) / shortest
        sides = scales_between(max(first, least), last)
        spare = [side for side in sides[0] / RATIO ** np.arange(SPARE, 0, -1) if side >= least]
        smaller, self._first = [source.at(shrunk_to(source.shape, side)) for side in spare + sides[:-1]], sides[0]
        stages = [self._stage(x, np.divide(shape_of(x), source.shape)) for x in smaller]
        stages.append(self._stage(self.last, np.full(2, 1 / self.factor), self._reduced(shape + self.lead_in)))
        self.stages = [stage for stage in stages if stage.usable.any() or stage is stages[-1]]

    def first_stage(self, caution: int = 0) -> Stage:
        """Returns the level at which a picture starts, or one that is so many coarser."""
        first = int(np.argmin([abs(stage.side - self._first) for stage in self.stages]))
        return self.stages[np.clip(first - caution, 0, len(self.stages) - 1)]

    @cached_property
    def backdrop(self) -> np.ndarray:
        """The photo's `Source.features` at a small size, with each row continued over what is barred."""
        features = self.source.features(shrunk_to(self.source.shape, COARSE_SIDE))
        columns = np.arange(features.shape[1])
        for row, hidden in zip(features, resized_mask(self._barred, shape_of(features), "any"), strict=True):
            if not hidden.all():
                row[:] = np.transpose([np.interp(columns, columns[~hidden], plane) for plane in row[~hidden].T])
        return features

    @cached_property
    def fine_detail(self) -> np.ndarray:
        """What the photo has beyond its last level."""
        full = shape_of(self.padded)
        return self.padded - resized(self.last, full, cv2.INTER_CUBIC)

    def _reduced(self, shape: Shape | np.ndarray) -> Shape:
        return int(-(-shape[0] // self.factor)), int(-(-shape[1] // self.factor))

    def _stage(self, pixels: np.ndarray, scale: np.ndarray, canvas: Shape | None = None) -> Stage:
        shape, corner = shape_of(pixels), None
        rows, columns = canvas or np.rint((self.shape + self.lead_in) * scale).astype(int).tolist()
        heights = resized(self._heights, shape)
        first = np.floor(self._margins[:, 0] * scale + 1e-6).astype(int)
        last = np.ceil((self.source.shape - self._margins[:, 1]) * scale - 1e-6).astype(int)
        last = np.where(self._margins[:, 1], last, shape)
        if self.corner is None:
            wanted = stretched(self._heights, (rows, columns), self.rows)
        else:
            room = np.subtract((rows, columns), shape)
            top, left = np.rint((self.corner + self.lead_in) * scale).clip(0, room).astype(int).tolist()
            # Rows beyond the photo are like those that mirror them, up to the inset.
            inset, lines = round(INSET * shape[0]), np.arange(rows) - top
            lines = np.where(lines < first[0], first[0] + np.minimum(first[0] - lines, inset), lines)
            lines = np.where(lines >= last[0], last[0] - 1 - np.minimum(lines - last[0], inset), lines)
            corner, wanted = (top, left), np.repeat(heights[lines, :1], columns, 1)
            heights = wanted[top : top + shape[0], : shape[1]]
        planes = [heights, pixels, resized(self.source.texture, shape)]
        planes += [SURFACES * resized(self._surfaces, shape)] * (side_of(shape) <= COARSE_SIDE)
        touched = covered(self._barred, shape)
        touched &= not touched[CENTRES].all() or canvas is None  # the last level has to draw on something
        touched[:, -HALF:] = True  # a patch across the mirror's axis would be symmetric
        features, own = with_mirror(np.dstack(planes)), np.s_[first[0] : last[0], first[1] : last[1]]
        return Stage((rows, columns), features, pixels.shape[2], wanted, ~with_mirror(touched)[CENTRES], corner, own)

    @cached_property
    def _heights(self) -> np.ndarray:
        """A column that rises from top to bottom, and fastest across a horizon, which therefore stays in its row."""
        small = self.source.at(shrunk_to(self.source.shape, HORIZON_SIDE))[..., : self.source.colours]
        down = np.gradient(blurred(np.sqrt(small.mean(2).clip(0) + 0.01), 1.2 + HORIZON_SIDE / 100), axis=0)
        steps = HEIGHT / len(small) + HORIZON * np.abs(np.median(down, 1, keepdims=True))
        (left, top), (right, bottom) = self.source.lines.transpose(1, 2, 0)
        level = np.abs(bottom - top) < LEVEL * np.abs(right - left)
        rows = ((top + bottom) / 2 * len(small)).astype(int).clip(0, len(small) - 1)
        steps[:, 0] += LINE * np.square(np.bincount(rows, level * np.abs(right - left), len(small)).clip(0, 0.5))
        # A tile that repeats downwards has no top. On a tall canvas, whole rows would hold the same few patches.
        tallness = max(1, self.shape[0] / self.source.shape[0]) if self.corner is None else 1
        return np.cumsum(steps, 0) * (not self.wrap[0]) / tallness ** (2 if self.rows is EVEN else 1)
