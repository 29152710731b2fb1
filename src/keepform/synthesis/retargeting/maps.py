"""What the choice of a frame needs to know of a photo, on a small grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from keepform.imaging.lines import line_field
from keepform.imaging.resampling import Shape, blurred, dilated, resized, resized_mask, scaled
from keepform.synthesis.source import Source, side_of

SIDE = 192  # of the grid. The next lengths are in its cells
OUTLINE = 2  # how far an outline can be wrong
RAMP = 3  # over which the scale of the background changes
BAND = 20  # the depth of the photo that outpainting continues
RIM = 3  # a thing this near the photo's edge is taken to run off it
GRAZE = 0.25  # of a thing's length


@dataclass(frozen=True, eq=False)
class Protected:
    """A thing that is never scaled, with the costs of losing it. A cost of 1 ruins a picture."""

    mask: np.ndarray
    cut: float  # where the photo's own frame does not cut it
    trim: float  # of showing a third less of it, from a side where that frame does
    drop: float  # of leaving it out
    closes: bool  # whether an edge that it runs off is never extended
    strict: bool = False  # whether even a sliver counts as a cut

    @cached_property
    def runs_off(self) -> np.ndarray:
        return edges_reached(self.mask)

    @cached_property
    def trimmable(self) -> np.ndarray:
        """The edges that it runs off. If it is strict, not one that it only grazes."""
        rims = [[self.mask[rim].any(0), self.mask[:, rim].any(1)] for rim in (np.s_[:RIM], np.s_[-RIM:])]
        contact = np.array([[rim[axis].sum() / self.mask.any(axis).sum() for rim in rims] for axis in (0, 1)])
        return contact > GRAZE * self.strict


class Maps:
    def __init__(self, source: Source, saliency: np.ndarray, things: Sequence[Protected]) -> None:
        self.shape, self.grid = source.shape, scaled(source.shape, SIDE / side_of(source.shape))
        self.things = [replace(one, mask=resized_mask(one.mask, self.grid, "any")) for one in things]
        self.things = [one for one in self.things if one.mask.any()]
        self.rigid = dilated(_union(self.things, self.grid), OUTLINE)
        self._saliency = blurred(resized(saliency, self.grid), 2)
        self._tone = np.sqrt(source.at(self.grid).clip(0) + 0.01)  # so that dark edges count too
        self._lines = line_field(source.lines, self.grid)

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
        return 0.15 * self.detail + np.minimum(np.square(np.hypot(*self._gradient(4)) / 0.016), 1.5) + self._saliency**2

    @cached_property
    def interest(self) -> np.ndarray:
        return 0.02 + self._contrast + 0.06 * self.detail

    @cached_property
    def importance(self) -> np.ndarray:
        """It sums to 1. Photographers put what matters towards the middle."""
        y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in self.grid), indexing="ij")
        wanted = _union([one for one in self.things if one.drop], self.grid)
        weight = (self.interest + 0.15 * dilated(wanted, OUTLINE)) * np.exp(-0.5 * (x**2 + y**2))
        return weight / weight.sum()

    def compliance(self, axis: int, across: np.ndarray) -> np.ndarray:
        """K x cells: how readily each row (or column) is scaled, when K spans of cells `across` it are shown.

        Scaling shows on detail along the axis and on what is salient, and it bends slanted lines.
        """
        along = np.minimum(blurred(self._gradient(0.7)[axis], 1.5) / 0.03, 1.5)
        visibility = np.square(along**2 + 10 * self._contrast + 8 * blurred(np.abs(self._lines[..., 1]), 1.5))
        rigid = _means(self.rigid, axis, across) > 0
        worst = np.sqrt(_means(visibility, axis, across).clip(0))  # one tower stiffens a row of sky
        ease = ndimage.minimum_filter1d(~rigid / (0.15 + worst + 0.3 * worst**2), 2 * RAMP + 1)
        return ndimage.gaussian_filter1d(ease, RAMP) * ~rigid

    def edge_risk(self, axis: int, side: int, across: np.ndarray) -> np.ndarray:
        """For K spans of an edge, how badly outpainting would continue it: 0 for sky or grass, 1 for architecture.

        Infinite where it cuts a thing that `closes` it.
        """
        shapes = np.hypot(*self._gradient(2.5))
        crossing = self._lines[..., 0] * (1 if axis else -1)  # a line square to the edge simply runs on
        lines = np.linalg.norm(self._lines, axis=2) - 0.7 * crossing.clip(0)
        risk = 6 * lines + np.square(shapes / 0.014) / 2 + 2 * self.rigid + 2 * self._saliency**2
        closing = dilated(_union([one for one in self.things if one.closes], self.grid), 1)
        band, rim = (np.s_[-depth:] if side else np.s_[:depth] for depth in (BAND, RIM - 1))
        along = np.moveaxis(risk, axis, 0)[band].mean(0, keepdims=True)
        worst = np.sqrt(_means(along**2, 0, across)[:, 0].clip(0))  # one mast spoils a sky
        return np.where(_means(closing, axis, across)[:, rim].any(1), np.inf, worst)

    @cached_property
    def _contrast(self) -> np.ndarray:
        """Saliency, and detail that differs from the rest of its row, as a tower does from the sky."""
        odd = np.linalg.norm(blurred(self._tone - np.median(self._tone, 1, keepdims=True), 2), axis=2)
        return self._saliency**2 + 0.5 * self.detail * odd

    def _gradient(self, sigma: float) -> np.ndarray:
        """2 x H x W: its size down and across, in the channel where it is largest."""
        return np.abs(np.gradient(blurred(self._tone, sigma), axis=(0, 1))).max(3)


def edges_reached(mask: np.ndarray) -> np.ndarray:
    """At the top and bottom, then at the left and right."""
    return np.array([[mask[rim].any(), mask[:, rim].any()] for rim in (np.s_[:RIM], np.s_[-RIM:])]).T


def sums_within(plane: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Over N windows, from their corners in cells (2 x N), by a summed-area table."""
    table = cv2.integral(plane.astype(np.float64))
    return table[*last] - table[first[0], last[1]] - table[last[0], first[1]] + table[*first]


def _means(plane: np.ndarray, axis: int, across: np.ndarray) -> np.ndarray:
    """K x cells: each row's (or column's) mean over K spans, given as 2 x K."""
    sums = np.pad(np.moveaxis(plane, axis, 1).cumsum(0, float), ((1, 0), (0, 0)))
    return (sums[across[1]] - sums[across[0]]) / np.maximum(across[1] - across[0], 1)[:, None]


def _union(things: Sequence[Protected], grid: Shape) -> np.ndarray:
    return np.any([np.zeros(grid), *(one.mask for one in things)], 0)
