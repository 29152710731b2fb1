"""The lattice of a near-regular texture, and the smooth warp by which the photo departs from it (Liu et al., 2004).

Peaks of the autocorrelation at the photo's centre propose lattices. Each is grown outwards, aligning every cell with
the mean cell by Lucas-Kanade steps, so it follows perspective and a weave's drift.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import Shape, blurred, resized, shape_of
from keepform.synthesis.source import shrunk_to, side_of

SIDE = 400
SHORTEST = 4  # pixels at that side: a finer pattern is grain
LEAST_PEAK, MOST_PEAKS, MOST_TRIALS = 0.15, 10, 6
LEAST_CELLS = 8
REGULAR = 0.33  # the share of the variance that the mean cell has to explain
NEARLY = 1.25  # a finer lattice wins if it leaves at most this many times as much unexplained as the best one
STRIPED = 0.08  # the mean cell's weaker gradient over its stronger, in energy
COLOUR = 0.5  # its weight against the edges
KNOTS = 9  # a side, of the warp's local part
POWERS = np.array([(x, y) for x in range(4) for y in range(4 - x)])
# Ridge penalties, against one cell's weight: the warp is a shift and a shear first, and bends locally last.
STIFFNESS = np.concatenate([np.array([1e-6, 1e-6, 2e-4, 2e-2])[POWERS.sum(1)], np.full(KNOTS**2, 0.5)])


@dataclass(frozen=True)
class Lattice:
    """Points are (x, y) from the photo's centre, in units of its side."""

    basis: np.ndarray  # 2 x 2, a vector in each column
    bend: np.ndarray  # the coefficients of `_terms`
    regularity: float = 0  # the share of the photo's variance that the mean cell explains
    stripes: np.ndarray | None = None  # their normal, if the mean cell changes in one direction only

    def places(self, cells: np.ndarray) -> np.ndarray:
        """Where N x 2 lattice coordinates lie in the photo."""
        straight = cells @ self.basis.T
        return straight + _terms(straight) @ self.bend

    @property
    def area(self) -> float:
        return abs(float(np.linalg.det(self.basis)))


def _terms(points: np.ndarray) -> np.ndarray:
    """A cubic for perspective and the lens, and a grid of Gaussians for the rest."""
    knots = np.linspace(-0.6, 0.6, KNOTS)
    x, y = np.exp(-0.7 * np.square((points.T[..., None] - knots) / (knots[1] - knots[0])))
    powers = np.stack([np.ones_like(points), points, points * points, points * points * points], 2)
    cubic = powers[:, 0, POWERS[:, 0]] * powers[:, 1, POWERS[:, 1]]
    return np.hstack([cubic, (x[:, :, None] * y[:, None]).reshape(len(points), KNOTS**2)])


def find_lattice(pixels: np.ndarray) -> Lattice | None:
    """Of H x W x C floats, or None if they are not regular."""
    detail = _detail(resized(pixels, shrunk_to(shape_of(pixels), SIDE)))
    grown = [_grown(detail, basis) for basis in itertools.islice(_proposals(detail), MOST_TRIALS)]
    least = max([REGULAR, *(0.995 - NEARLY * (1 - one.regularity) for one in grown)])
    best = min((one for one in grown if one.regularity >= least), key=lambda one: one.area, default=None)
    if best and (normal := best.stripes) is not None:  # any vector along them fits, so take an upright cell
        spacing = np.abs(normal @ best.basis).max()
        upright = _grown(detail, spacing * np.array([[-normal[1], normal[0]], normal]).T)
        return upright if upright.regularity >= 0.85 * best.regularity else best
    return best


def _detail(pixels: np.ndarray) -> np.ndarray:
    """The edges, which repeat even where each plank or brick has its own colour, and the colour's first component."""
    sigma, flat = side_of(shape_of(pixels)) / 14, pixels.reshape(-1, pixels.shape[2])
    tensor = structure_tensor(pixels, 1)
    component = np.linalg.eigh(np.atleast_2d(np.cov(flat.T)))[1][:, -1:]
    parts = [tensor / (tensor[..., :1] + 1e-6) ** 0.75, pixels @ component]
    parts = [blurred(one, 0.6) - blurred(one, sigma) for one in parts]
    edges, colour = (one / np.sqrt(blurred(np.square(one).sum(2, keepdims=True), sigma) + 1e-5) for one in parts)
    return np.dstack([edges, COLOUR * colour])


def structure_tensor(pixels: np.ndarray, sigma: float) -> np.ndarray:
    """H x W x 3: the gradient's local energy, and its parts along the axes and along the diagonals."""
    down, across = np.gradient(blurred(pixels, 0.7), axis=(0, 1))
    return blurred(np.stack([across**2 + down**2, across**2 - down**2, 2 * across * down], 2).sum(3), sigma)


def _proposals(detail: np.ndarray) -> Iterator[np.ndarray]:
    """Distinct bases from pairs of autocorrelation peaks, the strongest pairs first."""
    (height, width), side = shape_of(detail), side_of(shape_of(detail))
    middle = detail[height // 3 : -(height // 3), width // 3 : -(width // 3)]
    padded = np.pad(detail, [(height // 7,) * 2, (width // 7,) * 2, (0, 0)])  # for periods of up to half of the photo
    scores = cv2.matchTemplate(padded, middle, cv2.TM_CCOEFF_NORMED)
    top, left = np.array(scores.shape) // 2
    scores = (scores + scores[::-1, ::-1]) / 2
    is_peak = (scores == ndimage.maximum_filter(scores, 5)) & (scores > LEAST_PEAK)
    is_peak[[0, -1]] = is_peak[:, [0, -1]] = False
    peaks, heights = (np.argwhere(is_peak) - (top, left))[:, ::-1], scores[is_peak]
    lengths = np.linalg.norm(peaks, axis=1)
    kept = np.flatnonzero((lengths >= SHORTEST) & (peaks @ (1, width) > 0))
    # A peak counts by its rise from the lowest point on the way to it, since a ridge along a plank is no period.
    ways = np.rint(np.linspace(0, peaks, 32)).astype(int) + np.array([left, top])
    strength = heights - scores[ways[..., 1], ways[..., 0]].min(0) - 1.5 * lengths / side  # of two equal, the nearer
    ranked, seen = kept[np.argsort(-strength[kept], kind="stable")], list[np.ndarray]()
    aside = (
        np.abs(peaks[ranked] @ (peaks[ranked[:1], ::-1] * (1, -1)).T).sum(1)
        > 0.3 * lengths[ranked] * lengths[ranked[:1]]
    )
    strongest = [*ranked[~aside][: MOST_PEAKS // 2], *ranked[aside][: MOST_PEAKS // 2]]  # which are not all in one row
    pairs = sorted(itertools.combinations(strongest, 2), key=lambda pair: -strength[list(pair)].sum())
    bases = [peaks[list(pair)].T / side for pair in pairs]
    # Stripes have ridges for peaks: the first one along either axis gives their spacing.
    for axis, profile in enumerate((scores[top, left:], scores[top:, left])):
        crests = np.flatnonzero((profile[1:-1] > profile[:-2]) & (profile[1:-1] >= profile[2:])) + 1
        crests = crests[
            (crests >= SHORTEST) & (profile[crests] > max(LEAST_PEAK, 0.8 * profile[crests].max(initial=0)))
        ]
        if len(crests):
            bases.insert(min(len(bases), 2 + axis), np.eye(2) * crests[0] / side)
    for basis in bases:
        if abs(np.linalg.det(basis)) < 0.3 * np.linalg.norm(basis, axis=0).prod():
            continue
        if not any(_same_lattice(basis, other) for other in seen):
            seen.append(basis)
            yield _reduced(basis)


def _same_lattice(basis: np.ndarray, other: np.ndarray) -> bool:
    change = np.linalg.solve(other, basis)
    return bool(np.abs(change - np.rint(change)).max() < 0.15 and round(abs(np.linalg.det(np.rint(change)))) == 1)


def _reduced(basis: np.ndarray) -> np.ndarray:
    """The shortest basis of the same lattice, by Lagrange's algorithm."""
    short, long = sorted(basis.T, key=np.linalg.norm)
    while np.linalg.norm(rest := long - round(long @ short / (short @ short)) * short) < np.linalg.norm(long) - 1e-9:
        short, long = sorted((short, rest), key=np.linalg.norm)
    return np.column_stack([short, long])


def _grown(detail: np.ndarray, basis: np.ndarray) -> Lattice:
    shape, side = shape_of(detail), side_of(shape_of(detail))
    lengths = np.linalg.norm(basis, axis=0)
    smooth = blurred(detail, max(0.5, side * lengths.min() / 20))
    samples = np.clip(np.rint(side * lengths / 1.5), 6, 24).astype(int)
    lattice, corner = Lattice(basis, np.zeros((len(STIFFNESS), 2))), np.hypot(*shape) / 2 / side
    counts = np.ceil(1.5 * corner * lengths[::-1] / lattice.area).astype(int)
    nodes = np.mgrid[-counts[0] : counts[0] + 1, -counts[1] : counts[1] + 1].reshape(2, -1).T.astype(float)
    away, radius = np.linalg.norm(nodes @ basis.T, axis=1), 1.1 * lengths.max()
    radii = [*np.geomspace(radius, 1.4 * corner, 2 + round(5 * np.log(max(1, corner / radius)))), *[1.4 * corner] * 2]
    for radius in np.repeat(radii, 2):
        near, cells = _cells(smooth, lattice, nodes[away <= radius], samples)
        if len(near) < 3:
            return replace(lattice, regularity=0)
        lattice = _aligned(lattice, near, cells)
        if len(near) > 30 and lattice.regularity < REGULAR / 3:
            return lattice
    return replace(lattice, regularity=lattice.regularity * (len(near) >= LEAST_CELLS))


def _cells(detail: np.ndarray, lattice: Lattice, nodes: np.ndarray, samples: np.ndarray) -> tuple[np.ndarray, ...]:
    """The nodes whose cells lie mostly in the photo, and those cells as N x U x V x C, with NaN beyond its edge."""
    shape: Shape = shape_of(detail)
    half, side = (np.array(shape[::-1]) - 1) / 2, side_of(shape)
    centres = side * lattice.places(nodes) + half
    inside = (np.abs(centres - half) < half).all(1)
    nodes, centres = nodes[inside], centres[inside]
    if not len(nodes):
        return nodes, nodes
    edges = np.stack([lattice.places(nodes + step) - lattice.places(nodes - step) for step in np.eye(2) / 2], 1)
    within = (np.indices(tuple(samples)).reshape(2, -1).T + 0.5) / samples - 0.5
    places = (centres[:, None] + side * within @ edges).astype(np.float32)
    cells = cv2.remap(detail, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    cells[(np.abs(places - half) > half).any(2)] = np.nan
    return nodes, cells.reshape(len(nodes), *samples, -1)


def _aligned(lattice: Lattice, nodes: np.ndarray, cells: np.ndarray) -> Lattice:
    """One Lucas-Kanade step of each cell towards the mean cell, and the warp that best explains them all."""
    seen, cells = ~np.isnan(cells), np.nan_to_num(cells)
    mean = cells.sum(0) / np.maximum(seen.sum(0), 1)
    errors = (seen * (cells - mean)).reshape(len(cells), -1)
    slopes = np.stack([(np.roll(mean, -1, axis) - np.roll(mean, 1, axis)) * mean.shape[axis] / 2 for axis in (0, 1)])
    slopes = slopes.reshape(2, -1).T @ np.linalg.inv(lattice.basis)  # by distance in the photo
    tensor = slopes.T @ slopes
    # Damped, so that cells do not slide along stripes.
    steps = -(errors @ slopes) @ np.linalg.inv(tensor + (0.03 * np.trace(tensor) + 1e-9) * np.eye(2))
    steps = (steps @ np.linalg.inv(lattice.basis).T).clip(-0.2, 0.2)
    flat = cells.reshape(len(cells), -1)
    alike = flat @ mean.ravel() / (np.linalg.norm(flat, axis=1) * np.linalg.norm(mean) + 1e-9)
    straight = nodes @ lattice.basis.T
    terms = _terms(straight)
    weighted = terms.T * (np.square(alike.clip(0)) / max(np.square(alike).mean(), 1e-9))
    bend = np.linalg.solve(weighted @ terms + np.diag(STIFFNESS), weighted @ (lattice.places(nodes + steps) - straight))
    # A mean of few cells explains some of any texture, and more once they are aligned.
    unexplained = (np.square(errors).sum() + 1) / (np.square(flat).sum() + 1) * len(cells) / (len(cells) - 2)
    energies, directions = np.linalg.eigh(tensor)
    stripes = directions[:, 1] if energies[0] < STRIPED * energies[1] else None
    return Lattice(lattice.basis, bend, float(1 - unexplained), stripes)
