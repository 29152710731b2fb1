"""What is done with a nearest-neighbour field: enlarging it, finding its seams, and voting (Wexler et al., 2007)."""

import cv2
import numpy as np

from keepform.imaging.compiled import kernel
from keepform.imaging.resampling import Shape, shape_of
from keepform.imaging.threads import in_bands

PATCH = 7


def grid_of(shape: Shape) -> np.ndarray:
    """H x W x 2: each place's own row and column."""
    return np.dstack(tuple(np.indices(shape, np.int32)))


def upsampled(field: np.ndarray, shape: Shape, ratio: float | np.ndarray, limits: Shape) -> np.ndarray:
    """Scales shifts rather than positions, so that coherent regions stay coherent. `limits` is the source's field."""
    rows, columns = (
        np.rint((np.arange(new) + PATCH / 2) / scale - PATCH / 2).clip(0, old - 1).astype(np.int32)
        for new, old, scale in zip(shape, field.shape, np.broadcast_to(ratio, 2), strict=False)
    )
    shifts = np.rint((field - grid_of(shape_of(field))) * ratio).astype(np.int32)[rows][:, columns]
    return np.ascontiguousarray((shifts + grid_of(shape)).clip(0, np.array(limits, np.int32) - 1))


def pixel_shifts(field: np.ndarray) -> np.ndarray:
    """For each pixel, the shift of the patch that is centred nearest to it."""
    return np.pad(field - grid_of(shape_of(field)), [(PATCH // 2,) * 2] * 2 + [(0, 0)], "edge")


def near_seams(shifts: np.ndarray, reach: int) -> np.ndarray:
    """Where another shift lies within `reach`."""
    code, seams = shifts[..., 0] * 65536 + shifts[..., 1], np.zeros(shape_of(shifts), np.uint8)
    seams[1:] = code[1:] != code[:-1]
    seams[:, 1:] |= code[:, 1:] != code[:, :-1]
    return cv2.dilate(seams, np.ones((2 * reach + 1,) * 2, np.uint8)).view(bool)


def voted(field: np.ndarray, source: np.ndarray, sigma: float) -> np.ndarray:
    """Each pixel is the mean of the patches that cover it, under a Gaussian window."""
    shifts, reach = pixel_shifts(field), min(PATCH // 2, round(2 * sigma))
    picture = np.empty((*shape_of(shifts), source.shape[2]), np.float32)
    window = np.exp(-np.square(np.arange(-reach, reach + 1) / sigma) / 2).astype(np.float32)
    in_bands(_vote, shape_of(picture), picture, source, shifts, near_seams(shifts, reach), window)
    return picture


@kernel
def _vote(
    top: int,
    bottom: int,
    picture: np.ndarray,
    source: np.ndarray,
    shifts: np.ndarray,
    mixed: np.ndarray,
    window: np.ndarray,
) -> None:
    height, width, channels = picture.shape
    for y in range(top, bottom):
        for x in range(width):
            reach, total = len(window) // 2 * mixed[y, x], np.float32(0)  # away from seams, all votes agree
            for channel in range(channels):
                picture[y, x, channel] = 0
            for i in range(max(y - reach, 0), min(y + reach + 1, height)):
                for j in range(max(x - reach, 0), min(x + reach + 1, width)):
                    row, column = y + shifts[i, j, 0], x + shifts[i, j, 1]
                    if 0 <= row < source.shape[0] and 0 <= column < source.shape[1]:
                        weight = window[i - y + reach] * window[j - x + reach]
                        total += weight
                        for channel in range(channels):
                            picture[y, x, channel] += weight * source[row, column, channel]
            for channel in range(channels):
                picture[y, x, channel] /= total
