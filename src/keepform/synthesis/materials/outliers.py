"""The part of a photo to make a tile of: in focus, and without rare marks, which would show in every copy."""

import cv2
import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import Shape, blurred, resized, shape_of
from keepform.synthesis.source import Source, shrunk_to, side_of

SIDE, FOCUS_SIDE = 192, 1024  # of the map, and of the copy whose finest detail shows the focus
POOLING, NEIGHBOURHOOD = 1 / 40, 0.18  # of the side
SHARP, SOFT = 93, 1.7  # the percentile of fine detail that is in focus, and how many times less is out of it
# A mark is rare if it has this many times the greatest contrast in a quiet neighbourhood, the one at this percentile.
RARE, QUIET = 2.0, 30
NOISE = 0.001  # contrast that no one sees
HARM = 10  # of an outlier's pixel in a window, against the worth of a clean one
LEAST_SHARE, LEAST_PIXELS, CELLS = 0.1, 48, 30  # the least height or width of a window, and its steps


def clean_window(outliers: np.ndarray, shape: Shape, largest: Shape, rng: np.random.Generator) -> tuple[slice, slice]:
    """The window on a photo of `shape`, up to the `largest`, with the most clean texture and the fewest outliers."""
    table = cv2.integral(1 - HARM * resized(outliers, (CELLS, CELLS)) + rng.normal(0, 0.05, (CELLS, CELLS)))
    most = np.minimum(np.ceil(CELLS * np.divide(largest, shape)), CELLS)
    starts, stops = np.triu_indices(CELLS + 1, 1)
    least = np.minimum(most, CELLS * np.maximum(LEAST_SHARE, np.divide(LEAST_PIXELS, shape)))
    fits = ((stops - starts >= low) & (stops - starts <= high) for low, high in zip(least, most, strict=True))
    (tops, bottoms), (lefts, rights) = spans = [(starts[one], stops[one]) for one in fits]
    bands = table[bottoms] - table[tops]
    best = np.unravel_index(np.argmax(bands[:, rights] - bands[:, lefts]), (len(tops), len(lefts)))
    rows, columns = (
        slice(first := size * start[at] // CELLS, min(size * stop[at] // CELLS, first + limit))
        for (start, stop), at, size, limit in zip(spans, best, shape, largest, strict=True)
    )
    return rows, columns


def outlier_map(source: Source) -> np.ndarray:
    """H x W, of side `SIDE` at most: 0 where the texture is sharp and typical, rising to 1."""
    shape = shrunk_to(source.shape, SIDE)
    size = max(1, round(NEIGHBOURHOOD * side_of(shape)))
    colour = _without_grooves(source.at(shape)[..., : source.colours])
    grey = _without_grooves(source.at(shrunk_to(source.shape, FOCUS_SIDE))[..., : source.colours].mean(2))
    light = blurred(source.at(shape)[..., : source.colours].mean(2), size / 2) + 0.02  # shade is no blur
    soft = _softness(grey * resized(light.mean() / light, shape_of(grey)), shape, size)
    return np.maximum(soft, _rarity(colour, soft < 0.5, size))


def _groove_profile(image: np.ndarray, axis: int) -> np.ndarray:
    """What each row (or column) of the image has all along it. It is 0 for a texture with no direction."""
    lines = np.moveaxis(image - np.median(image, (0, 1)), axis, 0)
    low, high = np.percentile(lines, (15, 85), 1).astype(np.float32)
    chance = 0.3 * lines.std()  # a few leaves can lie in a row
    return (low - chance).clip(0) + (high + chance).clip(None, 0)


def _without_grooves(image: np.ndarray) -> np.ndarray:
    """A groove along an axis is no outlier, since it can run round the tile."""
    return image - _groove_profile(image, 0)[:, None] - _groove_profile(image, 1)


def _softness(grey: np.ndarray, shape: Shape, size: int) -> np.ndarray:
    detail = blurred(resized(np.abs(blurred(grey, 0.6) - blurred(grey, 1.2)), shape), POOLING * side_of(shape))
    detail = ndimage.grey_closing(detail, size) + NOISE / 4  # a smooth stone between sharp edges is in focus
    # What is in focus runs right across a surface. One crisp mark would make all the rest count as blurred.
    focused = min(np.percentile(detail, SHARP), max(np.median(detail, axis).max() for axis in (0, 1)))
    return (3 * np.log(focused / detail / SOFT)).clip(0, 1)


def _rarity(colour: np.ndarray, sharp: np.ndarray, size: int) -> np.ndarray:
    """By the contrast in three octaves."""
    rarity = np.zeros(shape_of(colour), np.float32)
    for sigma in (1, 2, 4):
        contrast = blurred(np.linalg.norm(blurred(colour, sigma) - blurred(colour, 2 * sigma), axis=2), sigma)
        usual = np.percentile(ndimage.maximum_filter(contrast, size)[sharp], QUIET) + NOISE
        marks = ndimage.binary_propagation(contrast > RARE * usual, mask=contrast > (1 + RARE) / 2 * usual)
        rarity = np.maximum(rarity, cv2.dilate(marks.astype(np.float32), np.ones((2 * sigma + 3,) * 2)))
    return rarity
