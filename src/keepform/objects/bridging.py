"""A first guess at what lies behind an object: the background carried across it, the way its lines run."""

import math

import numpy as np

from keepform.detail.collage import listed
from keepform.detail.compiled import kernel
from keepform.detail.resampling import Shape, blurred, distance_to, extended, resized, shape_of
from keepform.detail.source import Source, shrunk_to, side_of

SIDE = 128  # directions are chosen at this size
TILTS = (1.5, 3, 5, 7, 10, 13, 17, 22, 28, 35, 44, 56, 72)
ANGLES = np.radians([0, *(way * tilt for tilt in TILTS for way in (1, -1)), 90])
RUN, END = 0.07, 0.015  # of the side: how far beyond the hole a line has to hold, and how much of that is its value
DEAD_END = 0.04  # the doubt about a line that leaves the picture before it finds background
TILT = 0.04  # and about an upright one: floors, walls and horizons run across
SHARPNESS = 0.005


class Bridge:
    """Gives each hidden pixel the line through it whose two visible ends agree best. `hidden` is of any resolution."""

    def __init__(self, source: Source, hidden: np.ndarray) -> None:
        self._hidden, shape = hidden, shrunk_to(source.shape, SIDE)
        image, gap = self._visible(source.at(shape))
        pixels, side, depth = listed(gap), side_of(shape), distance_to(~gap)
        calm, doubts = blurred(image, 1), np.zeros((*shape, len(ANGLES)), np.float32)
        ends = np.zeros((len(ANGLES), len(pixels), 2), np.int32)
        for index, angle in enumerate(ANGLES):
            _, doubts[gap, index], ends[index] = _traced(calm, depth, pixels, angle)

        # In a plain area every direction agrees, so the edges nearby decide for it.
        nearby = blurred(doubts, side / 12) / np.maximum(blurred(gap, side / 12), 1e-6)[..., None]
        costs = 0.6 * nearby + 0.4 * blurred(doubts, 1) + TILT * np.abs(np.sin(ANGLES), dtype=np.float32)
        self._weights = np.exp((costs.min(2, keepdims=True) - costs) / SHARPNESS)
        self._weights[self._weights < 0.15] = 0
        best = costs[gap].argmin(1)
        counts = np.bincount(best, minlength=1)
        self.angles = ANGLES[np.argsort(-counts, kind="stable")[:2]]  # the commonest
        self._origins = np.indices(shape)
        self._origins[:, gap] = ends[best, np.arange(len(best))].T

    def hidden(self, shape: Shape) -> np.ndarray:
        """At another size, where something always stays visible."""
        share = resized(self._hidden, shape)
        return share > max(0.01, float(share.min()))

    def across(self, image: np.ndarray, calm: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """A copy of the photo at any size with its hidden part bridged, and how ill each pixel's two ends agree.

        `calm` blurs it first, so that texture raises no doubt.
        """
        image, gap = self._visible(image)
        image = blurred(image, calm) if calm else image
        total, depth = np.zeros((*gap.shape, image.shape[2] + 2), np.float32), distance_to(~gap)
        for index in np.flatnonzero(self._weights.any((0, 1))):
            weight = resized(self._weights[..., index], shape_of(gap))
            pixels = listed(gap & (weight > 0.03))
            values, doubts, _ = _traced(image, depth, pixels, ANGLES[index])
            total[*pixels.T] += weight[*pixels.T, None] * np.column_stack([values, doubts, np.ones_like(doubts)])
        total /= np.maximum(total[..., -1:], 1e-9)
        return np.where(gap[..., None], total[..., :-2], image), total[..., -2]

    def origins(self, shape: Shape) -> np.ndarray:
        """2 x H x W: the row and column of the visible pixel that each one continues."""
        cell = np.divide(self._origins.shape[1:], shape)[:, None, None]
        moves = (self._origins - np.indices(self._origins.shape[1:]))[
            :, *((np.indices(shape) + 0.5) * cell).astype(int)
        ]
        return np.rint(np.indices(shape) + moves / cell).astype(int).clip(0, np.reshape(shape, (2, 1, 1)) - 1)

    def _visible(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The image with nothing left of what is hidden, and where that is."""
        gap = self.hidden(shape_of(image))
        return extended(image, ~gap), gap


def _traced(image: np.ndarray, depth: np.ndarray, pixels: np.ndarray, angle: float) -> tuple[np.ndarray, ...]:
    """For each listed pixel: its value on the line at `angle`, how ill the line's ends agree, and the nearer end.

    `depth` is the distance to the nearest visible pixel.
    """
    side, count = side_of(shape_of(depth)), len(pixels)
    found = np.zeros((count, image.shape[2]), np.float32), np.zeros(count, np.float32), np.zeros((count, 2), np.int32)
    lengths = max(2, round(RUN * side)), max(1, round(END * side))
    image, scratch = np.ascontiguousarray(image, np.float32), np.zeros(image.shape[2])
    _trace(image, depth, pixels, math.sin(angle), math.cos(angle), *lengths, *found, scratch)
    return found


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
    ends: np.ndarray,
    sums: np.ndarray,
) -> None:
    rows, columns, channels = image.shape
    for index in range(len(pixels)):
        y, x = pixels[index, 0] + 0.5, pixels[index, 1] + 0.5
        for channel in range(channels):
            sums[channel] = 0
        squares, samples, total, nearest, sides = 0.0, 0, 0.0, 0.0, 0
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
                    if weight > nearest:
                        nearest, ends[index, 0], ends[index, 1] = weight, row, column
                seen, samples = seen + 1, samples + 1
                total += weight * (seen <= end)
                for channel in range(channels):
                    value = image[row, column, channel]
                    sums[channel] += value
                    squares += value * value
                    values[index, channel] += weight * value * (seen <= end)
        for channel in range(channels):
            values[index, channel] = values[index, channel] / total if sides else image[int(y), int(x), channel]
            squares -= sums[channel] ** 2 / max(samples, 1)
        doubts[index] = math.sqrt(max(squares, 0.0) / samples) + DEAD_END * (2 - sides) if sides else 0.3
