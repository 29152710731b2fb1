"""The padded source that outpainting copies from: the photo in a reflected margin."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from keepform.imaging.resampling import Shape, dilated, resized_mask, scaled, shape_of
from keepform.synthesis.shiftmap.canvas import Canvas
from keepform.synthesis.shiftmap.outpainting.margins import with_margin
from keepform.synthesis.source import TEXTURE_SIDE, Source, shrunk_to, side_of, texture_of

MARGIN = (0.1, 0.22)  # of the photo's side. Less above and below, since few things look right upside down
FRAME = 0.02  # of the photo's side: the thickest line round a photo that is taken for no part of the scene
NEAR = 0.03  # of the side: a guess at the subject that comes this near the frame may be cut by it


class PaddedSource(Source):
    """`reserved` is never to be shown again, and `guessed` had better not be. Both are masks of any size.

    On the sides that are `opened`, given as for `np.pad`, a line round the photo is left out. On the others it runs on.
    """

    def __init__(self, photo: Source, reserved: np.ndarray, guessed: np.ndarray, opened: ArrayLike = True) -> None:
        side, frame = side_of(photo.shape), _frame(photo) * np.asarray(opened)
        rows, columns = (min(round(share * side), size // 2) for share, size in zip(MARGIN, photo.shape, strict=True))
        masks = [resized_mask(mask, photo.shape, "any").view(np.uint8)[..., None] for mask in (reserved, guessed)]
        unframed = [layer[*(slice(a, -b or None) for a, b in frame)] for layer in (photo.pixels, *masks)]
        pixels, *masks = with_margin(unframed, np.add(frame, [[rows], [columns]]))
        super().__init__(pixels, photo.colours)
        self.photo, self.margin = photo, (rows, columns)
        self.reserved, self.guessed = (mask[..., 0].view(bool) for mask in masks)

    def canvas(self, kept: np.ndarray, corner: Shape) -> Canvas:
        """The outpainting canvas that keeps the photo itself at the row and column `corner`."""
        return Canvas(
            self,
            shape_of(kept),
            kept=kept,
            origin=(corner[0] - self.margin[0], corner[1] - self.margin[1]),
            reserved=self.reserved,
            excluded=self.reflections(),
            discouraged=self.guessed,
        )

    def reflections(self) -> np.ndarray:
        """The subject's images in the margin. A guessed one that joins its original is a cut thing's other half."""
        shape = shrunk_to(self.shape, TEXTURE_SIDE)
        original = self.original(shape)
        reserved, guessed = (resized_mask(mask, shape, "any") for mask in (self.reserved, self.guessed))
        joined = ndimage.binary_propagation(guessed & original, mask=dilated(guessed, NEAR * side_of(shape)))
        return ~original & (reserved | guessed & ~joined)

    @cached_property
    def texture(self) -> np.ndarray:
        """At the same scale as the photo's own."""
        return texture_of(self.at(scaled(self.shape, min(1, TEXTURE_SIDE / side_of(self.photo.shape)))), self.colours)

    @cached_property
    def saliency_map(self) -> np.ndarray:
        saliency = self.photo.saliency_map
        widths = np.rint(np.multiply(self.margin, shape_of(saliency)) / self.photo.shape).astype(int)
        return np.pad(saliency, widths[:, None], "symmetric")


def _frame(photo: Source) -> np.ndarray:
    """As for `np.pad`: the width of a scanner's or an editor's line, which is a step along a whole side."""
    deepest, widths = min(round(FRAME * side_of(photo.shape)), min(photo.shape) // 8), []
    for turn in (0, 2, 3, 1):
        edge = np.rot90(photo.pixels, turn)[: 2 * deepest + 2, :, : photo.colours].mean(2)
        steps = np.abs(np.median(np.diff(edge, axis=0), 1))
        widths.append(np.flatnonzero(steps[:deepest] > 0.012 + 3 * steps[deepest:].max()).max(initial=-1) + 1)
    return np.reshape(widths, (2, 2))
