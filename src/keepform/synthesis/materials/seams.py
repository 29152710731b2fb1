"""An elastic seam: a curve down each of two strips of a texture, along which they look most alike.

Dynamic programming finds the seam's place (Efros and Freeman, 2001) together with the shift between the strips, which
may drift along it. Bending each strip by half of that drift brings their edges into register (Wu and Yu, 2004).
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import Shape, blurred, resized, scaled, shape_of
from keepform.synthesis.materials.paths import cheapest_path, mismatches

COARSE, STRIDE = 160, 2  # the side of the wide search's level, and the pixels between its nodes
REACH = 4  # pixels: the most that the narrow search corrects
# By level: the weights of colour, slope, ridges and grain; the width of a joint; and the cost of a pixel's drift.
WEIGHTS, JOINTS, STRAINS = ((1.3, 0.5, 0.7, 0.8), (2, 0.7, 0.7, 0.7)), (0.7, 1.7), (0.25, 0.7)
# A step through unrelated parts costs about 1. Any step costs the first, and the second keeps seams to the joints.
ANY_STEP, DEPTH = 0.02, 0.2
OUTSIDE = 100  # a feature beyond a strip
DRIFT = 0.12  # of the side: the distance from a seam's usual shift that doubles its cost
MISS = 2.0  # what the largest miss of the wanted shift adds to that cost
REGULAR = 0.25, 0.45  # the range of self-correlation over which a texture comes to count as a pattern
# For a pattern: its layout's weight, the exponent by which a shift that repeats it is cheaper, and its added strain.
LAYOUT, PERIODIC, RIGID = 0.6, 2.5, 2.0
CHANCE = 0.1  # of the largest overlap. In a smaller one, layouts correlate by chance
SMOOTHING = 5  # nodes, over which the shift is averaged


class Seam(NamedTuple):
    """N x 2 points as (x, y), from top to bottom, where one strip ends and where the next one starts."""

    ends: np.ndarray
    starts: np.ndarray


class Zones(NamedTuple):
    """Where to look for a seam, in the texture's pixels."""

    ends: tuple[float, float]  # columns
    starts: tuple[float, float]
    shift: np.ndarray  # the (x, y) that is wanted from the end to the start
    tolerance: np.ndarray  # the most by which each may miss


class Matcher:
    """Finds seams in H x W x C `pixels`, cut from a photo of this `side`. They close if its rows are `cyclic`."""

    def __init__(self, pixels: np.ndarray, side: float, cyclic: bool) -> None:
        self.shape, self.cyclic, self._side = shape_of(pixels), cyclic, side
        rows, columns = scaled(self.shape, min(1, COARSE / side) / STRIDE)
        coarse, tone = (STRIDE * max(rows, 2), STRIDE * max(columns, 2)), np.sqrt(pixels.clip(0) + 0.01)
        grain = grain_of(tone)
        self._layout = _layout(grain, coarse)
        self._regularity = float(np.interp(_self_correlation(self._layout), REGULAR, (0, 1)))
        rough = _features(resized(tone, coarse), resized(grain, coarse), 0)
        self._levels = np.dstack([LAYOUT * self._regularity * self._layout, rough]), _features(tone, grain, 1)

    def seam(self, zones: Zones) -> Seam:
        """A wide search on the coarse level, and then a narrow one round its shifts."""
        least = max(zones.starts[0] - zones.ends[1], zones.shift[0] - zones.tolerance[0])
        most = min(zones.starts[1] - zones.ends[0], zones.shift[0] + zones.tolerance[0])
        reach = np.array([abs(most - least) / 2, zones.tolerance[1]])
        rough = self._search(0, zones, np.zeros(1), np.array([[(least + most) / 2, zones.shift[1]]]), reach)
        return self._search(1, zones, rough.ends[:, 1], rough.starts - rough.ends, np.full(2, REACH))

    def _search(self, level: int, zones: Zones, rows: np.ndarray, shifts: np.ndarray, reach: np.ndarray) -> Seam:
        """Within `reach` of `shifts`, which are given at some `rows`."""
        features, stride = self._levels[level], 1 if level else STRIDE
        unit, period = np.divide(self.shape, shape_of(features))[::-1], self.shape[0] if self.cyclic else None
        wide, high = np.rint(reach / unit).astype(int)
        first, last = int(zones.ends[0] / unit[0]), min(int(zones.ends[1] / unit[0]) + 1, features.shape[1])

        def shifted(points: np.ndarray) -> np.ndarray:
            return points + np.stack([np.interp(points[..., 1], rows, one, period=period) for one in shifts.T], -1)

        grid = np.meshgrid(np.arange(first - wide, last + wide), np.arange(-high, len(features) + high))
        places = shifted((np.dstack(grid) + 0.5) * unit)
        inside = ((places[..., :1] >= zones.starts[0]) & (places[..., :1] <= zones.starts[1])).astype(np.float32)

        def at_starts(planes: np.ndarray) -> np.ndarray:
            border = cv2.BORDER_WRAP if self.cyclic else cv2.BORDER_REFLECT
            return inside * cv2.remap(
                planes, (places / unit - 0.5).astype(np.float32), None, cv2.INTER_NEAREST, None, border
            )

        starts = at_starts(features) + OUTSIDE * (1 - inside)
        starts[..., -1] *= -1  # so that the two strips' depths add up
        costs = mismatches(features[::stride, first:last:stride], starts, stride, (2 * high + 1, 2 * wide + 1))
        costs += ANY_STEP
        steps = unit * np.dstack(np.meshgrid(np.arange(-wide, wide + 1), np.arange(-high, high + 1)))
        if not level:
            own = self._layout[:, first:last].copy()
            sums = cv2.matchTemplate(at_starts(self._layout), own, cv2.TM_CCORR)
            counts = cv2.matchTemplate(inside, np.ones(shape_of(own), np.float32), cv2.TM_CCORR).clip(1)
            periodic = np.exp(-PERIODIC * self._regularity * sums.clip(0) / (counts + CHANCE * counts.max()))
            misses = np.square((shifts[0] + steps - zones.shift) / zones.tolerance).sum(2)
            costs *= np.float32(periodic * (1 + MISS * misses))
        strain = STRAINS[level] * (1 + RIGID * self._regularity)
        row, column, down, across = cheapest_path(costs, self.cyclic, strain, DRIFT * self._side / unit[0]).T
        ends = (np.column_stack([first + stride * column, stride * row]) + 0.5) * unit
        moves = shifted(ends + steps[down, across]) - ends
        return Seam(ends, ends + _straightened(moves, ends[:, 1], unit, self.cyclic))


def grain_of(pixels: np.ndarray) -> np.ndarray:
    """H x W x 3, from the structure tensor: the gradient's size, and its parts along the axes and the diagonals."""
    down, across = np.gradient(blurred(pixels, 0.7), axis=(0, 1))
    parts = (np.einsum("yxc,yxc->yx", *pair) for pair in ((across, across), (down, down), (across, down)))
    xx, yy, xy = (blurred(one, 1) for one in parts)
    return np.dstack([xx + yy, xx - yy, 2 * xy]) / np.sqrt(xx + yy + 1e-9)[..., None]


def _straightened(moves: np.ndarray, rows: np.ndarray, slack: np.ndarray, cyclic: bool) -> np.ndarray:
    """N x 2 whole steps as a smooth drift. What is within `slack` of a steady one would only make lines wavy."""
    terms = np.vander(rows, 1 if cyclic else 2)
    steady = terms @ np.linalg.lstsq(terms, moves)[0]
    rest = ndimage.gaussian_filter1d(moves - steady, SMOOTHING, 0, mode="wrap" if cyclic else "nearest")
    return steady + rest * np.square(rest) / (np.square(rest) + np.square(slack))


def _features(tone: np.ndarray, grain: np.ndarray, level: int) -> np.ndarray:
    """H x W x F. The last is the depth: 0 on an edge, and `DEPTH` far from any."""
    grey = tone.mean(2, keepdims=True)
    slope, ridges = np.dstack(np.gradient(blurred(grey, 0.8), axis=(0, 1))), blurred(grey, 0.7) - blurred(grey, 2.5)
    groups, edges = (blurred(tone, 0.6), slope, ridges, blurred(grain, 0.6)), blurred(grain[..., :1], JOINTS[level])
    weights = (np.array(WEIGHTS[level]) / np.linalg.norm(WEIGHTS[level]) / np.sqrt(2)).tolist()
    depth = DEPTH * (1 - edges / (np.percentile(edges, 85) + 1e-9)).clip(0)
    return np.dstack([*(weight * _standardised(one) for weight, one in zip(weights, groups, strict=True)), depth])


def _layout(grain: np.ndarray, shape: Shape) -> np.ndarray:
    """H x W x 4 of unit variance: the broad directions, which repeat in a pattern even where its elements do not."""
    size, x, y = np.moveaxis(grain, 2, 0)
    doubled = np.dstack([x * x - y * y, 2 * x * y]) / (size[..., None] + 1e-6)  # at this angle, a sett's edges agree
    return np.dstack([_standardised(blurred(resized(one, shape), 2.5)) for one in (grain[..., 1:], doubled)]) / 2**0.5


def _self_correlation(layout: np.ndarray) -> float:
    """The highest correlation of its middle with any other place."""
    rim = min(shape_of(layout)) // 4
    scores = cv2.matchTemplate(layout, layout[rim:-rim, rim:-rim], cv2.TM_CCORR_NORMED)
    return float(np.sort(np.append(0, scores[scores == ndimage.maximum_filter(scores, 5)]))[-2])


def _standardised(planes: np.ndarray) -> np.ndarray:
    mean, variance = planes[::2, ::2].mean((0, 1)), planes[::2, ::2].var((0, 1))
    return (planes - mean) / (np.sqrt(variance.sum()) + 1e-6)
