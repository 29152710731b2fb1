"""Whether a variation has new shapes, which the photo under a shift or two has not."""

import itertools

import cv2
import numpy as np
from PIL import Image

SIDE = 96
STEPS = 5  # windows along each side, overlapping by half


def novelty(photo: Image.Image, picture: Image.Image) -> float:
    """For windows a third of the side: the error of the best match in the photo or its mirror, over the window's own
    deviation. Their median, in which a window counts by that deviation.
    """
    scale = SIDE / np.sqrt(photo.width * photo.height)
    ours, theirs = _softened(picture, scale), _softened(photo, scale)
    rows, columns = np.maximum(np.minimum(ours.shape[:2], theirs.shape[:2]) // 3, 1)
    tops, lefts = (np.linspace(0, room, STEPS).astype(int) for room in np.subtract(ours.shape[:2], (rows, columns)))
    errors, deviations = [], []
    for top, left in itertools.product(tops, lefts):
        window = ours[top : top + rows, left : left + columns]
        least = min(cv2.matchTemplate(each, window, cv2.TM_SQDIFF).min() for each in (theirs, cv2.flip(theirs, 1)))
        errors.append(np.sqrt(max(least, 0) / window.size))
        deviations.append(np.sqrt(window.var((0, 1)).mean() + 1e-4))
    return float(np.quantile(np.divide(errors, deviations), 0.5, weights=deviations, method="inverted_cdf"))


def _softened(image: Image.Image, scale: float) -> np.ndarray:
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    small = np.asarray(image.convert("RGB").resize(size, Image.Resampling.BICUBIC), np.float32) / 127.5 - 1
    return cv2.GaussianBlur(small, (0, 0), 1)
