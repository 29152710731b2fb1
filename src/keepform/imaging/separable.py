"""Resampling whose scale changes from row to row, and from column to column."""

import numpy as np
from scipy import sparse

LOBES = 3


def resampled(image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """H x W x C by Lanczos' filter, between these borders of the new rows and columns, in the image's pixels.

    A pixel that keeps its size and moves by whole pixels is copied.
    """
    for borders in (rows, columns):
        flat = _weights(borders, len(image)) @ image.reshape(len(image), -1)
        image = flat.reshape(-1, *image.shape[1:]).swapaxes(0, 1)
    return np.ascontiguousarray(image)


def _weights(borders: np.ndarray, size: int) -> sparse.csr_array:
    centres, widths = (borders[:-1] + borders[1:])[:, None] / 2 - 0.5, np.maximum(np.diff(borders), 1)[:, None]
    reach = int(np.ceil(LOBES * widths.max()))
    taps = np.rint(centres).astype(int) + np.arange(-reach, reach + 1)
    distance = ((taps - centres) / widths).clip(-LOBES, LOBES)
    weights = np.round(np.sinc(distance) * np.sinc(distance / LOBES), 7)
    weights /= weights.sum(1, keepdims=True)
    lines, which = np.nonzero(weights)
    entries = weights[lines, which].astype(np.float32), (lines, taps[lines, which].clip(0, size - 1))
    return sparse.csr_array(entries, shape=(len(taps), size))
