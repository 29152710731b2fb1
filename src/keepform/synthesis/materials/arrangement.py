"""Where a tile's patches go: the whole photo with its opposite edges overlapped, or a collage."""

import itertools
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import Shape, Wrap, blurred, resized, scaled
from keepform.synthesis.materials.quilt import MARGIN, Patch, Quilt, patch_means
from keepform.synthesis.materials.seams import EMPTY, Swatch
from keepform.synthesis.source import side_of

SWATCH_SIDES, CANVAS_SIDE = (128, 450), 650  # the range of the swatch's side, and the canvas's largest
# Of the swatch's size. The largest is taken whose patches can avoid the outliers, since fewer seams break fewer stones.
CELLS = 0.45, 0.3, 0.2, 0.13, 0.08
SMALL_TILE = 1.5  # times the source's side. In a larger tile, the largest patches would be recognised as they repeat
OVERLAP = 0.33  # on each side of a cell, of its size
CLEAN, LEAST_CLEAN = 0.08, 0.03  # a patch's mean in the outlier map, and the share of the swatch where one can start
COVERS = 20, 50  # the least and the most further patches. Between those, there is one for each cell
SHOWN = 0.05  # an outlier's pixel, against the squared cost of a seam's
PERIODS, TRIED = (0.5, 0.88), 5  # a wrapped photo's share of its own size; and how many sizes are cut, by axis
SHORT, PERIODIC = 0.74, 0.3  # a smaller share is tried only for a pattern, which has this correlation with itself


def swatch_shape(source: Shape, tile: Shape) -> Shape:
    scale = np.clip(CANVAS_SIDE / side_of(tile), *(np.array(SWATCH_SIDES) / side_of(source)))
    return scaled(source, max(min(1, scale), 16 / min(*tile, *source)))


def best_overlap(swatch: Swatch) -> Shape:
    """The size of the tile whose seams show least when the photo's opposite edges are overlapped."""

    @cache
    def cost(height: int, width: int) -> float:
        return np.square(_overlapped(swatch, (height, width)).seams()).sum() / (height * width) ** 1.5

    heights, widths = _periods(swatch, 0), _periods(swatch, 1)
    height = min(heights, key=lambda height: cost(height, widths[0]))
    return height, min(widths, key=lambda width: cost(height, width))


def wrapped(swatch: Swatch, tile: Shape, rng: np.random.Generator) -> Quilt:
    """The photo in one piece with one seam each way, and patches on its outliers and on the worst of those seams."""
    quilt = _overlapped(swatch, tile)
    _cover_flaws(quilt, COVERS[0], np.minimum(CELLS[0] * np.array(swatch.shape), quilt.largest), rng)
    return quilt


def _periods(swatch: Swatch, axis: int) -> list[int]:
    """The shifts along an axis, at full resolution, at which the swatch's shapes are most like themselves."""
    shapes = blurred(swatch.features[..., swatch.pixels.shape[2] :], 1)
    lines = np.moveaxis(shapes - shapes.mean((0, 1)), axis, 0).reshape(swatch.shape[axis], -1)
    products, shifts = lines @ lines.T, np.arange(*(round(share * len(lines)) for share in PERIODS))
    scores = np.array([products.diagonal(shift).mean() for shift in shifts]) / (products.diagonal().mean() + 1e-9)
    allowed = shifts > SHORT * len(lines)
    if scores.max() > max(PERIODIC, 2 * scores[allowed].max()):
        allowed = scores > 0.85 * scores.max()
    scores[~allowed] = -1
    peaks = np.flatnonzero((scores == ndimage.maximum_filter1d(scores, 7)) & allowed)
    return np.rint(shifts[peaks[np.argsort(-scores[peaks])[:TRIED]]] / swatch.scale[axis]).astype(int).tolist()


def _overlapped(swatch: Swatch, tile: Shape) -> Quilt:
    """Each corner of the swatch is cut in twice, so that the seams meet well where they cross."""
    quilt = Quilt(swatch, tile, (True, True))
    ends = np.subtract(swatch.shape, 2 * MARGIN) - quilt.largest
    for corner in 2 * [*map(np.array, itertools.product(*((0, end) for end in ends)))]:
        quilt.cut_in(Patch(corner, quilt.largest, np.rint(MARGIN / swatch.scale)), corner + MARGIN)
    return quilt


def collage(swatch: Swatch, tile: Shape, wrap: Wrap, basis: np.ndarray | None, rng: np.random.Generator) -> Quilt:
    """Patches cover the canvas cell by cell. Its repeating sides must lie on the lattice of any `basis`."""
    quilt, is_small = Quilt(swatch, tile, wrap, basis), side_of(tile) < SMALL_TILE * side_of(swatch.full_shape)
    shares = _cell_shares(swatch.outliers, CELLS if basis is None and is_small else CELLS[1:])
    counts = np.ceil(quilt.shape / np.minimum(shares * swatch.shape, quilt.largest - 2)).astype(int)
    cell = quilt.shape / counts
    size = np.minimum(np.ceil(cell * (1 + 2 * OVERLAP)) + 1, quilt.largest).astype(int)
    staggers = rng.random(counts[0]) * wrap[1]  # like bricks, or a favoured patch would recur in columns
    for row, column in itertools.product(*map(range, counts)):
        place = row, column + staggers[row]
        first, last = (np.rint(np.add(place, end) * cell).astype(int) for end in (0, 1))
        if (quilt.origins[np.ix_(*quilt.lines(first, last - first))] == EMPTY).any():
            quilt.add((first + last) // 2, size, rng)
    _cover_flaws(quilt, counts.prod().clip(*COVERS), size, rng)
    return quilt


def _cover_flaws(quilt: Quilt, count: int, largest: np.ndarray, rng: np.random.Generator) -> None:
    """Tries a patch on the most visible seam or outlier, `count` times. A place counts less each time it is tried."""
    grid = scaled((quilt.shape[0], quilt.shape[1]), 1 / max(1, int(largest.min()) // 12))
    tried = np.zeros(grid, np.float32)
    for _ in range(count):
        flaws = resized(np.square(quilt.seams()) + SHOWN * quilt.swatch.outliers.take(quilt.origins), grid)
        row, column = np.unravel_index(np.argmax(blurred(flaws, 1) / (1 + tried)), grid)
        tried[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3] += 0.7
        size = np.maximum(largest * rng.uniform(0.4, 1), 3).astype(int)
        quilt.add(((np.array([row, column]) + 0.5) * quilt.shape / grid).astype(int), size, rng, ring=True)


def _cell_shares(outliers: np.ndarray, choices: Sequence[float]) -> np.ndarray:
    """Down and across: the largest cell whose patch has room among the outliers, or else comes nearest to that."""

    def rank(shares: np.ndarray) -> tuple[float, float]:
        size = np.ceil(shares * (1 + 2 * OVERLAP) * outliers.shape).astype(int)
        means = patch_means(outliers, size)[: -size[0] : 2, : -size[1] : 2]
        return max(np.quantile(means, min(1, LEAST_CLEAN * outliers.size / 4 / means.size)), CLEAN), -shares.prod()

    return min(np.array([*itertools.product(choices, repeat=2)]), key=rank)
