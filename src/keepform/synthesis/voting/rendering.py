"""From matches to pixels at full resolution.

The last level is voted in the gradient domain (Darabi et al., 2012), which leaves no step in tone between patches.
Each pixel's finer detail comes from one match, since votes would blur it.
"""

import numpy as np

from keepform.imaging.compiled import kernel
from keepform.imaging.poisson import solve_poisson
from keepform.imaging.resampling import blurred, dilated, distance_to, push_pull, shape_of
from keepform.imaging.threads import in_bands
from keepform.synthesis.voting.optimiser import Optimiser

LARGEST_STEP = 0.07  # in a pixel. More is an outline, which must not bleed
IN_CALM, CALM = 0.15, 0.008  # so much more is allowed where the slopes are below the second
CUT = 0.2  # a larger step from a kept picture is something that its frame cuts, whose colour must not bleed
# Of the side: how far such a step is spread; how far the kept picture's shading runs on; and over which that is read.
MEMBRANE, RUN_ON, SHADING = 0.6, 0.15, 0.035
GENTLE = 0.012  # a steeper slope is detail, and no shading


def slopes_of(photo: np.ndarray) -> np.ndarray:
    """H x W x 2C: each channel's step to the next row, then to the next column."""
    return np.dstack([np.diff(photo, axis=axis, append=photo.take([-1], axis)) for axis in (0, 1)])


def tone_correction(
    matches: Optimiser,
    picture: np.ndarray,
    slopes: np.ndarray,
    window: float,
    spread: float,
    vertical: float = 1.0,
    where: np.ndarray | float = 1.0,
) -> np.ndarray:
    """What to add to `picture` to give it the `slopes` of the source that its patches vote for.

    A step is spread over about `spread` pixels across. `vertical` weighs the slopes up and down.
    Steps count as far as they lie `where`. Pinned patches keep their slopes, except beside a canvas that is held.
    """
    wrap, divergence = matches.level.wrap, np.zeros_like(picture)
    for axis, wanted in enumerate(np.split(matches.picture(slopes, window), 2, 2)):
        gap = wanted - (np.roll(picture, -1, axis) - picture)
        gap *= (matches.level.active if matches.level.canvas is None else matches.level.votes > 0)[..., None] * where
        # Where the patches have no step of their own, a larger one is still a seam, and the plainest to see.
        largest = LARGEST_STEP + IN_CALM / (1 + np.square(blurred(np.abs(wanted).mean(2, keepdims=True), 1.5) / CALM))
        gap *= (1 if axis else vertical) / (1 + np.square(np.square(gap / largest).mean(2, keepdims=True)))
        if not wrap[axis]:
            np.moveaxis(gap, axis, 0)[-1] = 0
        divergence += gap - np.roll(gap, 1, axis)
    return solve_poisson(-divergence, spread**-2, wrap, vertical)


def joined_to(kept: np.ndarray, picture: np.ndarray, free: np.ndarray, side: float) -> np.ndarray:
    """The `picture` where it is `free`, with a membrane that makes it meet the `kept` one (Poisson blending).

    They meet in slope too: a vignette or a sky's gradient that stopped at the joint would show as a line (a Mach band).
    """
    rim, away = dilated(free, 1.5) & ~free, distance_to(~free)[..., None]
    gap = (kept - picture) / (1 + np.square(np.square((kept - picture) / CUT).mean(2, keepdims=True)))
    picture = np.where(free[..., None], picture + np.exp(-away / (MEMBRANE * side)) * push_pull(gap, rim), kept)
    if min(free.shape) < 2:
        return picture
    slopes = np.array(np.gradient(picture, axis=(0, 1)))
    smooth = 1 / (1 + (blurred(np.abs(slopes).max((0, 3)), 1) / GENTLE) ** 4)
    outward = np.array(np.gradient(blurred(away[..., 0] - distance_to(free), 1)))
    slope = (slopes * (outward / np.hypot(*outward).clip(1e-6))[..., None]).sum(0)
    inside, outside = (
        blurred(weight[..., None] * slope, SHADING * side) / (blurred(weight, SHADING * side)[..., None] + 0.05)
        for weight in (smooth * ~free, smooth * free)
    )
    return picture - RUN_ON * side * np.expm1(-away / (RUN_ON * side)) * push_pull(inside - outside, rim)


def add_detail(
    picture: np.ndarray, detail: np.ndarray, matches: Optimiser, places: list[np.ndarray], zoom: np.ndarray
) -> None:
    """Adds to each pixel of `picture` the photo's `detail` at its match.

    `places` are where its rows and columns fall on the level's canvas, and `detail` is `zoom` times the level's photo.
    """
    spans = []
    for line, size, factor in zip(places, matches.level.shape, zoom, strict=True):
        nearest = np.rint(line).clip(0, size - 1).astype(np.int64)
        spans += [nearest, (line - nearest + 0.5) * factor]
    arrays = picture, np.ascontiguousarray(detail, np.float32), matches.origins
    in_bands(_add_detail, shape_of(picture), *arrays, *spans, float(zoom[0]), float(zoom[1]), matches.level.mirrored)


@kernel
def _add_detail(
    top: int,
    bottom: int,
    picture: np.ndarray,
    detail: np.ndarray,
    origins: np.ndarray,
    rows: np.ndarray,
    down: np.ndarray,
    columns: np.ndarray,
    across: np.ndarray,
    zoom_y: float,
    zoom_x: float,
    mirrored: bool,
) -> None:
    height, width, channels = detail.shape
    for y in range(top, bottom):
        for x in range(len(columns)):
            row = int(origins[rows[y], columns[x], 0] * zoom_y + down[y] + 1e-3)
            column = int(origins[rows[y], columns[x], 1] * zoom_x + across[x] + 1e-3)
            if mirrored:
                column = min(column, 2 * width - 1 - column)
            row, column = min(max(row, 0), height - 1), min(max(column, 0), width - 1)
            for channel in range(channels):
                picture[y, x, channel] += detail[row, column, channel]
