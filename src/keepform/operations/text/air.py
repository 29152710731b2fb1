"""What a look draws in the air: clouds, sunlight, stars, snow and rain. Each is an H x W x 1 map."""

import cv2
import numpy as np

from keepform.imaging.resampling import Shape, blurred, resized, scaled, shape_of
from keepform.synthesis.source import side_of

SIDE = 1000  # at which snow and rain are drawn
STARS = 700
FLAKES = (1500, 0.0007, 0.6), (260, 0.0016, 0.65), (30, 0.004, 0.4)  # far to near: their count, size and opacity


def fractal(shape: Shape, cells: float, rng: np.random.Generator, stretch: float = 1) -> np.ndarray:
    """Noise with a deviation of 1, from this many cells a side, each `stretch` times as wide as it is high."""
    total = np.zeros(shape, np.float32)
    for octave in range(6):
        rows, columns = scaled(shape, cells * 2**octave / side_of(shape))
        noise = rng.standard_normal((round(rows * stretch) + 1, columns + 1))
        total += 0.57**octave * resized(noise, shape, cv2.INTER_CUBIC)
    return ((total - total.mean()) / (total.std() + 1e-6))[..., None]


def cloud_layer(height: np.ndarray, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A level sheet of noise in perspective. `height` runs from 0 at the top to 1 at the horizon, where it fades."""
    side = max(shape_of(x))
    depth = 1 / (1.3 - height)
    points = side * np.dstack([0.5 + 0.3 * (x - 0.5) * depth, 0.3 * depth])
    layer = cv2.remap(fractal((side, side), 9, rng), points, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    return layer[..., None] * (1 - height**4)


def sunlight(way: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A halo with faint rays. `way` is each pixel's complex offset from the sun, in sides."""
    radius = np.hypot(way.real, 1.9 * way.imag)
    rays = np.interp(np.angle(way), np.linspace(-np.pi, np.pi, 72, endpoint=False), rng.random(72), period=2 * np.pi)
    halo = np.exp(-radius / 0.24) * (1 + 0.25 * (blurred(rays, 2) - 0.5))
    return 0.85 * halo + 1.5 * np.exp(-radius / 0.04)


def stars(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    return _specks(shape, 3 * rng.random(min(STARS, max(shape))) ** 6 / 5, 1 / 1500, rng)


def snowfall(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    layers = [_specks(shape, peak * rng.uniform(0.3, 2, count), size, rng) for count, size, peak in FLAKES]
    return np.minimum(np.max(layers, 0), 0.85)


def rainfall(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    streaks = np.zeros(shape, np.uint8)
    for y, x, near in rng.random((3000, 3)):
        start = np.array([x * shape[1], (1.1 * y - 0.1) * shape[0]])
        ends = np.rint(8 * np.array([start, start + (15 + 40 * near**3) * np.array([-0.18, 1])]))
        cv2.polylines(streaks, [ends.astype(np.int32)], False, [14 + 36 * near**3], 1, cv2.LINE_AA, 3)
    return blurred(streaks[..., None] / 255, 0.5)


FALLING = {"snow": snowfall, "rain": rainfall}


def _specks(shape: Shape, peaks: np.ndarray, size: float, rng: np.random.Generator) -> np.ndarray:
    """Gaussian dots at random places, whose sigma is this share of the side."""
    dots, sigma = np.zeros((*shape, 1), np.float32), max(0.45, size * side_of(shape))
    dots[*rng.integers(shape, size=(len(peaks), 2)).T, 0] = 2 * np.pi * sigma**2 * peaks
    return blurred(dots, sigma)
