"""Directional inpainting: the background carried across a hole, the way its lines run."""

import math

import numpy as np

from keepform.imaging.compiled import kernel
from keepform.imaging.resampling import distance_to, mean_over

TILTS = (1.5, 3, 5, 7, 10, 13, 17, 22, 28, 35, 44, 56, 72, 84)
ANGLES = np.radians([0, *(way * tilt for tilt in TILTS for way in (1, -1)), 90])
RUN, END = 0.6, 0.1  # in radii of the hole: how far beyond it a line has to hold, and how much of that is its value
DEAD_END = 0.06  # the doubt about a line that leaves the picture before it finds background
TILT = 0.04  # and about an upright one: floors, walls and horizons run across
CONTRAST = 0.25  # where lines at all angles differ this much, as along an edge, the best one is doubted half as much
SHARPNESS = 0.005


def along_lines(
    image: np.ndarray, hole: np.ndarray, unknown: np.ndarray, radius: float
) -> tuple[np.ndarray, np.ndarray]:
    """Gives each pixel of the hole the line through it whose two ends agree best, and says how ill they agree.

    Lines pass over all that is `unknown`, which holds the hole.
    """
    pixels, depth = np.argwhere(hole), distance_to(~unknown)
    calm, lengths = mean_over(image, ~unknown, 0.8), (max(2, round(RUN * radius)), max(1, round(END * radius)))
    values = np.zeros((len(ANGLES), len(pixels), image.shape[2]), np.float32)
    doubts = np.zeros((len(ANGLES), len(pixels)), np.float32)
    for angle, value, doubt in zip(ANGLES, values, doubts, strict=True):
        _trace(calm, depth, pixels, math.sin(angle), math.cos(angle), *lengths, value, doubt, np.zeros(image.shape[2]))

    # In a plain area every direction agrees, so the edges nearby decide for it.
    box = tuple(slice(low, high + 1) for low, high in zip(pixels.min(0), pixels.max(0), strict=True))
    own = np.zeros((*hole[box].shape, len(ANGLES)), np.float32)
    own[hole[box]] = doubts.T
    costs = (0.6 * mean_over(own, hole[box], radius / 2) + 0.4 * mean_over(own, hole[box], 1))[hole[box]].T
    costs += TILT * np.abs(np.sin(ANGLES))[:, None]
    weights = np.exp((costs.min(0) - costs) / SHARPNESS)
    weights /= weights.sum(0)
    filled, doubt = image.copy(), unknown.astype(np.float32)
    filled[hole], doubt[hole] = np.einsum("ap,apc->pc", weights, values), (weights * doubts).sum(0)
    doubt[hole] /= 1 + doubts.clip(max=2 * CONTRAST).mean(0) / CONTRAST
    return filled, doubt


@kernel
def _trace(
    image: np.ndarray,
    depth: np.ndarray,
    pixels: np.ndarray,
    down: float,
    across: float,
    run: int,
    end: int,
    values: np.ndarray,
    doubts: np.ndarray,
    sums: np.ndarray,
) -> None:
    """`depth` is the distance to the nearest known pixel. The doubt is the deviation of all that the line meets."""
    rows, columns, channels = image.shape
    for index in range(len(pixels)):
        y, x = pixels[index, 0] + 0.5, pixels[index, 1] + 0.5
        for channel in range(channels):
            sums[channel] = 0
        squares, samples, total, sides = 0.0, 0, 0.0, 0
        for way in (1, -1):
            step, seen, weight = 0, 0, 0.0
            while seen < run:
                step += way
                row, column = math.floor(y + step * down), math.floor(x + step * across)
                if not (0 <= row < rows and 0 <= column < columns):
                    break
                if depth[row, column] > 0:
                    step += way * max(int(depth[row, column]) - 2, 0)
                    continue
                if seen == 0:
                    weight, sides = 1 / abs(step), sides + 1
                seen, samples = seen + 1, samples + 1
                total += weight * (seen <= end)
                for channel in range(channels):
                    value = image[row, column, channel]
                    sums[channel] += value
                    squares += value * value
                    values[index, channel] += weight * value * (seen <= end)
        for channel in range(channels):
            values[index, channel] /= max(total, 1e-9)
            squares -= sums[channel] ** 2 / max(samples, 1)
        doubts[index] = math.sqrt(max(squares, 0.0) / samples) + DEAD_END * (2 - sides) if sides else 1.0
