"""Splitting a patch of a product into its plain ground, the ink on it, and whatever else crosses it."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from keepform.imaging.resampling import (
    blurred,
    dilated,
    distance_to,
    push_pull,
    resized,
    resized_mask,
    scaled,
    shape_of,
)

INKED = 0.25  # of the ink's contrast with the ground: less is ground
FAINTEST = 0.05


@dataclass(frozen=True)
class Layers:
    ink: np.ndarray
    foreign: np.ndarray  # rules, hands, fingers, the product's outline: what reaches in from outside


def ground_of(pixels: np.ndarray, bare: np.ndarray, zone: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray]:
    """The smooth colour that most of `bare` has, and what stands out from it as the ink in `zone` does.

    It starts flat, and is refitted to the pixels that agree with it or that no edge parts from those. So it follows
    shading and glare, and stops at outlines.
    """
    ground = np.broadcast_to(np.median(pixels[bare if bare.any() else ~bare], axis=0), pixels.shape)
    small, slope = scaled(shape_of(pixels), min(1, 12 / size)), slope_of(blurred(pixels, 0.8))
    calm = slope < 0.3 * np.quantile(slope[dilated(zone, 2)], 0.9)
    calm = ~dilated(~calm, 1.5)
    for _ in range(3):
        distance = length_of(pixels - ground)
        limit = max(FAINTEST, INKED * np.quantile(distance[zone], 0.95))
        plain = ~dilated(distance > limit, 1.5) & (distance < 0.7 * limit)
        plain |= touching(calm, plain) & ~dilated(zone & (distance > limit), 1.5)
        if not plain.any():
            break
        share = blurred(resized(plain, small), 1.5)[..., None]
        means = blurred(resized(pixels * plain[..., None], small), 1.5) / np.maximum(share, 1e-6)
        ground = resized(push_pull(means, np.minimum(1, 10 * share[..., 0])), shape_of(pixels))
    return ground, length_of(pixels - ground) > limit


def split(
    pixels: np.ndarray,
    ground: np.ndarray,
    marked: np.ndarray,
    zone: np.ndarray,
    palette: np.ndarray | None,
    size: float,
    stroke: float | None,
) -> Layers:
    """Ink is what is `marked` in `zone`, less what continues from outside it in its own colour or shape.

    `palette` holds the colours that the ink should have. `stroke` is half a stroke's width, if it is lettering.
    """
    reaching = touching(marked, ~dilated(zone, 0.5 * size)) | (marked & ~mostly_within(marked, zone, 0.6))
    foreign = reaching & ~zone
    if (reaching & zone).any():
        strength = length_of(pixels - ground)
        cores = strength > 0.8 * cv2.dilate(strength, np.ones((5, 5), np.uint8))  # not blended with the ground
        own = pixels[marked & ~reaching & cores] if palette is None else palette
        outside = pixels[touching(foreign, dilated(reaching & zone, 1.5)) & dilated(zone, 8) & cores]
        like = np.zeros_like(zone)
        if len(own) and len(outside):
            asked = reaching & zone & cores
            like[asked] = _distance(pixels[asked], outside) + FAINTEST < 0.6 * _distance(pixels[asked], own)
            like = reaching & (distance_to(like) < distance_to(asked & ~like)) if like.any() else like
        if stroke is not None:
            like |= _unlike_letters(reaching, ~zone, size, stroke)
        foreign = touching(foreign | like, foreign)
        foreign |= reaching & ~foreign & ~mostly_within(reaching & ~foreign, zone, 0.5)
    if palette is not None and stroke is not None and (blobs := _thick(marked & ~foreign, size, stroke)).any():
        blobs[blobs] = _distance(pixels[blobs], palette) > 4 * FAINTEST  # a berry or a sticker, wholly on the line
        foreign |= marked & dilated(_thick(blobs, size, stroke), 1)
    ink = marked & ~foreign
    return Layers(touching(ink, zone), foreign)


def mostly_within(mask: np.ndarray, zone: np.ndarray, share: float) -> np.ndarray:
    """The connected parts of the mask that have that share of their area in the zone."""
    _, labels = cv2.connectedComponents(mask.astype(np.uint8))
    return mask & (np.bincount(labels.ravel(), zone.ravel()) >= share * np.bincount(labels.ravel()))[labels.astype(int)]


def touching(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    return mostly_within(mask, seeds, 1e-9)


def length_of(colours: np.ndarray) -> np.ndarray:
    """The norm over three channels, several times as fast as NumPy's own."""
    return np.sqrt((colours * colours) @ np.ones(3, np.float32))


def slope_of(pixels: np.ndarray) -> np.ndarray:
    """The magnitude of the colours' gradient."""
    down, across = (cv2.Sobel(pixels, cv2.CV_32F, *order, scale=1 / 8) for order in ((0, 1), (1, 0)))
    return np.sqrt((down**2 + across**2) @ np.ones(3, np.float32))


def closed(mask: np.ndarray, radius: float) -> np.ndarray:
    pad = int(radius) + 2
    return (distance_to(~dilated(np.pad(mask, pad), radius)) > radius)[pad:-pad, pad:-pad] | mask


def _thick(mask: np.ndarray, height: float, stroke: float) -> np.ndarray:
    radius = max(1.6 * stroke + 1.5, 0.3 * height)
    return mask & dilated(distance_to(~mask) > radius, radius + 1)


def _unlike_letters(mask: np.ndarray, outside: np.ndarray, height: float, stroke: float) -> np.ndarray:
    """What comes from outside too thick for a letter, or straight for too long: openings by a disc and by lines."""
    thick = mostly_within(_thick(mask, height, stroke), outside, 0.3)
    scale = min(1, 24 / height)
    shape, reach = scaled(shape_of(mask), scale), round(height * scale) + 2
    small, beyond = (resized(mask, shape) > 0.3).astype(np.uint8), resized_mask(outside, shape)
    lines = np.zeros(shape, bool)
    for angle in np.arange(32) * np.pi / 32:
        x, y = round(reach * np.cos(angle)), round(reach * np.sin(angle))
        line = cv2.line(np.zeros((2 * reach + 1,) * 2, np.uint8), (reach, reach), (reach + x, reach + y), 1)
        if (opened := cv2.morphologyEx(small, cv2.MORPH_OPEN, np.maximum(line, line[::-1, ::-1]), borderValue=0)).any():
            lines |= mostly_within(opened > 0, beyond, 0.4)
    return mask & (thick | (resized(lines, shape_of(mask)) > 0.1))


def _distance(colours: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """To the third nearest of a sample of the palette, so that a stray colour in it does not count."""
    distances = cdist(colours, palette[:: len(palette) // 100 + 1])
    rank = min(2, distances.shape[1] - 1)
    return np.partition(distances, rank, axis=1)[:, rank]
