"""Whether a variation is only the photo again, which would top every other score."""

import numpy as np
from scipy.fft import irfft2, rfft2

TOLERANCE = 0.02  # of the full range: 5 levels of 255, which lets JPEG's noise through
MATCHING = 0.9


def is_copy(photo: np.ndarray, picture: np.ndarray) -> bool:
    """Whether over 90% of the overlap matches at the best shift, mirrored or not. Takes grey H x W in [0, 1]."""
    return any(_matching_share(each, picture) > MATCHING for each in (photo, photo[:, ::-1]))


def _matching_share(photo: np.ndarray, picture: np.ndarray) -> float:
    # Phase correlation: a shift is a single peak once every frequency is given the same weight.
    cross = rfft2(photo) * rfft2(picture).conj()
    peak = np.unravel_index(irfft2(cross / (np.abs(cross) + 1e-9), photo.shape).argmax(), photo.shape)
    in_photo, in_picture = [], []
    for position, length in zip(peak, photo.shape, strict=True):
        shift = int(position) - (length if position >= length / 2 else 0)
        in_photo.append(slice(max(shift, 0), length + min(shift, 0)))
        in_picture.append(slice(max(-shift, 0), length + min(-shift, 0)))
    return float((np.abs(photo[tuple(in_photo)] - picture[tuple(in_picture)]) < TOLERANCE).mean())
