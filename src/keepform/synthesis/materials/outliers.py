"""What in a texture cannot be shuffled freely: parts out of focus or across the grain, rare marks, and long grooves."""

import cv2
import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import Shape, blurred, resized, shape_of
from keepform.synthesis.materials.lattice import structure_tensor
from keepform.synthesis.source import Source, shrunk_to, side_of

SIDE, FOCUS_SIDE = 192, 1024  # of the map, and of the copy whose finest detail shows the focus
POOLING, NEIGHBOURHOOD = 1 / 40, 0.18  # of the side
SHARP, SOFT = 93, 1.5  # the percentile of fine detail that is in focus, and how many times less is out of it
# A mark is rare if it has this many times the greatest contrast in a quiet neighbourhood, the one at this percentile.
RARE, QUIET = 2.0, 30
ASKEW, CROSS_GRAIN = np.radians(25), 0.3  # grain this far from the usual direction is an outlier, to this degree
NOISE = 0.001  # contrast that no one sees


def outlier_map(source: Source) -> np.ndarray:
    """H x W, of side `SIDE` at most: 0 where the texture is sharp and typical, rising to 1."""
    shape = shrunk_to(source.shape, SIDE)
    size = max(1, round(NEIGHBOURHOOD * side_of(shape)))
    colour = _without_grooves(source.at(shape)[..., : source.colours])
    grey = _without_grooves(source.at(shrunk_to(source.shape, FOCUS_SIDE))[..., : source.colours].mean(2))
    soft = _softness(grey, shape, size)
    outliers = np.maximum(soft, _rarity(colour, soft < 0.5, size))
    return np.maximum(outliers, _cross_grain(grey, 1 - outliers))


def groove_profile(image: np.ndarray, axis: int) -> np.ndarray:
    """What each row (or column) of the image has all along it. It is 0 for a texture with no direction."""
    lines = np.moveaxis(image - np.median(image, (0, 1)), axis, 0)
    low, high = np.percentile(lines, (15, 85), 1).astype(np.float32)
    chance = 0.3 * lines.std()  # a few leaves can lie in a row
    return (low - chance).clip(0) + (high + chance).clip(None, 0)


def _without_grooves(image: np.ndarray) -> np.ndarray:
    """A groove along an axis is no outlier, since it can run round the tile."""
    return image - groove_profile(image, 0)[:, None] - groove_profile(image, 1)


def _softness(grey: np.ndarray, shape: Shape, size: int) -> np.ndarray:
    detail = blurred(resized(np.abs(blurred(grey, 0.6) - blurred(grey, 1.2)), shape), POOLING * side_of(shape))
    detail = ndimage.grey_closing(detail, size) + NOISE / 4  # a smooth stone between sharp edges is in focus
    return (3 * np.log(np.percentile(detail, SHARP) / detail / SOFT)).clip(0, 1)


def _rarity(colour: np.ndarray, sharp: np.ndarray, size: int) -> np.ndarray:
    """By the contrast in three octaves."""
    rarity = np.zeros(shape_of(colour), np.float32)
    for sigma in (1, 2, 4):
        contrast = blurred(np.linalg.norm(blurred(colour, sigma) - blurred(colour, 2 * sigma), axis=2), sigma)
        usual = np.percentile(ndimage.maximum_filter(contrast, size)[sharp], QUIET) + NOISE
        marks = ndimage.binary_propagation(contrast > RARE * usual, mask=contrast > (1 + RARE) / 2 * usual)
        rarity = np.maximum(rarity, cv2.dilate(marks.astype(np.float32), np.ones((2 * sigma + 3,) * 2)))
    return rarity


def _cross_grain(grey: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Where the grain leaves its usual direction, as it does in perspective. A herringbone has no usual one."""
    tensor = resized(structure_tensor(grey[..., None], 1), shape_of(weight))
    energy, x, y = np.moveaxis(blurred(tensor, 1.5 * POOLING * side_of(shape_of(weight))), 2, 0)
    grain = (x + 1j * y) / (energy + 1e-9)  # at twice the gradient's angle. Its length is the coherence
    usual = (grain * weight).sum() / (weight.sum() + 1)
    askew = (0.75 * np.abs(np.angle(grain * usual.conjugate())) / ASKEW - 0.5).clip(0, 1)
    return np.float32(CROSS_GRAIN) * askew * (4 * np.abs(grain) - 1).clip(0, 1) * (6 * np.abs(usual) - 1).clip(0, 1)
