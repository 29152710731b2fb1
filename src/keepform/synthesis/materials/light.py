"""Evening out the light and colour of a texture, whose every bright or tinted corner would repeat with the tile."""

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from keepform.imaging.guided import guided
from keepform.imaging.resampling import blurred, mean_over, resized, shape_of
from keepform.synthesis.source import shrunk_to, side_of

SIDE, ELEMENT_SIDE = 96, 160
BROAD = 1 / 14  # of the photo's side: the blur that tells light from the material's own marks
SPILL = 0.02  # the share of the broadest octave's energy that a smooth change also has in each finer one
EDGES = 3.0  # patches of colour with sharp edges have up to this many times the energy an octave coarser
MOST_GAIN = 2.5
COMMON, USUAL = 0.15, 85  # the share of the photo that a colour is drawn towards, and the percentile of pulls to ignore


def evenly_lit(pixels: np.ndarray, colours: int) -> np.ndarray:
    """Gives every part of the photo one mean and one contrast: shade scales both, and gloss adds to the mean alone.

    `pixels` are multiplied by their alpha, if any.
    """
    colour, alpha = pixels[..., :colours], pixels[..., colours:] if pixels.shape[2] > colours else np.float32(1)
    shape, small = shape_of(pixels), shrunk_to(shape_of(pixels), SIDE)
    cover = resized(np.broadcast_to(alpha, (*shape, 1)), small) + 1e-4
    sigma = BROAD * side_of(small)

    def average(image: np.ndarray) -> np.ndarray:
        return (image * cover).sum((0, 1)) / cover.sum()

    def broad(image: np.ndarray, octaves: int = 1, growth: float = 1) -> np.ndarray:
        """The changes in the broadest octaves, by a Wiener filter.

        Leaves or pebbles vary broadly by chance, `growth` times as much as an octave finer, and that much is left.
        """
        trend = _quadratic(image, cover)  # a blur alone falls short of a slope at the photo's edges
        blurs = [trend + mean_over(image - trend, cover[..., 0], sigma / 2**each) for each in range(octaves + 1)]
        bands = np.diff([np.broadcast_to(average(image), image.shape), *blurs], axis=0)
        energies = np.array([average(np.square(band)).mean() for band in bands]) + 1e-12
        growths = growth ** np.arange(octaves, -1, -1)
        by_chance = growths[:-1] * np.minimum.accumulate((energies / growths)[:0:-1])[::-1]  # by the calmest finer one
        excess = np.maximum(energies[:-1] - by_chance, SPILL * (energies[0] - by_chance[0]))
        return np.tensordot((excess / energies[:-1]).clip(0, 1), bands[:-1], 1)

    mean = resized(colour, small) / cover
    grey = mean.mean(2, keepdims=True)
    # The eye finds a tint in every copy sooner than a shade.
    mean = average(mean) + broad(grey) + broad(mean - grey, 3, EDGES)
    detail = colour - alpha * resized(mean, shape)
    spread = blurred(resized(np.abs(detail), small), sigma / 2) / blurred(cover, sigma / 2)
    contrast = np.log(spread + 0.004)
    tint = _quadratic(contrast - contrast.mean(2, keepdims=True), cover)  # any finer change would colour highlights
    gain = np.exp(average(tint) - tint - broad(contrast.mean(2, keepdims=True))).clip(1 / MOST_GAIN, MOST_GAIN)
    even = alpha * average(mean) + detail * resized(gain, shape)
    return np.dstack([even.clip(0, alpha), pixels[..., colours:]]).astype(np.float32)


def tamed(pixels: np.ndarray, colours: int) -> np.ndarray:
    """Draws the rarest colours towards their commoner neighbours, since one striking element gives a repeat away."""
    tone = np.sqrt(pixels[..., :colours])
    small = resized(tone, shrunk_to(shape_of(pixels), ELEMENT_SIDE))
    elements = np.atleast_3d(cv2.medianBlur(np.rint(255 * small).astype(np.uint8), 13)) / np.float32(255)  # less joints
    flat = elements.reshape(-1, colours)
    samples = flat[:: 1 + len(flat) // 300]
    nearest = cdist(flat, samples).argpartition(count := int(COMMON * len(samples)), 1)[:, : count + 1]
    shifts = samples[nearest].mean(1).reshape(elements.shape) - elements  # a step of mean shift
    sizes = np.linalg.norm(shifts, axis=2, keepdims=True) + 1e-6
    gain = np.log1p(shifts * (1 - np.percentile(sizes, USUAL) / sizes).clip(0) / (elements + 0.02))
    gain -= gain.mean(2, keepdims=True).clip(0)  # a dark place is more often a gap than an element
    colour = pixels[..., :colours] * np.exp(2 * guided(gain, small, 2, tone))
    return np.dstack([colour.clip(0, pixels[..., colours:] if pixels.shape[2] > colours else 1), pixels[..., colours:]])


def _quadratic(image: np.ndarray, weight: np.ndarray) -> np.ndarray:
    y, x = (np.indices(shape_of(image)) / max(image.shape[:2])).reshape(2, -1)
    terms, root = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y]), np.sqrt(weight).reshape(-1, 1)
    fit = np.linalg.lstsq(terms * root, image.reshape(len(x), -1) * root)[0]
    return (terms @ fit).reshape(image.shape).astype(np.float32)
