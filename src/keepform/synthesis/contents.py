"""What synthesis is told about the things and surfaces in its source."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from keepform.imaging.resampling import resized_mask, shape_of


def cut_by_frame(mask: np.ndarray) -> np.ndarray:
    """2 x 2: whether the mask reaches the top and the bottom, then the left and the right."""
    return np.array([mask[[0, -1]].any(1), mask[:, [0, -1]].any(0)])


def touching(mask: np.ndarray, sides: ArrayLike = True) -> np.ndarray:
    """The parts of the mask that reach one of the `sides` of the frame, which are as `cut_by_frame` gives them."""
    rim, sides = np.zeros_like(mask), np.broadcast_to(sides, (2, 2))
    rim[[0, -1]] |= sides[0, :, None]
    rim[:, [0, -1]] |= sides[1]
    return ndimage.binary_propagation(mask & rim, mask=mask)


@dataclass(frozen=True, eq=False)
class Contents:
    """Arrays over the source, of any size."""

    surfaces: np.ndarray  # like features, like surface
    things: np.ndarray
    # Masks of things that touch, with a margin, the most important first. Each shows whole, and at most once.
    groups: tuple[np.ndarray, ...] = ()

    def cut_edges(self, index: int) -> np.ndarray:
        """Whether the frame cuts a thing of that group, on each side."""
        return cut_by_frame(self.groups[index] & resized_mask(self.things, shape_of(self.groups[index])))
