"""Evening out the light on a texture, whose every bright corner would repeat with the tile."""

import numpy as np

from keepform.imaging.resampling import blurred, mean_over, resized, shape_of
from keepform.synthesis.source import shrunk_to, side_of

SIDE = 96
BROAD = 1 / 14  # of the photo's side: the blur that tells light from the material's own marks
MOST_GAIN = 2.5


def evenly_lit(pixels: np.ndarray, colours: int, period: float = 0) -> np.ndarray:
    """Gives every part of the photo one mean and one contrast: shade scales both, and gloss adds to the mean alone.

    `pixels` are multiplied by their alpha, if any. `period` is a pattern's, in units of the photo's side.
    """
    colour, alpha = pixels[..., :colours], pixels[..., colours:] if pixels.shape[2] > colours else np.float32(1)
    shape, small = shape_of(pixels), shrunk_to(shape_of(pixels), SIDE)
    cover = resized(np.broadcast_to(alpha, (*shape, 1)), small) + 1e-4
    sigma = max(BROAD, 0.6 * period) * side_of(small)

    def average(image: np.ndarray) -> np.ndarray:
        return (image * cover).sum((0, 1)) / cover.sum()

    def broad(image: np.ndarray) -> np.ndarray:
        trend = _quadratic(image, cover)  # a blur alone falls short of a slope at the photo's edges
        rest = (image - trend).mean(2, keepdims=True)
        wide, narrow = (mean_over(rest, cover[..., 0], each) for each in (sigma, sigma / 2))
        change = trend + wide - average(trend + wide)
        # A Wiener filter. Leaves or pebbles vary broadly by chance, about as much as they do an octave finer.
        chance = average(np.square(narrow - wide)).mean() / (average(np.square(change)).mean() + 1e-12)
        return average(image) + change * max(0, 1 - chance)

    mean = broad(resized(colour, small) / cover)
    detail = colour - alpha * resized(mean, shape)
    spread = blurred(resized(np.abs(detail), small), sigma / 2) / blurred(cover, sigma / 2)
    contrast = broad(np.log(spread + 0.004))
    gain = np.exp(average(contrast) - contrast).clip(1 / MOST_GAIN, MOST_GAIN)
    even = alpha * average(mean) + detail * resized(gain, shape)
    return np.dstack([even.clip(0, alpha), pixels[..., colours:]]).astype(np.float32)


def _quadratic(image: np.ndarray, weight: np.ndarray) -> np.ndarray:
    y, x = (np.indices(shape_of(image)) / max(image.shape[:2])).reshape(2, -1)
    terms, root = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y]), np.sqrt(weight).reshape(-1, 1)
    fit = np.linalg.lstsq(terms * root, image.reshape(len(x), -1) * root)[0]
    return (terms @ fit).reshape(image.shape).astype(np.float32)
