"""PatchMatch: for each patch of a target, a similar patch of the source.

A field is H x W x 2, the (row, column) of the source patch's corner for each target patch's corner.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from keepform.imaging.compiled import helper, kernel
from keepform.imaging.resampling import Shape, blurred
from keepform.imaging.threads import in_bands

FORBIDDEN = 1e9
FLOOR = 0.002  # keeps a penalty on reuse and on breaking a run, even where everything is flat


class Priors(NamedTuple):
    """What a match costs besides its patches' squared distance. Each of the first two multiplies that cost."""

    coherence: float = 0.15  # this much more for each neighbour that it does not continue
    locality: tuple[float, float] = (0.0, 0.0)  # and for each row and column that it lies from the target patch
    origin: tuple[int, int] = (0, 0)  # of the target, in the source
    # Patches may be brightened or tinted (Darabi et al., 2012): by this share of the gap in means, up to a limit.
    bias_share: float = 0.0
    bias_limit: float = 0.0
    floor: float = FLOOR  # added to each distance before it is multiplied
    # A match that steps back from a neighbour's by up to `period` shows a strip twice. This adds to `coherence` there.
    stutter: float = 0.0
    period: float = 0.0


def patch_means(image: np.ndarray, patch: int) -> np.ndarray:
    """The mean of each patch, indexed by its corner."""
    rows, columns = field_shape(image, patch)
    return np.ascontiguousarray(cv2.blur(image, (patch, patch), anchor=(0, 0)).reshape(image.shape)[:rows, :columns])


NO_MEANS = np.zeros((0, 0, 0), np.float32)


def field_shape(image: np.ndarray, patch: int) -> Shape:
    return image.shape[0] - patch + 1, image.shape[1] - patch + 1


def random_field(shape: Shape, penalty: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    choices = np.argwhere(np.isfinite(penalty)).astype(np.int32)
    return choices[rng.integers(len(choices), size=shape)]


def uses_of(field: np.ndarray, active: np.ndarray, shape: Shape) -> np.ndarray:
    """How many of the `active` matches fall on and around each source patch."""
    return blurred(np.bincount(field[active] @ [shape[1], 1], minlength=shape[0] * shape[1]).reshape(shape), 1.5)


def improve(
    field: np.ndarray,
    target: np.ndarray,
    source: np.ndarray,
    penalty: np.ndarray,
    rng: np.random.Generator,
    sweeps: int,
    reach: int,
    active: np.ndarray | None = None,
    avoided: tuple[int, int, int] = (0, 0, 0),
    priors: Priors = Priors(),  # noqa: B008
    means: tuple[np.ndarray, np.ndarray] = (NO_MEANS, NO_MEANS),
) -> None:
    """Improves the `active` entries in place.

    A source patch's distance is multiplied by its `penalty`; inf bars it. `means` are the target's and the source's
    `patch_means`, for the leading channels that may be biased.
    `avoided` is a shift in rows and columns, and a radius around it, that matches keep away from.
    """
    patch = source.shape[0] - penalty.shape[0] + 1
    flat_target, flat_source = (np.ascontiguousarray(x, np.float32).reshape(len(x), -1) for x in (target, source))
    active = np.ones(field.shape[:2], bool) if active is None else np.ascontiguousarray(active)
    arrays = field, flat_target, flat_source, *means, np.minimum(penalty, FORBIDDEN, dtype=np.float32), active
    for sweep in range(sweeps):
        seed, way = int(rng.integers(1, 1 << 30)), 1 if sweep % 2 == 0 else -1
        in_bands(
            _sweep, field.shape[:2], *arrays, field.copy(), patch, source.shape[2], reach, way, seed, avoided, priors
        )


@helper
def _continued(field: np.ndarray, y: int, x: int, row: int, column: int) -> tuple[int, int]:
    """The match at (y, x) that would carry on from the one at (row, column)."""
    row, column = min(max(row, 0), field.shape[0] - 1), min(max(column, 0), field.shape[1] - 1)
    return field[row, column, 0] + y - row, field[row, column, 1] + x - column


@kernel
def _sweep(
    top: int,
    bottom: int,
    field: np.ndarray,
    target: np.ndarray,
    source: np.ndarray,
    target_means: np.ndarray,
    source_means: np.ndarray,
    penalty: np.ndarray,
    active: np.ndarray,
    before: np.ndarray,
    patch: int,
    channels: int,
    reach: int,
    way: int,
    seed: int,
    avoided: tuple[int, int, int],
    priors: Priors,
) -> None:
    """Rows outside this band are read from `before`, so the result does not depend on which thread is ahead."""
    width = field.shape[1]
    rows, columns = penalty.shape
    run, state = patch * channels, seed + 7919 * top
    for y in range(top, bottom) if way > 0 else range(bottom - 1, top - 1, -1):
        for x in range(width) if way > 0 else range(width - 1, -1, -1):
            if not active[y, x]:
                continue
            near = (
                _continued(field if top <= y - way < bottom else before, y, x, y - way, x),
                _continued(field, y, x, y, x - way),
                _continued(before, y, x, y + way, x),
                _continued(field, y, x, y, x + way),
            )
            v, u, best, radius, attempt = field[y, x, 0], field[y, x, 1], np.float32(1e30), reach, -1
            while attempt < 2 or radius >= 1:
                if attempt < 0:
                    a, b = v, u
                elif attempt < 2:
                    a, b = near[attempt]
                else:
                    state = (state * 1103515245 + 12345) & 0x7FFFFFFFFFFF
                    low, left = max(v - radius, 0), max(u - radius, 0)
                    a = low + (((state >> 16) & 0x7FFF) * (min(v + radius + 1, rows) - low) >> 15)
                    b = left + ((state >> 32) * (min(u + radius + 1, columns) - left) >> 15)
                    radius //= 2
                attempt += 1
                if not (0 <= a < rows and 0 <= b < columns) or (attempt and a == v and b == u):
                    continue
                factor = np.float32(1)
                for side in range(4):
                    down, across = a - near[side][0], b - near[side][1]
                    factor += np.float32(priors.coherence) * (down != 0 or across != 0)
                    back = (across if side % 2 else down) * (way if side < 2 else -way) < 0
                    factor += np.float32(priors.stutter) * (back and max(abs(down), abs(across)) <= priors.period)
                factor *= penalty[a, b]
                if max(abs(a - y - avoided[0]), abs(b - x - avoided[1])) < avoided[2]:
                    factor *= np.float32(1e6)
                down, across = a - y - priors.origin[0], b - x - priors.origin[1]
                factor *= np.float32(
                    1 + math.sqrt((priors.locality[0] * down) ** 2 + (priors.locality[1] * across) ** 2)
                )
                total, limit = np.float32(priors.floor), best / factor
                if total >= limit:
                    continue
                for channel in range(target_means.shape[2]):
                    apart = abs(target_means[y, x, channel] - source_means[a, b, channel])
                    bias = min(priors.bias_share * apart, priors.bias_limit)
                    total -= np.float32(patch**2 * bias * (2 * apart - bias / priors.bias_share))
                for i in range(patch):
                    if total >= limit:
                        break
                    ours, theirs = target[y + i], source[a + i]
                    for j in range(np.uint64(run)):  # unsigned indices need no check for negatives, so this vectorises
                        gap = ours[np.uint64(x * channels) + j] - theirs[np.uint64(b * channels) + j]
                        total += gap * gap
                if total < limit:
                    best, v, u = max(total, np.float32(priors.floor)) * factor, a, b
            field[y, x, 0], field[y, x, 1] = v, u
