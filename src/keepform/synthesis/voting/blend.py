"""From a field to pixels at full resolution.

The last level is voted in the gradient domain (Darabi et al., 2012), which leaves no step in tone between patches.
Each pixel's finer detail comes from one match, since votes would blur it.
"""

import numpy as np

from keepform.imaging.compiled import kernel
from keepform.imaging.poisson import solve_poisson
from keepform.imaging.resampling import NO_WRAP, distance_to, resized_mask, shape_of
from keepform.imaging.threads import in_bands
from keepform.synthesis.source import side_of
from keepform.synthesis.voting.fields import pixel_shifts, voted
from keepform.synthesis.voting.pyramid import Pyramid, with_mirror

WINDOW = 0.6  # the deviation of the votes' window
SPREAD = 0.12  # of the side: how far a step in tone is spread
LARGEST_STEP = 0.07  # a pixel. More is an outline, which must not bleed
VERTICAL = 0.1  # how much less it is spread up and down: skies, water and distances lie in level bands
FADE = 0.03  # of the side: how far from a thing its own tone gives way


def render(pyramid: Pyramid, field: np.ndarray, things: np.ndarray) -> np.ndarray:
    """Floats of the canvas's shape. `things` is a mask of the source, whose colours stay exact."""
    photo, shifts, side = with_mirror(pyramid.last), pixel_shifts(field), side_of(shape_of(pyramid.last))
    slopes = [np.diff(photo, axis=axis, append=photo.take([-1], axis)) for axis in (0, 1)]
    inside = with_mirror(resized_mask(things, shape_of(pyramid.last)))
    picture, down, across, shown = np.split(
        voted(field, np.dstack([photo, *slopes, inside]), WINDOW), photo.shape[2] * np.arange(1, 4), 2
    )
    divergence = np.zeros_like(picture)
    for axis, slope in enumerate((down, across)):
        ours, wanted, total = (np.moveaxis(x, axis, 0) for x in (picture, slope, divergence))
        gap = wanted[:-1] - np.diff(ours, axis=0)
        gap *= (1 if axis else VERTICAL) / (1 + np.square(np.square(gap / LARGEST_STEP).mean(2, keepdims=True)))
        total[:-1] += gap
        total[1:] -= gap
    tone = solve_poisson(-divergence, (SPREAD * side) ** -2, NO_WRAP, VERTICAL)
    if inside.any():
        tone *= np.minimum(distance_to(shown[..., 0] > 0.5) / (FADE * side), 1)[..., None]
    picture = pyramid.enlarged(picture + tone)
    if pyramid.factor > 1:
        in_bands(_add_detail, shape_of(picture), picture, pyramid.fine_detail, shifts, pyramid.factor)
    return picture[: pyramid.shape[0], : pyramid.shape[1]]


@kernel
def _add_detail(
    top: int, bottom: int, picture: np.ndarray, detail: np.ndarray, shifts: np.ndarray, factor: int
) -> None:
    for y in range(top, bottom):
        for cell in range(shifts.shape[1]):
            row, across = y + factor * shifts[y // factor, cell, 0], factor * shifts[y // factor, cell, 1]
            for x in range(cell * factor, (cell + 1) * factor):
                column = min(x + across, 2 * detail.shape[1] - 1 - x - across)  # or its mirror image's
                for channel in range(picture.shape[2]):
                    picture[y, x, channel] += detail[row, column, channel]
