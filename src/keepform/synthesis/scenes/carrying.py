"""Where on the canvas each thing or structure of the photo is carried.

A piece slides sideways and keeps its height, so that it keeps its ground and its perspective.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from keepform.imaging.resampling import Shape, Wrap, dilated, resized, shape_of
from keepform.imaging.windows import bounds
from keepform.synthesis.contents import cut_by_frame
from keepform.synthesis.scenes.pyramid import EVEN, Rows, Stage, covered
from keepform.synthesis.source import Source
from keepform.synthesis.voting.fields import grid_of
from keepform.synthesis.voting.optimiser import Pins

SMALL = 0.02  # of the photo. A smaller piece cannot shape a draft, so it goes where the draft suits it
CROPPED = 0.25  # of its width: how much further a structure that the frame cuts may leave it
TRIES = 12  # to find room for all the large pieces
CLEAR = 3  # pixels of a piece's mask: the least gap to the canvas's edge
RING = 4  # pixels of a piece's mask: the surroundings that the draft should match


class Piece(NamedTuple):
    mask: np.ndarray  # over the photo. All the pieces' masks have one shape
    solid: np.ndarray  # without its margin and its shadow, which may leave the canvas or end within it
    core: np.ndarray  # its most important things, if it holds any


def rows_for(pieces: Sequence[Piece], tallness: float) -> Rows:
    """How a taller canvas shows the photo's rows: those of the pieces keep their size, and the others stretch."""
    if tallness <= 1 or not pieces:
        return EVEN
    held = np.any([piece.mask.any(1) for piece in _large(pieces)], 0)
    top, bottom = held.argmax() / len(held), 1 - held[::-1].argmax() / len(held)
    above = (tallness - 1) * (top + 1e-3) / (top + 1e-3 + 1 - bottom)
    # Some rows of the photo lie above the pieces, or those added there would all have to be its first.
    top = max(top, min(0.05, bottom / 2))
    return np.array([[0, top + above, bottom + above, tallness], [0, top, bottom, 1]]) / [[tallness], [1]]


@dataclass(frozen=True, eq=False)
class Arrangement:
    """Pieces of `source` on a canvas of `shape`, with their offsets in the pixels of their masks."""

    source: Source
    shape: Shape
    wrap: Wrap
    rows: Rows
    placed: tuple[tuple[np.ndarray, np.ndarray], ...] = ()

    def with_large(self, pieces: Sequence[Piece], aim: float, rng: np.random.Generator) -> "Arrangement":
        """Places the first piece near `aim`, from 0 to 1 of the room that it has, and other large ones anywhere."""
        large = _large(pieces)
        order = sorted(
            large, key=lambda piece: not cut_by_frame(piece.solid)[1].any()
        )  # those with least choice go first
        for attempt in range(TRIES):
            found = self
            for piece in order:
                if len(offsets := found._offsets(piece)):
                    share = aim if piece is large[0] and attempt < TRIES // 2 else rng.random()
                    found = found._with(piece, offsets[round(share * (len(offsets) - 1))])
            if len(found.placed) == len(large):
                return found
        return self.with_large_together(pieces, aim)

    def with_large_together(self, pieces: Sequence[Piece], aim: float) -> "Arrangement":
        """Moves the large pieces by one shift, as far as each can. Where there is no room, the last are left out."""
        found, large = self, _large(pieces)
        choices = [offsets[:, 1] for piece in large if len(offsets := self._offsets(piece))]
        shared = reduce(np.intersect1d, choices) if choices else np.empty(0, int)
        shift = shared[round(aim * (len(shared) - 1))] if len(shared) else 0
        for piece in large:
            if len(offsets := found._offsets(piece, forced=piece is large[0])):
                found = found._with(piece, offsets[np.abs(offsets[:, 1] - shift).argmin()])
        return found

    def with_small(self, pieces: Sequence[Piece], draft: np.ndarray) -> "Arrangement":
        """Places the other pieces where the draft is most like their surroundings, if there is room."""
        found = self
        for piece in pieces[1:]:
            if piece.mask.mean() < SMALL and len(offsets := found._offsets(piece)):
                canvas = resized(draft, self._canvas(shape_of(piece.mask)))
                ring = np.argwhere(dilated(piece.mask, RING) & ~piece.mask)[::3]
                places = (ring + offsets[:, None]).clip(0, np.subtract(shape_of(canvas), 1))
                own = self.source.features(shape_of(piece.mask))[*ring.T]
                errors = np.square(canvas[places[..., 0], places[..., 1]] - own).sum((1, 2))
                found = found._with(piece, offsets[errors.argmin()])
        return found

    def moved(self) -> "Arrangement":
        """Without the pieces that lie where they do in the photo."""
        return replace(
            self, placed=tuple(each for each in self.placed if each[1].any() or self.shape != self.source.shape)
        )

    def pins(self, stage: Stage) -> Pins:
        fixed, origins = np.zeros(stage.shape, bool), grid_of(stage.shape)
        for mask, offset in self.placed:
            move = self._scaled(offset, shape_of(mask), stage.photo_shape, stage.shape)
            shown = _moved(covered(mask, stage.photo_shape), move, stage.shape) & ~fixed
            origins[shown] -= move
            fixed |= shown
        return fixed, origins

    def shown(self, photo: Shape) -> tuple[np.ndarray, np.ndarray]:
        """The pieces' `Source.features` on the canvas, at the scale where the photo has this shape, and their cover."""
        shape, features = self._canvas(photo), self.source.features(photo)
        picture, cover = np.zeros((*shape, features.shape[2]), np.float32), np.zeros(shape, np.float32)
        for mask, offset in self.placed:
            move = self._scaled(offset, shape_of(mask), photo, shape)
            share = _moved(resized(mask, photo), move, shape)
            np.copyto(picture, _moved(features, move, shape), where=(share > cover)[..., None])
            cover = np.maximum(cover, share)
        return picture, cover

    def _with(self, piece: Piece, offset: np.ndarray) -> "Arrangement":
        return replace(self, placed=(*self.placed, (piece.mask, offset)))

    def _canvas(self, photo: Shape) -> Shape:
        rows, columns = np.rint(np.multiply(self.shape, photo) / self.source.shape).clip(1).astype(int).tolist()
        return rows, columns

    def _scaled(self, offset: np.ndarray, own: Shape, photo: Shape, canvas: Shape) -> np.ndarray:
        """An offset at another scale. One that is flush with the canvas's far edge stays so."""
        flush = (offset == np.subtract(self._canvas(own), own)) & (offset != 0)
        return np.where(flush, np.subtract(canvas, photo), np.rint(offset * np.divide(photo, own))).astype(np.int32)

    def _offsets(self, piece: Piece, forced: bool = False) -> np.ndarray:
        """N x 2, from left to right: where a piece shows whole and covers no other. A `forced` one may be cropped."""
        own, (rows, columns), cut = np.array(piece.mask.shape), bounds(piece.solid, CLEAR), cut_by_frame(piece.solid)
        shape = self._canvas(shape_of(piece.mask))
        room = shape - own
        lowest, highest = -np.array([rows.start, columns.start]), shape - np.array([rows.stop, columns.stop])
        shows_cut = np.where(self.wrap, cut.any(1), cut.all(1) & (room > 0))
        if not forced and (shows_cut | (highest < lowest)).any():
            return np.zeros((0, 2), int)
        down = round(shape[0] * np.interp(rows.stop / own[0], *self.rows[::-1])) - rows.stop
        down = room[0] if cut[0, 1] else 0 if cut[0, 0] else down
        core = bounds(piece.core if piece.core.any() else piece.solid)
        centred = [(size - span.start - span.stop) // 2 for size, span in zip(shape, core, strict=True)]
        cropped = np.clip(centred, highest, lowest)
        down = cropped[0] if highest[0] < lowest[0] else np.clip(down, lowest[0], highest[0])
        slack = round(CROPPED * (columns.stop - columns.start)) * (not piece.core.any() and not cut[1].all())
        if highest[1] < lowest[1]:
            across = cropped[1:]
        elif cut[1].any():
            across = room[1] + np.arange(slack + 1) if cut[1, 1] else np.arange(-slack, 1)
        else:
            across = np.arange(lowest[1], highest[1] + 1)
        taken = np.any([np.zeros(shape, bool), *(_moved(mask, offset, shape) for mask, offset in self.placed)], 0)
        clear = [x for x in across if not (self.placed and taken[_moved(piece.mask, (down, x), shape)].any())]
        return np.array([(down, x) for x in clear], int).reshape(-1, 2)


def _large(pieces: Sequence[Piece]) -> list[Piece]:
    """Those that shape a draft. The first always does."""
    return [piece for index, piece in enumerate(pieces) if not index or piece.mask.mean() >= SMALL]


def _moved(image: np.ndarray, offset: np.ndarray | tuple[int, int], shape: Shape) -> np.ndarray:
    """Returns the image on a canvas of zeros, with its corner at `offset`."""
    first = np.maximum(offset, 0)
    last = np.maximum(np.minimum(np.add(offset, shape_of(image)), shape), first)
    canvas = np.zeros((*shape, *image.shape[2:]), image.dtype)
    canvas[*map(slice, first, last)] = image[*map(slice, first - offset, last - offset)]
    return canvas
