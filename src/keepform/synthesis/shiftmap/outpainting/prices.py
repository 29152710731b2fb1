"""What each pixel of the stock costs in the new part of the picture, besides the draft and the seams."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from keepform.imaging.resampling import blurred, distance_to, grown, shape_of
from keepform.synthesis.shiftmap.canvas import BUSINESS, Level
from keepform.synthesis.shiftmap.outpainting.stock import Stock

# For colours that its row of the photo lacks, for being calmer than that row or from far above or below it, and for
# missing or doubling a horizon.
FOREIGN, DULL, FAR, OFF_HORIZON = 0.6, 0.25, 0.24, 0.36
EDGE = 0.05  # of the photo's height: the rows that say what lies above it, or below
BEYOND = 20  # there a foreign colour costs its square too: nothing is worse than a mountain in the sky
ALIKE = 0.06
# In the margin: at its far side, at its top or bottom, and in texture, where symmetry shows and a seam would not.
DEEP, UPTURNED, SYMMETRIC = 0.06, 0.5, 0.5
OUTLINE = 0.1  # a slope of the gist at which there is more than texture to carry on
# For a copy of the margin, of a landmark, and of the guessed subject.
REFLECTED, LANDMARK, TWIN = 0.36, 1.5, 0.36
LARGEST_MARK = 90  # pixels, with its surroundings. Pricing parts of a larger thing would only get it cut up


class Prices:
    """`twin` says from 0 to 1 what is the guessed subject. The photo's own piece does not pay `copying`."""

    def __init__(self, stock: Stock, level: Level, twin: np.ndarray) -> None:
        real, window = stock.real(shape_of(twin)), stock.window(shape_of(twin))
        self.landmarks = _landmarks(level.look)
        self.copying = (REFLECTED * ~real + LANDMARK * self.landmarks).astype(np.float32)
        self.by_row = _by_row(level.look, real, twin > 0.5, window[0]) + _in_margin(level, real, window) + TWIN * twin


def _by_row(look: np.ndarray, real: np.ndarray, subject: np.ndarray, rows: slice) -> np.ndarray:
    """What each pixel costs above the photo, beside each of its rows, and below it."""
    colours, usable, height = look[..., :-7], real & (look[..., -1] == 0), rows.stop - rows.start
    business = blurred(look[..., -6], 1) / BUSINESS
    heights, depth = np.indices(real.shape)[0] / height, max(2, round(EDGE * height))
    beside = [np.s_[row - 1 : row + 2] for row in range(rows.start, rows.stop)]
    bands, prices = [np.s_[rows.start : rows.start + depth], *beside, np.s_[rows.stop - depth : rows.stop]], []
    for index, band in enumerate(bands):
        there, beyond = usable[band] | ~usable[band].any(), index in (0, len(bands) - 1)
        # Not the very nearest colour, so that a speck excuses nothing.
        rank = min(there.sum(), max(5, beyond * there.sum() // 10))
        unlike = KDTree(colours[band][there]).query(colours, [rank], eps=0.5)[0][..., 0] - ALIKE
        backdrop = there & ~subject[band]
        calmer = business[band][backdrop if backdrop.any() else there].mean() - business
        further = np.abs(heights - heights[band].mean()) - EDGE
        off_horizon = np.abs(look[..., -3] - look[band, 0, -3].mean()) - ALIKE
        if beyond:
            unlike *= 1 + BEYOND * np.maximum(unlike, 0)
        faults = np.dstack([unlike, calmer, further, off_horizon])
        prices.append(np.maximum(faults, 0) @ (FOREIGN, DULL, FAR, OFF_HORIZON))
    return np.array(prices, np.float32)


def _in_margin(level: Level, real: np.ndarray, window: tuple[slice, slice]) -> np.ndarray:
    rows = np.arange(len(real))[:, None]
    upturned = np.maximum(1 - np.minimum(rows, rows[::-1]) / window[0].start, 0)
    outlines = np.square(np.gradient(blurred(level.gist[..., :-1], 2), axis=(0, 1))).sum((0, 3)) / OUTLINE**2
    texture = np.clip((blurred(level.look[..., -8], 1) - 0.28) / 0.15, 0, 1) / (1 + outlines)
    prices = DEEP * distance_to(real) / window[1].start + UPTURNED * upturned + SYMMETRIC * texture * ~real
    return prices.astype(np.float32)


def _landmarks(look: np.ndarray) -> np.ndarray:
    """From 0 to 1: lone marks that stand out far more than is usual at their height, and would be known again."""
    colours, marks = look[..., :-8], np.zeros(shape_of(look), np.float32)
    for size in (0.8, 2):
        contrast = np.linalg.norm(blurred(colours, size) - blurred(colours, 3 * size), axis=2)
        usual = blurred(np.quantile(contrast, 0.7, axis=1, keepdims=True), 2) + 0.004
        marks = np.maximum(marks, np.clip(contrast / usual / 2 - 1.25, 0, 1))
    parts, _ = ndimage.label(grown(marks > 0.1, 2.5))
    return marks * (np.bincount(parts.ravel()) <= LARGEST_MARK)[parts]
