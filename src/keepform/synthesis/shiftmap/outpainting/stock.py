"""What a continuation is built from: the photo in its margin."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from keepform.imaging.resampling import Shape, grown, resized, scaled, shape_of, touched
from keepform.synthesis.shiftmap.outpainting.margins import with_margin
from keepform.synthesis.source import TEXTURE_SIDE, Source, shrunk_to, side_of, texture_of

MARGIN = (0.1, 0.22)  # of the photo's side. Less above and below, since few things look right upside down
FRAME = 0.02  # of the photo's side: the thickest line round a photo that is taken for no part of the scene
NEAR = 0.03  # of the side: a guess at the subject that comes this near the frame may be cut by it


class Stock(Source):
    """`reserved` is never to be shown again, and `guessed` had better not be. Both are masks of any size.

    On the sides that are `opened`, given as for `np.pad`, a line round the photo is left out. On the others it runs on.
    """

    def __init__(self, photo: Source, reserved: np.ndarray, guessed: np.ndarray, opened: ArrayLike = True) -> None:
        side, frame = side_of(photo.shape), _frame(photo) * np.asarray(opened)
        rows, columns = (min(round(share * side), size // 2) for share, size in zip(MARGIN, photo.shape, strict=True))
        masks = [touched(mask, photo.shape).view(np.uint8)[..., None] for mask in (reserved, guessed)]
        unframed = [layer[*(slice(a, -b or None) for a, b in frame)] for layer in (photo.pixels, *masks)]
        pixels, *masks = with_margin(unframed, np.add(frame, [[rows], [columns]]))
        super().__init__(pixels, photo.colours)
        self.photo, self.margin = photo, (rows, columns)
        self.reserved, self.guessed = (mask[..., 0].view(bool) for mask in masks)

    def window(self, shape: Shape) -> tuple[slice, slice]:
        """Where the photo itself lies, when the stock has this shape."""
        rows, columns = np.maximum(np.rint(np.multiply(self.margin, shape) / self.shape), 1).astype(int)
        return np.s_[rows : shape[0] - rows, columns : shape[1] - columns]

    def real(self, shape: Shape) -> np.ndarray:
        mask = np.zeros(shape, bool)
        mask[self.window(shape)] = True
        return mask

    def reflections(self) -> np.ndarray:
        """The subject's images in the margin. A guessed one that joins its original is a cut thing's other half."""
        shape = shrunk_to(self.shape, TEXTURE_SIDE)
        real, (reserved, guessed) = self.real(shape), (resized(x, shape) > 0 for x in (self.reserved, self.guessed))
        joined = ndimage.binary_propagation(guessed & real, mask=grown(guessed, NEAR * side_of(shape)))
        return ~real & (reserved | guessed & ~joined)

    @cached_property
    def texture(self) -> np.ndarray:
        """At the scale at which the network learnt the photo's."""
        return texture_of(self.at(scaled(self.shape, min(1, TEXTURE_SIDE / side_of(self.photo.shape)))), self.colours)

    @cached_property
    def rarity(self) -> np.ndarray:
        rarity = self.photo.rarity
        widths = np.rint(np.multiply(self.margin, shape_of(rarity)) / self.photo.shape).astype(int)
        return np.pad(rarity, widths[:, None], "symmetric")


def _frame(photo: Source) -> np.ndarray:
    """As for `np.pad`: the width of a scanner's or an editor's line, which is a step along a whole side."""
    deepest, widths = min(round(FRAME * side_of(photo.shape)), min(photo.shape) // 8), []
    for turn in (0, 2, 3, 1):
        edge = np.rot90(photo.pixels, turn)[: 2 * deepest + 2, :, : photo.colours].mean(2)
        steps = np.abs(np.median(np.diff(edge, axis=0), 1))
        widths.append(np.flatnonzero(steps[:deepest] > 0.012 + 3 * steps[deepest:].max()).max(initial=-1) + 1)
    return np.reshape(widths, (2, 2))
