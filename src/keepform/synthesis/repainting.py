"""Coarse-to-fine texture optimisation (Kwatra et al., 2005): PatchMatch (Barnes et al., 2009), then voting.

It follows content that a shift-map's large regions cannot. Reused patches cost more, as in Kaspar et al. (2015).
"""

import math

import cv2
import numpy as np

from keepform.imaging.compiled import kernel
from keepform.imaging.resampling import Shape, blurred, dilated, resized, resized_mask, scaled, shape_of
from keepform.imaging.threads import in_bands
from keepform.progress import Progress, Step
from keepform.synthesis import patchmatch
from keepform.synthesis.source import Source
from keepform.synthesis.voting.fields import PATCH, upsampled

RATIO = 1.5  # between levels
REUSE = 1.0  # weight of the penalty on a source patch's number of uses, over the mean number
SEARCHED_PIXELS = 600_000  # larger levels only upsample the field
WIDE_SEARCH_PIXELS = 120_000  # larger levels search only near the current match


class Repainter:
    """The nearest-neighbour field from a picture of `shape` to the source enlarged by `zoom`, kept across levels."""

    def __init__(self, source: Source, shape: Shape, rng: np.random.Generator, zoom: float = 1.0) -> None:
        self.source, self.shape, self.rng, self.zoom = source, shape, rng, zoom
        self.field: np.ndarray | None = None
        self._scale = 0.0

    def scales(self, first: float, last: float = 1.0) -> list[float]:
        smallest = (PATCH + 1) / min(*self.shape, self.zoom * min(self.source.shape))
        first = min(1.0, max(first, smallest))
        last = max(first, last)
        return np.geomspace(first, last, math.ceil(math.log(last / first) / math.log(RATIO)) + 1).tolist()

    def photo(self, scale: float) -> np.ndarray:
        rows, columns = scaled(self.source.shape, scale * self.zoom)
        return self.source.at((max(rows, PATCH), max(columns, PATCH)))

    def project(
        self, target: np.ndarray, scale: float, where: np.ndarray | None = None, soft: bool = False
    ) -> np.ndarray:
        """The nearest picture to `target`, which is at `scale`, that is made of the source's patches.

        A `soft` target lacks the source's finest texture. Both are then compared blurred, or smooth patches would win.
        """
        photo = self.photo(scale)
        ours, theirs = (blurred(target, 0.9), blurred(photo, 1.2)) if soft else (target, photo)
        shape, penalty = (
            patchmatch.field_shape(target, PATCH),
            np.ones(patchmatch.field_shape(photo, PATCH), np.float32),
        )
        fresh = self.field is None
        field = patchmatch.random_field(shape, penalty, self.rng) if self.field is None else self.field
        if not fresh and scale != self._scale:
            field = upsampled(field, shape, scale / self._scale, shape_of(penalty))
        active = np.ones(shape, bool) if where is None else dilated(resized_mask(where, shape, "any"), PATCH)
        if (count := active.sum()) <= SEARCHED_PIXELS or fresh:
            if not fresh:
                penalty += REUSE * patchmatch.uses_of(field, active, shape_of(penalty)) / max(1.0, count / penalty.size)
            radius = max(penalty.shape) if fresh or count <= WIDE_SEARCH_PIXELS else 4
            patchmatch.improve(field, ours, theirs, penalty, self.rng, 4 if fresh else 2, radius, active)
        self.field, self._scale = field, scale
        return voted(target, photo, field, active)


def voted(
    target: np.ndarray, photo: np.ndarray, field: np.ndarray, active: np.ndarray, width: float = 1.6
) -> np.ndarray:
    """`target`, with the photo's patches where they are `active`. A window of more `width` blends more of them."""
    picture, window = np.array(target, np.float32, order="C"), np.exp(-((np.arange(PATCH) - PATCH // 2) ** 2) / width)
    arrays = picture, np.ascontiguousarray(photo), field, np.ascontiguousarray(active), window.astype(np.float32)
    in_bands(_vote, shape_of(picture), *arrays)
    return picture


def repaint(
    repainter: Repainter,
    content: np.ndarray,
    start: np.ndarray,
    first: float,
    fidelity: np.ndarray,
    where: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    """From `start` at the scale `first` up to full size. `content` is blended in by `fidelity` before each search."""
    picture, scales = start, repainter.scales(first)
    for index, scale in enumerate(scales):
        progress(Step("Repainting", index, len(scales)))
        shape = scaled(repainter.shape, scale)
        level, picture = resized(content, shape), resized(picture, shape, cv2.INTER_CUBIC)
        share = resized(fidelity, shape)[..., None]
        for step in range(1 + sum(shape[0] * shape[1] <= limit for limit in (WIDE_SEARCH_PIXELS, SEARCHED_PIXELS))):
            picture = repainter.project(picture + share * (level - picture), scale, where, soft=step == 0)
    progress(Step("Repainting", len(scales), len(scales)))
    return picture


@kernel
def _vote(
    top: int,
    bottom: int,
    picture: np.ndarray,
    photo: np.ndarray,
    field: np.ndarray,
    active: np.ndarray,
    window: np.ndarray,
) -> None:
    """Each pixel becomes the weighted mean of the patches that cover it. A narrow window keeps that sharp."""
    rows, columns = active.shape
    for y in range(top, bottom):
        for x in range(picture.shape[1]):
            row, column = min(max(y - PATCH // 2, 0), rows - 1), min(max(x - PATCH // 2, 0), columns - 1)
            if not active[row, column]:
                continue
            pixel, total = picture[y, x], np.float32(0)
            for channel in range(len(pixel)):
                pixel[channel] = 0
            for i in range(max(row - 2, y - PATCH + 1, 0), min(row + 3, y + 1, rows)):
                for j in range(max(column - 2, x - PATCH + 1, 0), min(column + 3, x + 1, columns)):
                    weight, theirs = (
                        window[y - i] * window[x - j],
                        photo[field[i, j, 0] + y - i, field[i, j, 1] + x - j],
                    )
                    total += weight
                    for channel in range(len(pixel)):
                        pixel[channel] += weight * theirs[channel]
            for channel in range(len(pixel)):
                pixel[channel] /= total
