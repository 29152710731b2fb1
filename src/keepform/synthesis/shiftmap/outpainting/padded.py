"""The padded source that outpainting copies from: the photo in a reflected margin."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from keepform.imaging.resampling import Shape, resized, scaled, shape_of
from keepform.synthesis.contents import Contents
from keepform.synthesis.shiftmap.canvas import Canvas
from keepform.synthesis.shiftmap.outpainting.margins import with_margin
from keepform.synthesis.source import TEXTURE_SIDE, Source, shrunk_to, side_of, texture_of

MARGIN = (0.1, 0.22)  # of the photo's side. Less above and below, since few things look right upside down
FRAME = 0.02  # of the photo's side: the thickest line round a photo that is taken for no part of the scene


class PaddedSource(Source):
    """`reserved` is never to be shown again. It is a mask of any size.

    On the sides that are `opened`, given as for `np.pad`, a line round the photo is left out. On the others it runs on.
    """

    def __init__(self, photo: Source, contents: Contents, reserved: np.ndarray, opened: ArrayLike = True) -> None:
        side, frame = side_of(photo.shape), _frame(photo) * np.asarray(opened)
        rows, columns = (min(round(share * side), size // 2) for share, size in zip(MARGIN, photo.shape, strict=True))
        widths = np.add(frame, [[rows], [columns]])
        super().__init__(
            with_margin([photo.pixels[*(slice(a, -b or None) for a, b in frame)]], widths)[0], photo.colours
        )
        self.photo, self.margin = photo, (rows, columns)

        # Margins are drawn at one size whatever the photo's, so a small copy reflects the contents in the same way.
        shape = shrunk_to(photo.shape, TEXTURE_SIDE)
        planes = np.dstack([resized(x, shape) for x in (reserved, contents.things, contents.saliency)])
        small = np.rint(np.multiply(self.margin, shape) / photo.shape).astype(int)[:, None]
        _, planes, surfaces = with_margin([photo.at(shape), planes, resized(contents.surfaces, shape) / 2 + 0.5], small)
        self.reserved, things = np.moveaxis(planes[..., :2], 2, 0) > 0.1
        self.excluded = self.reserved & ~self.original(shape_of(planes))
        self.contents = Contents(planes[..., 2], 2 * surfaces - 1, things)

    def canvas(self, kept: np.ndarray, corner: Shape) -> Canvas:
        """The outpainting canvas that keeps the photo itself at the row and column `corner`."""
        origin = corner[0] - self.margin[0], corner[1] - self.margin[1]
        return Canvas(
            self,
            shape_of(kept),
            self.contents,
            kept=kept,
            origin=origin,
            reserved=self.reserved,
            excluded=self.excluded,
        )

    @cached_property
    def texture(self) -> np.ndarray:
        """At the same scale as the photo's own."""
        return texture_of(self.at(scaled(self.shape, min(1, TEXTURE_SIDE / side_of(self.photo.shape)))), self.colours)


def _frame(photo: Source) -> np.ndarray:
    """As for `np.pad`: the width of a scanner's or an editor's line, which is a step along a whole side."""
    deepest, widths = min(round(FRAME * side_of(photo.shape)), min(photo.shape) // 8), []
    for turn in (0, 2, 3, 1):
        edge = np.rot90(photo.pixels, turn)[: 2 * deepest + 2, :, : photo.colours].mean(2)
        steps = np.abs(np.median(np.diff(edge, axis=0), 1))
        widths.append(np.flatnonzero(steps[:deepest] > 0.012 + 3 * steps[deepest:].max()).max(initial=-1) + 1)
    return np.reshape(widths, (2, 2))
