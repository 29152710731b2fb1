"""Where an object goes."""

import math
from dataclasses import dataclass, replace

import numpy as np

from keepform.errors import InputError

ANCHORS = ("base", "centre")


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

    def anchored(self, anchor: str, subject: np.ndarray) -> "Placement":
        """For the anchor "base", adds the shift that leaves a scaled object standing where it stood."""
        if anchor not in ANCHORS:
            raise InputError(f"--anchor {anchor} is unknown. Use {' or '.join(ANCHORS)}.")
        if anchor == "centre":
            return self
        height = int(np.ptp(np.flatnonzero(subject.any(1)))) + 1
        return replace(self, by=(self.by[0], self.by[1] + (1 - self.scale) * height / 2))

    def matrix(self, subject: np.ndarray) -> np.ndarray:
        """The 2 x 3 map from source (x, y) to target (x, y), with pixel centres at whole numbers."""
        columns, rows = np.flatnonzero(subject.any(0)), np.flatnonzero(subject.any(1))
        centre = np.array([columns[0] + columns[-1], rows[0] + rows[-1]]) / 2
        cos, sin = math.cos(math.radians(self.rotate)), math.sin(math.radians(self.rotate))
        linear = self.scale * np.array([[cos, -sin], [sin, cos]]) * [-1 if self.flip else 1, 1]
        return np.column_stack([linear, centre + self.by - linear @ centre])
