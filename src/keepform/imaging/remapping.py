"""Reading a picture along a smooth map, at any size."""

import itertools
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from keepform.imaging.resampling import Shape, shape_of

TILE = 2048  # a side of what is read at a time, since OpenCV takes fewer than 32,767 rows and columns
BLUR = 0.8  # the deviation of a sharp photo's point spread, in pixels
REACH = 5  # of Lanczos's kernel


def remapped(
    image: np.ndarray, shape: Shape, origins: Callable[[np.ndarray, np.ndarray], Sequence[np.ndarray]]
) -> np.ndarray:
    """H x W x C in [0, 1]. From some rows and columns of the result, `origins` gives the grids of those that they read."""
    result = np.empty((*shape, image.shape[2]), np.float32)
    for top, left in itertools.product(range(0, shape[0], TILE), range(0, shape[1], TILE)):
        tile = result[top : top + TILE, left : left + TILE]
        y, x = origins(top + np.arange(len(tile)), left + np.arange(tile.shape[1]))
        y, x = (
            np.abs(size - 1 - np.abs(size - 1 - np.abs(at))) for at, size in zip((y, x), shape_of(image), strict=True)
        )
        rows, columns = (slice(max(0, int(at.min()) - REACH), int(at.max()) + REACH + 1) for at in (y, x))
        maps = np.float32(x - columns.start), np.float32(y - rows.start)
        read = cv2.remap(
            np.ascontiguousarray(image[rows, columns]), *maps, cv2.INTER_LANCZOS4, None, cv2.BORDER_REFLECT
        )
        tile[:] = _sharpened(read, maps).reshape(tile.shape).clip(0, 1)
    return result


def _sharpened(read: np.ndarray, maps: Sequence[np.ndarray]) -> np.ndarray:
    """Enlarging widens a photo's own blur. A Laplacian takes back the added variance, along each axis."""
    result = np.atleast_3d(read).copy()
    for order in np.eye(2, dtype=int).tolist():
        step = sum(
            np.square(cv2.Sobel(at, -1, *order, ksize=1, scale=0.5, borderType=cv2.BORDER_REPLICATE)) for at in maps
        )
        gain = BLUR**2 / 2 * (1 / np.clip(step, 0.4, 1) - 1)
        result -= gain[..., None] * np.atleast_3d(cv2.Sobel(read, -1, 2 * order[0], 2 * order[1], ksize=1))
    return result
