"""Where an object goes."""

import math
from dataclasses import dataclass

import numpy as np

from keepform.errors import InputError


@dataclass(frozen=True)
class Placement:
    """Flip, scale and turn (degrees, clockwise) about the centre of the object's bounding box, then shift."""

    by: tuple[float, float] = (0.0, 0.0)
    scale: float = 1.0
    rotate: float = 0.0
    flip: bool = False

    def __post_init__(self) -> None:
        if len(self.by) != 2 or not all(map(math.isfinite, (*self.by, self.rotate))):
            raise InputError("--by takes two finite numbers, and --rotate one.")
        if not 0.05 <= self.scale <= 8:
            raise InputError(f"--scale {self.scale} is out of range. Use 0.05 to 8.")

    def matrix(self, subject: np.ndarray) -> np.ndarray:
        """The 2 x 3 map from source (x, y) to target (x, y), with pixel centres at whole numbers."""
        columns, rows = np.flatnonzero(subject.any(0)), np.flatnonzero(subject.any(1))
        centre = np.array([columns[0] + columns[-1], rows[0] + rows[-1]]) / 2
        cos, sin = math.cos(math.radians(self.rotate)), math.sin(math.radians(self.rotate))
        linear = self.scale * np.array([[cos, -sin], [sin, cos]]) * [-1 if self.flip else 1, 1]
        return np.column_stack([linear, centre + self.by - linear @ centre])
