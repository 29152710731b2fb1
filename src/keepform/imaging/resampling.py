"""Resizing and blurring of H x W (x C) arrays that keep their channel axis, which OpenCV drops at C = 1."""

from typing import Literal

import cv2
import numpy as np
from PIL import Image

from keepform.files.picture import Floats

Shape = tuple[int, int]
"""Height and width."""

Wrap = tuple[bool, bool]
"""Whether the canvas repeats vertically, and horizontally."""

NO_WRAP: Wrap = (False, False)

COVERAGE = {"any": 0.001, "most": 0.5, "all": 0.999}  # short of 0 and 1 by what rounding can leave


def shape_of(image: Floats) -> Shape:
    return image.shape[0], image.shape[1]


def scaled(shape: Shape, scale: float) -> Shape:
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def resized(image: np.ndarray, shape: Shape, enlarge: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Floats, averaged when shrinking and interpolated when enlarging."""
    image = np.asarray(image, np.float32)
    if shape == shape_of(image):
        return image
    if image.ndim == 3 and image.shape[2] > 4:
        return np.dstack([resized(image[..., :4], shape, enlarge), resized(image[..., 4:], shape, enlarge)])
    method = cv2.INTER_AREA if shape[0] * shape[1] < image.shape[0] * image.shape[1] else enlarge
    return cv2.resize(image, shape[::-1], interpolation=method).reshape(*shape, *image.shape[2:])


def lanczos(image: np.ndarray, shape: Shape) -> np.ndarray:
    """H x W x C in [0, 1], shrunk more sharply than by averaging. OpenCV's Lanczos would alias."""
    planes = (
        Image.fromarray(plane).resize(shape[::-1], Image.Resampling.LANCZOS) for plane in np.moveaxis(image, 2, 0)
    )
    return np.dstack([np.asarray(plane) for plane in planes]).clip(0, 1)


def resized_mask(mask: np.ndarray, shape: Shape, rule: Literal["any", "most", "all"] = "most") -> np.ndarray:
    """The mask at another size: true where it covers any, most or all of a pixel."""
    return resized(mask, shape) > COVERAGE[rule]


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    image = np.asarray(image, np.float32)
    if sigma > 12:  # a wide blur has no detail that a smaller copy would lose
        return resized(blurred(resized(image, scaled(shape_of(image), 4 / sigma)), 4), shape_of(image))
    return cv2.GaussianBlur(image, (0, 0), sigma, borderType=cv2.BORDER_REFLECT).reshape(image.shape)


def mean_over(image: np.ndarray, where: np.ndarray, sigma: float) -> np.ndarray:
    """A blur of H x W x C that sees only some pixels (normalised convolution)."""
    return blurred(image * where[..., None], sigma) / np.maximum(blurred(where, sigma), 1e-6)[..., None]


def sampled(image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """H x W x C interpolated on a grid of fractional rows and columns."""
    x, y = np.meshgrid(columns.astype(np.float32), rows.astype(np.float32))
    planes = [image[..., at : at + 4] for at in range(0, image.shape[2], 4)]
    return np.dstack([cv2.remap(plane, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) for plane in planes])


def dilated(mask: np.ndarray, radius: float) -> np.ndarray:
    """Every pixel within `radius` of the mask."""
    return distance_to(mask) <= radius


def hull_of(mask: np.ndarray) -> np.ndarray:
    corners = cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8)))
    return cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), corners, 1).view(bool)


def distance_to(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(np.uint8(1) - mask, cv2.DIST_L2, cv2.DIST_MASK_5)


def wrap_padded(image: np.ndarray, margin: int, wrap: Wrap) -> np.ndarray:
    """Continues the image by `margin` on the sides that repeat."""
    widths = [(margin * wraps, margin * wraps) for wraps in wrap] + [(0, 0)] * (image.ndim - 2)
    return np.pad(image, widths, "wrap") if any(wrap) else image


def wrap_cropped(image: np.ndarray, margin: int, wrap: Wrap) -> np.ndarray:
    return image[tuple(slice(margin, -margin) if wraps else slice(None) for wraps in wrap)]


def push_pull(image: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Continues the `known` pixels smoothly over the others, by the pull-push pyramid of Gortler et al. (1996)."""
    weight = np.asarray(known, np.float32)[..., None]
    return _pulled_and_pushed(image * weight, weight)


def _pulled_and_pushed(weighted: np.ndarray, weight: np.ndarray) -> np.ndarray:
    mean = weighted / np.maximum(weight, 1e-6)
    if max(shape_of(weight)) == 1:
        return mean
    half = (weight.shape[0] + 1) // 2, (weight.shape[1] + 1) // 2
    # One known pixel in four settles a coarser one, so that a thin outline holds at every level.
    coarse = resized(weight, half)
    boost = np.minimum(4, 1 / np.maximum(coarse, 1e-6))
    image = resized(_pulled_and_pushed(boost * resized(weighted, half), boost * coarse), shape_of(weight))
    for _ in range(2):
        image = blurred(image + weight * (mean - image), 0.9)
    return image + weight * (mean - image)
