"""What the choice of a frame needs to know of a photo, on a small grid."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import blurred, dilated, resized, scaled
from keepform.synthesis.retargeting.things import Protected
from keepform.synthesis.source import Source, side_of

SIDE = 192  # of the grid. The next lengths are in its cells
OUTLINE = 2  # how far an outline can be wrong
RAMP = 3  # over which the scale of the background changes
BAND = 20  # the depth of the photo that outpainting continues
DISTANT = 0.004  # of the photo: a smaller thing is part of the scenery
MOST_STRETCH = 1.6  # of a plain row, as a share of its height
BLANK = 1e-4  # an edge with less slope, as a page or a white backdrop has, stretches without limit


class Maps:
    """`nature` is the chance that each place is sky, water, plants or ground, if that is known."""

    def __init__(
        self, source: Source, saliency: np.ndarray, things: Sequence[Protected], nature: np.ndarray | None = None
    ) -> None:
        self.shape, self.grid = source.shape, scaled(source.shape, SIDE / side_of(source.shape))
        self.things = [one for one in (thing.on(self.grid) for thing in things) if one.mask.any()]
        rigid = [one.mask for one in self.things if one.leads or one.name == "lettering" or one.mask.mean() > DISTANT]
        self._rigid = dilated(np.any([np.zeros(self.grid), *rigid], 0), OUTLINE)
        self._saliency = blurred(resized(saliency, self.grid), 2)
        self._tone = np.sqrt(source.at(self.grid).clip(0) + 0.01)  # so that dark edges count too
        self._nature = 0.5 if nature is None else resized(nature, self.grid)

    def cells(self, pixels: np.ndarray) -> np.ndarray:
        """2 x ...: rows and columns of the photo as the nearest lines of the grid."""
        pairs = zip(pixels, self.shape, self.grid, strict=True)
        return np.array([np.rint(at.clip(0, size) * cells / size) for at, size, cells in pairs], np.intp)

    @cached_property
    def detail(self) -> np.ndarray:
        """From 0 where the photo is plain to 1 where it is busy."""
        return np.minimum(blurred(np.hypot(*self._gradient(0.7)), 2) / 0.04, 1)

    @cached_property
    def busyness(self) -> np.ndarray:
        """How hard a headline would be to read there, or how much it would hide."""
        down, across = self._gradient(1.2)  # a horizon or a wave disturbs less than a post
        return np.minimum(blurred(np.hypot(down / 3, across), 2) / 0.022, 1.5) + 0.5 * self._saliency**2

    @cached_property
    def interest(self) -> np.ndarray:
        return 0.02 + self._contrast + 0.06 * self.detail

    @cached_property
    def importance(self) -> np.ndarray:
        """It sums to 1. Photographers put what matters towards the middle."""
        y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in self.grid), indexing="ij")
        wanted = np.max([np.zeros(self.grid), *(one.mask * min(one.drop, 0.5) for one in self.things)], 0)
        weight = (self.interest + wanted) * np.exp(-0.5 * (x**2 + y**2))
        return weight / weight.sum()

    def dividers(self, axis: int) -> list[tuple[int, float]]:
        """The rows (or columns) where an edge runs right across, as a horizon or a panel's does, with its strength."""
        steps = np.gradient(blurred(self._tone, 1), axis=axis)
        strength = np.percentile(np.abs(steps).max(2), (30, 10)[axis], 1 - axis) * (
            np.abs(np.median(steps, 1 - axis)).max(1) > 0.01
        )
        peaks = np.flatnonzero((strength == ndimage.maximum_filter1d(strength, 9)) & (strength > 0.01))
        return [(int(at), min(1.0, strength[at] / 0.03)) for at in sorted(peaks, key=lambda at: -strength[at])[:3]]

    def stretch_limits(self, axis: int, side: int, across: np.ndarray) -> np.ndarray:
        """K x cells, inwards from an edge: by what share each row can grow unseen, when K spans `across` it are shown.

        It is 0 from the first thing on. Scaling shows on detail along the axis and on what is salient.
        """
        along = np.minimum(blurred(self._gradient(0.7)[axis], 1.5) / 0.03, 1.5)
        visibility = np.square(along**2 + 8 * self._contrast * self.detail)
        inwards = np.s_[:, :: 1 - 2 * side]
        free = ~(_means(self._rigid, axis, across)[inwards] > 0).cumsum(1).astype(bool)
        free[:, self.grid[axis] // 2 :] = False
        worst = np.sqrt(_means(visibility, axis, across).clip(0))[inwards]  # one tower stiffens a row of sky
        ease = ndimage.minimum_filter1d(free * MOST_STRETCH / (1 + 2 * worst + worst**2), 2 * RAMP + 1)
        limits = ndimage.gaussian_filter1d(ease, RAMP) * free
        limits[:, 0] += 1e3 * (_means(self._gradient(0.1)[axis], axis, across)[inwards][:, :2].max(1) < BLANK)
        return limits

    def edge_risk(self, axis: int, side: int, across: np.ndarray) -> np.ndarray:
        """For K spans of an edge, how badly outpainting would continue it: 0 for sky or grass, 1 for architecture.

        Infinite where it cuts a thing, whose rest is nowhere in the photo.
        """
        shapes = np.hypot(*self._gradient(2.5))
        risk = np.square(shapes / 0.014) / 2 + 2 * self._saliency**2 * ~self._rigid
        risk *= 1.7 - 1.4 * self._nature
        along = np.moveaxis(risk, axis, 0)[:: 1 - 2 * side][:BAND].mean(0, keepdims=True)
        worst = np.sqrt(_means(along**2, 0, across)[:, 0].clip(0))  # one mast spoils a sky
        return np.where(_means(self._rigid, axis, across)[:, -side] > 0, np.inf, worst)

    @cached_property
    def _contrast(self) -> np.ndarray:
        """Saliency, and detail that differs from the rest of its row, as a tower does."""
        odd = np.linalg.norm(blurred(self._tone - np.median(self._tone, 1, keepdims=True), 2), axis=2)
        return self._saliency**2 * (0.3 + 0.7 * self.detail) + 0.5 * self.detail * odd

    def _gradient(self, sigma: float) -> np.ndarray:
        """2 x H x W: its size down and across, in the channel where it is largest."""
        return np.abs(np.gradient(blurred(self._tone, sigma), axis=(0, 1))).max(3)


def sums_within(plane: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Over N windows, from their corners in cells (2 x N), by a summed-area table."""
    table = cv2.integral(plane.astype(np.float64))
    return table[*last] - table[first[0], last[1]] - table[last[0], first[1]] + table[*first]


def _means(plane: np.ndarray, axis: int, across: np.ndarray) -> np.ndarray:
    """K x cells: each row's (or column's) mean over K spans, given as 2 x K."""
    sums = np.pad(np.moveaxis(plane, axis, 1).cumsum(0, float), ((1, 0), (0, 0)))
    return (sums[across[1]] - sums[across[0]]) / np.maximum(across[1] - across[0], 1)[:, None]
