"""Cubic maps from the photo to the picture. Points are ... x (x, y), in pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from keepform.imaging.resampling import blurred, resized, scaled, shape_of
from keepform.imaging.windows import Window, clipped

POWERS = np.array([(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2), (3, 0), (2, 1), (1, 2), (0, 3)])
DEGREES = POWERS.sum(1)


@dataclass(frozen=True)
class Warp:
    """A polynomial of coordinates that run from -1 to 1 within `radius` of `centre`."""

    centre: np.ndarray
    radius: float
    coefficients: np.ndarray  # 10 x 2

    @classmethod
    def affine(cls, matrix: np.ndarray, centre: np.ndarray, radius: float) -> "Warp":
        coefficients = np.zeros((len(POWERS), 2))
        coefficients[0], coefficients[1:3] = matrix @ (*centre, 1), radius * matrix[:, :2].T
        return cls(centre, radius, coefficients)

    def basis(self, points: np.ndarray) -> np.ndarray:
        x, y = np.moveaxis((points - self.centre) / self.radius, -1, 0)
        xx, yy = x * x, y * y
        return np.stack([np.ones_like(x), x, y, xx, x * y, yy, xx * x, xx * y, x * yy, yy * y], -1)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self.basis(points) @ self.coefficients

    def plus(self, change: np.ndarray) -> "Warp":
        return Warp(self.centre, self.radius, self.coefficients + change)

    def shifted(self, shift: np.ndarray) -> "Warp":
        return self.plus(np.outer(DEGREES == 0, shift))

    def about(self, centre: np.ndarray, radius: float) -> "Warp":
        """The same map, expanded about another point."""
        blank = Warp(centre, radius, self.coefficients)
        points = centre + radius * (grid_of((slice(0, 5), slice(0, 5))).reshape(-1, 2) / 2 - 1)
        return Warp(centre, radius, np.linalg.lstsq(blank.basis(points), self(points))[0])

    def jacobian(self, points: np.ndarray) -> np.ndarray:
        return np.stack([self(points + step) - self(points - step) for step in np.eye(2) / 2], -1)

    @property
    def scale(self) -> float:
        """The picture's pixels to one of the photo's, at the centre."""
        return float(np.sqrt(abs(np.linalg.det(self.coefficients[1:3]))) / self.radius)

    def inverse(self, points: np.ndarray) -> np.ndarray:
        """By the chord method. Where that finds no solution, as beyond a fold, the answer is far outside any photo."""
        back = np.linalg.pinv(self.coefficients[1:3] / self.radius)
        found = self.centre + (points - self.coefficients[0]) @ back
        for _ in range(12):
            error = points - self(found)
            found = np.clip(found + error @ back, self.centre - 8 * self.radius, self.centre + 8 * self.radius)
        return np.where(np.abs(error).max(-1, keepdims=True) < 0.5, found, -1e4)


def grid_of(window: Window, step: float = 1) -> np.ndarray:
    rows, columns = (np.arange(span.start, span.stop, step, dtype=np.float64) for span in window)
    return np.dstack(np.meshgrid(columns, rows))


def corner_of(window: Window) -> np.ndarray:
    return np.array([window[1].start, window[0].start])


def window_around(points: np.ndarray, margin: float, shape: tuple[int, int]) -> Window:
    left, top = (points[..., axis].min() - margin for axis in (0, 1))
    right, bottom = (points[..., axis].max() + margin + 1 for axis in (0, 1))
    return clipped((top, left), (bottom, right), shape)


def sampled_at(image: np.ndarray, points: np.ndarray, step: float = 1, cubic: bool = False) -> np.ndarray:
    """The image at H x W points about `step` pixels apart, without aliasing. Its border continues outwards."""
    inside = np.clip(points, 0, np.array(image.shape[1::-1]) - 1)
    window = window_around(inside, 2 * step + 2, shape_of(image))
    part, inside = np.asarray(image[window], np.float32), inside - corner_of(window)
    if step > 3:  # averaging down first is much the quicker
        small = resized(part, scaled(shape_of(part), 2 / step))
        part, inside, step = small, (inside + 0.5) * np.divide(small.shape[1::-1], part.shape[1::-1]) - 0.5, 2
    if step > 1.1:
        part = blurred(part, 0.4 * np.sqrt(step**2 - 1))
    method = cv2.INTER_CUBIC if cubic else cv2.INTER_LINEAR
    return cv2.remap(part, inside.astype(np.float32), None, method, borderMode=cv2.BORDER_REPLICATE)
