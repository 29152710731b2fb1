"""Masks as people have them. White selects; in a cut-out, what is opaque does."""

import os

import cv2
import numpy as np

from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource, read_picture

NOISE_FLOOR = 24 / 255  # a JPEG of black can hold values up to about here


def read_mask(source: PictureSource, size: tuple[int, int]) -> np.ndarray:
    """Booleans at `size` (width, height), from a mask of that shape at any resolution."""
    picture = read_picture(source, min_side=1)
    label = os.fspath(source) if isinstance(source, str | os.PathLike) else picture.name
    (width, height), scale = picture.size, max(picture.size) / max(size)
    slack = max(1.0, scale, 0.005 * max(picture.size))  # what rounding a resized copy's sides can do
    if max(abs(width - scale * size[0]), abs(height - scale * size[1])) > slack:
        raise InputError(
            f"The mask {label} is {width}x{height}, another shape than the {size[0]}x{size[1]} picture. "
            "Give a mask of the whole picture, at any resolution."
        )
    strength = _strength(picture)
    if picture.size != size:
        strength = cv2.resize(strength, size, interpolation=cv2.INTER_AREA if scale > 1 else cv2.INTER_LINEAR)
    if not (mask := strength > 0.5).any():
        raise InputError(f"The mask {label} is empty. Paint what it should select in white.")
    return mask


def mask_picture(mask: np.ndarray, name: str = "mask") -> Picture:
    return Picture(mask[..., None] * np.uint8(255), None, name)


def _strength(picture: Picture) -> np.ndarray:
    """How firmly each pixel is selected, from 0 to 1."""
    values = picture.pixels.astype(np.float32) / picture.peak
    if picture.has_alpha and (values[..., -1] < values[..., -1].max() / 2).mean() > 0.001:
        alpha = values[..., -1] / values[..., -1].max()
        shown = values[..., :-1][alpha > 0.5]
        black, white = (shown.max(1) < 0.05).mean(), (shown.min(1) > 0.95).mean()
        # Black and white paint on a nearly opaque layer is still a painted mask, not a cut-out.
        painted = min(black, white) > 0.01 and black + white > 0.98 and len(shown) > 0.85 * alpha.size
        return alpha * values[..., :-1].max(2) if painted else alpha
    if picture.has_alpha and not values[..., -1].any():
        return values[..., -1]
    strength = values[..., : picture.colours].max(2)
    low, high = float(strength.min()), float(strength.max())
    if low == high:
        return np.full_like(strength, high > 0.5 or (high * picture.peak < 1.5 and high > 0))
    if high < NOISE_FLOOR:  # labels such as 0 and 1 have few values; noise on black has many
        return ((strength > 0) & (len(np.unique(strength)) <= 8)).astype(np.float32)
    if low > 1 - NOISE_FLOOR:
        return np.ones_like(strength)
    return (strength - low) / (high - low)
