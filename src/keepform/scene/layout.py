"""The per-pixel (x, y, mask) field that tells the network what belongs where."""

import numpy as np


def layout_of(subject: np.ndarray) -> np.ndarray:
    """The photo's own layout, 3 x H x W, with x and y from -1 to 1."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in subject.shape), indexing="ij")
    return np.stack([x, y, subject]).astype(np.float32)
