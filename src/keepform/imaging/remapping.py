"""Reading a picture along a smooth map, at any size."""

import itertools
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from keepform.imaging.resampling import Shape, shape_of

TILE = 2048  # a side of what is read at a time, since OpenCV takes fewer than 32,767 rows and columns
BLUR = 0.5  # the deviation of a sharp photo's point spread, in pixels
HALO = 0.012  # how far sharpening may overshoot a pixel's neighbours
REACH = 5  # of Lanczos's kernel


def remapped(
    image: np.ndarray, shape: Shape, origins: Callable[[np.ndarray, np.ndarray], Sequence[np.ndarray]]
) -> np.ndarray:
    """H x W x C in [0, 1]. From rows and columns of the result, `origins` gives the grids of those that they read."""
    result = np.empty((*shape, image.shape[2]), np.float32)
    for down, across in itertools.product(*(np.array_split(np.arange(size), 1 + size // TILE) for size in shape)):
        y, x = (at.clip(0, size - 1) for at, size in zip(origins(down, across), shape_of(image), strict=True))
        rows, columns = (slice(max(0, int(at.min()) - REACH), int(at.max()) + REACH + 1) for at in (y, x))
        maps = (x - columns.start).astype(np.float32), (y - rows.start).astype(np.float32)
        read = cv2.remap(
            np.ascontiguousarray(image[rows, columns]), *maps, cv2.INTER_LANCZOS4, None, cv2.BORDER_REFLECT
        )
        result[down[0] : down[-1] + 1, across[0] : across[-1] + 1] = _sharpened(read, maps).clip(0, 1)
    return result


def _sharpened(read: np.ndarray, maps: Sequence[np.ndarray]) -> np.ndarray:
    """Enlarging widens a photo's own blur. A Laplacian takes back the added variance, along each axis."""
    result = np.atleast_3d(read).copy()
    for axis in np.flatnonzero(np.greater(shape_of(read), 1)).tolist():
        steps = sum(np.square(np.gradient(at, axis=axis)) for at in maps)
        gain = BLUR**2 / 2 * (1 / np.clip(steps, 0.5, 1) - 1)
        result -= gain[..., None] * np.atleast_3d(cv2.Sobel(read, -1, 2 * axis, 2 - 2 * axis, ksize=1))
    least, most = (np.atleast_3d(extreme(read, np.ones((3, 3)))) for extreme in (cv2.erode, cv2.dilate))
    return result.clip(least - HALO, most + HALO)
