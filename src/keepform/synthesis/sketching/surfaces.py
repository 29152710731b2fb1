"""Dividing a picture into surfaces, whose outlines are finer than the grid of features that tells them apart."""

import itertools

import numpy as np
from scipy.spatial.distance import cdist

from keepform.imaging.colour import lab_of
from keepform.imaging.guided import guided
from keepform.imaging.resampling import blurred, resized, shape_of

MOST = 12
SOFTNESS = 0.03  # the squared distance in features over which one surface gives way to another
SIMILAR = 0.07  # in CIELAB over 100
LEAST_SPREAD = 0.015


def sharpened(features: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """A coarse grid of features at the picture's size, by joint bilateral upsampling (Kopf et al., 2007).

    Interpolation alone would blend two surfaces along their outline, and that band would pass for a third.
    """
    (rows, columns), lab = shape_of(colours), lab_of(blurred(colours, 0.8))
    features, step = resized(features, (rows, columns)), max(1, round(np.sqrt(rows * columns) / 30))
    margins = [(3 * step, 3 * step)] * 2 + [(0, 0)]
    padded_lab, padded = np.pad(lab, margins, "edge"), np.pad(features, margins, "edge")
    sums, total = np.zeros_like(features), np.zeros((rows, columns, 1), np.float32)
    for y, x in itertools.product(range(0, 7 * step, step), repeat=2):
        window = np.s_[y : y + rows, x : x + columns]
        gap = padded_lab[window] - lab
        weight = np.exp(np.einsum("yxc,yxc->yx", gap, gap)[..., None] / -(SIMILAR**2))
        sums += weight * padded[window]
        total += weight
    return sums / total


def with_the_rest(features: np.ndarray, centres: np.ndarray, apart: float) -> np.ndarray:
    """`centres`, K x D, then one for each further surface whose features lie more than `apart` from all before."""
    points = sample_of(features)
    for _ in range(MOST - len(centres)):
        rest = points[cdist(points, centres).min(1) > apart] if len(centres) else points
        if len(rest) < 0.01 * len(points):
            break
        centres = np.vstack([centres, mode_of(rest, np.ones(len(rest)), apart / 2)])
    return centres


def sample_of(image: np.ndarray, count: int = 3000) -> np.ndarray:
    """About `count` of the pixels, on a grid."""
    step = max(1, round((image.shape[0] * image.shape[1] / count) ** 0.5))
    return image[step // 2 :: step, step // 2 :: step].reshape(-1, *image.shape[2:])


def mode_of(points: np.ndarray, weights: np.ndarray, radius: float) -> np.ndarray:
    """Where the weighted points are densest."""
    heaviest = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights >= weights.max() / 4)]
    near = np.exp(-cdist(points[heaviest[:: 1 + len(heaviest) // 300]], points, "sqeuclidean") / radius**2) * weights
    return np.average(points, 0, near[near.sum(1).argmax()])


def shares_of(colours: np.ndarray, features: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """H x W x K: how far each pixel belongs to each centre. Near an outline, each surface's own colours decide."""
    shape = shape_of(colours)
    distances = cdist(features.reshape(-1, features.shape[2]), centres, "sqeuclidean").astype(np.float32)
    shares = _normalised(np.exp((distances.min(1, keepdims=True) - distances) / SOFTNESS)).reshape(*shape, -1)
    return snapped(shares, colours)


def snapped(shares: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Rough shares, moved onto the picture's edges by each surface's local mean and spread of colour."""
    side, lab = np.sqrt(shares[..., 0].size), lab_of(colours)
    for reach in (side / 40, side / 60):
        posterior = []
        for share in np.moveaxis(shares, 2, 0):
            prior = blurred(share, reach)
            sure = prior**8 + 1e-12
            mean, square = (
                blurred(x * sure[..., None], side / 20) / blurred(sure, side / 20)[..., None] for x in (lab, lab**2)
            )
            variance = (square - mean**2).clip(0) + LEAST_SPREAD**2
            misfit = (np.square(lab - mean) / variance).sum(2)
            posterior.append(prior * (1 + misfit / 4) ** -3.5 / np.sqrt(variance.prod(2)))  # Student's t
        shares = _normalised(guided(_normalised(np.dstack(posterior)), colours, side / 150).clip(1e-6))
    return shares


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(-1, keepdims=True)
