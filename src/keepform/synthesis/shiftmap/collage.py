"""A picture as a few large, shifted pieces of the photo.

Inside a piece the photo is untouched, so lines stay straight and lettering stays legible.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import Shape, Wrap
from keepform.synthesis.shiftmap import seams
from keepform.synthesis.shiftmap.canvas import Canvas, Level
from keepform.synthesis.shiftmap.maxflow import min_cut

NO_GUIDE = np.zeros((0, 0, 0), np.float32)
STEPS = 40  # to a unit of cost. Finer differences take the solver nearly twice as long, and show nowhere


def listed(mask: np.ndarray) -> np.ndarray:
    """The (row, column) of each true pixel, in reading order."""
    points = cv2.findNonZero(np.ascontiguousarray(mask).view(np.uint8))
    return np.zeros((0, 2), np.int32) if points is None else points.reshape(-1, 2)[:, ::-1].copy()


def _rounded(capacity: np.ndarray, excess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In whole steps. Each pixel's rounding is passed on to the next, so that faint prices still add up."""
    totals = np.rint(np.cumsum(STEPS * excess, dtype=float))
    return np.rint(STEPS * capacity), np.diff(totals, prepend=0).astype(np.float32)


@dataclass
class Collage:
    """`labels` and `pieces` as `seams` describes them. Where the canvas keeps something, that is piece 0."""

    canvas: Canvas
    level: Level
    labels: np.ndarray
    pieces: np.ndarray

    def positions(self) -> np.ndarray:
        """2 x H x W: the row and column of the photo that each pixel shows."""
        own, grid = np.moveaxis(self.pieces[self.labels], 2, 0), np.indices(self.labels.shape)
        places = grid + own[:2] + np.reshape(self.labels.shape, (2, 1, 1)) * (grid < own[2:4])
        return places.clip(0, np.reshape(self.level.look.shape[:2], (2, 1, 1)) - 1)

    def windows(self, margin: int) -> Iterator[tuple[int, tuple[slice, slice], Wrap]]:
        """Each piece in use, a box around it, and on which axes that box is the whole of a repeating canvas."""
        for piece, box in enumerate(ndimage.find_objects(self.labels + 1)):
            if box is not None:
                spans, whole = [], []
                for span, size, wraps in zip(box, self.level.shape, self.canvas.wrap, strict=True):
                    whole.append(wraps and (span.start < margin or span.stop > size - margin))
                    spans.append(
                        slice(0, size) if whole[-1] else slice(max(span.start - margin, 0), span.stop + margin)
                    )
                yield piece, (spans[0], spans[1]), (whole[0], whole[1])

    def pieces_at(self, scale: np.ndarray, shape: Shape) -> np.ndarray:
        """The pieces at another scale. Shifts count from the kept photo, so that horizons stay level with it."""
        origin = np.array(self.canvas.origin)
        offsets = (self.pieces[:, :2] + np.rint(origin * self.level.scale)) * scale / self.level.scale
        firsts = self.pieces[:, 2:4] * np.divide(shape, self.level.shape)
        return np.hstack([np.rint(offsets) - np.rint(origin * scale), np.rint(firsts), self.pieces[:, 4:]]).astype(
            np.int32
        )

    def costs(self, pixels: np.ndarray, guide: np.ndarray = NO_GUIDE) -> np.ndarray:
        costs = np.empty(len(pixels), np.float32)
        seams.price_pixels(
            self.labels, self.pieces, self.canvas.wrap, self.level.look, self.level.gist, guide, pixels, costs
        )
        return costs

    def offer(self, piece: int, pixels: np.ndarray, guide: np.ndarray = NO_GUIDE, tolls: np.ndarray | float = 0) -> int:
        """One expansion move: gives `piece` the subset of `pixels` that lowers the cost most, and counts it.

        `tolls` is what switching costs each pixel besides.
        """
        state = self.labels, self.pieces, self.canvas.wrap, self.level.look
        losses = np.zeros(len(pixels), np.float32) + np.float32(tolls)
        seams.price_switches(*state, guide, int(piece), pixels, losses)
        open_ = np.flatnonzero((losses < seams.BARRED / 2) & (self.labels[pixels[:, 0], pixels[:, 1]] != piece))
        pixels, excess = pixels[open_], losses[open_]
        place = pixels[:, 0], pixels[:, 1]
        neighbours, capacity = np.full((len(pixels), 4), -1, np.int32), np.zeros((len(pixels), 4), np.float32)
        self._numbers[place] = np.arange(len(pixels))
        seams.link_switches(*state, self.level.gist, int(piece), pixels, self._numbers, neighbours, capacity, excess)
        self._numbers[place] = -1
        taken = pixels[min_cut(neighbours, *_rounded(capacity, excess))]
        self.labels[taken[:, 0], taken[:, 1]] = piece
        return len(taken)

    @cached_property
    def _numbers(self) -> np.ndarray:
        return np.full(self.level.shape, -1, np.int32)
