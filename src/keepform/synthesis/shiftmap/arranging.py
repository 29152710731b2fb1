"""From a draft to a collage. Patch matching proposes shifts; graph cuts decide which shows where."""

import itertools
import math
from dataclasses import replace

import cv2
import numpy as np

from keepform.imaging.resampling import blurred, grown, resized, scaled, shape_of, wrap_padded
from keepform.synthesis import patchmatch
from keepform.synthesis.shiftmap import seams
from keepform.synthesis.shiftmap.canvas import Canvas
from keepform.synthesis.shiftmap.collage import Collage, listed
from keepform.synthesis.shiftmap.patching import patches_for
from keepform.synthesis.shiftmap.refining import refine
from keepform.synthesis.source import side_of

FIRST_SIDE = 56
PATCH = 7
CELL = 11  # each cell of the canvas proposes one piece
LIKENESS = 0.25  # the weight of a pixel's distance from the draft, against the seams' mismatch
SIDEWAYS = 28
STUTTER = 33
ASTRAY = 0.3
NUDGE = 0.1  # of the photo's side: shifts closer than this make the same arrangement


class Arrangement:
    """The collage, at a small size, that best trades likeness to a draft against visible seams.

    The draft has the features of `Source`. More `fidelity`, a number or a map, follows it with more pieces.
    """

    def __init__(
        self,
        canvas: Canvas,
        draft: np.ndarray,
        rng: np.random.Generator,
        side: float = FIRST_SIDE,
        fidelity: float | np.ndarray = 1.0,
    ) -> None:
        shape = canvas.source.shape
        scale = min(1.0, max(side / side_of(shape), 16 / min(shape), 8 / min(canvas.shape)))
        self.canvas, self.level, self.rng = canvas, canvas.level(scaled(shape, scale)), rng
        target = np.dstack([resized(draft, self.level.shape), canvas.heights(self.level.shape)])
        self.guide = np.dstack([target, LIKENESS * resized(np.atleast_2d(fidelity), self.level.shape)])
        self.collage = Collage(canvas, self.level, np.zeros(self.level.shape, np.int32), np.zeros((0, 5), np.int32))
        self.free = ~self.level.kept
        self._nudge = max(2, round(NUDGE * side_of(shape_of(self.level.look))))
        self._pin()
        shifts = self._match(target)
        self._propose(shifts, start=True)
        self._offer(np.argsort(-np.bincount(self.collage.labels.ravel()), kind="stable"))
        self._supply(shifts)
        self._improve()

    def flaws(self) -> float:
        """Plain seams and stutter."""
        return float(self._eyesores()[self.free].sum()) / side_of(self.level.shape) + STUTTER * self._stutter()

    def polish(self, spots: int) -> None:
        """Tries the plainest seams in turn with the pieces that best match a wide window around each."""
        tried = np.zeros(self.level.shape, np.float32)
        for _ in range(spots):
            plain = blurred(self._eyesores(), 1.5) * self.free / (1 + tried) ** 2
            spot = np.array(np.unravel_index(plain.argmax(), plain.shape))
            cv2.circle(mark := np.zeros_like(tried), spot[::-1].tolist(), 4, 1, -1)
            tried += mark
            radius = self.rng.uniform(0.04, 0.16) * side_of(shape_of(self.level.look))
            self._offer([self._add_shift(shift, spot) for shift in patches_for(self.collage, spot, radius, 3)])
        self._offer(np.unique(self.collage.labels))

    def refined(self) -> Collage:
        return refine(self.collage)

    def _eyesores(self) -> np.ndarray:
        """What each pixel adds to the flaws. Squares let one broken edge outweigh a long faint seam."""
        return np.square(np.minimum(self._seam_costs(), 1))

    def _seam_costs(self) -> np.ndarray:
        costs = np.zeros(self.level.shape, np.float32)
        costs[self.free] = replace(self.collage, level=self.level.squinted).costs(listed(self.free))
        return costs

    def _stutter(self) -> float:
        """How much of the picture is some telling detail shown yet again."""
        look = self.level.look
        uses = np.zeros(shape_of(look), np.float32)
        np.add.at(uses, tuple(self.collage.positions()), 1)
        extra = np.maximum(uses - 1 - self.free.size / uses.size, 0)
        return float((extra * self.level.slope).sum()) / self.free.size

    def _pin(self) -> None:
        """Settles the pixels that are not free."""
        if self.canvas.kept is not None:
            self._add([*-np.rint(self.canvas.origin * self.level.scale), 0, 0, seams.IN_PLACE])

    def _improve(self) -> None:
        """Matches again for what has been built, whose edges are sharper than the draft's."""
        known = len(self.collage.pieces)
        self._propose(self._match((self._built() + self.guide[..., :-1]) / 2))
        if self.canvas.kept is not None:
            self._add_level_twins(self.collage.pieces[0, :2])
            self._add_sideways()
        self._offer_since(known)
        self._mend()

    def _mend(self) -> None:
        """Where the picture is still far from the draft, insists, with small pieces: thin bands need them."""
        for _ in range(3):
            gap = np.linalg.norm(blurred(self._built() - self.guide[..., :-1], 1.5), axis=2)
            if not (astray := (gap > ASTRAY) & self.free).any():
                return
            self.guide[grown(astray, 2), -1] *= 2.5
            known, shifts = len(self.collage.pieces), self._match(self.guide[..., :-1], largest=3)
            self._propose(shifts, where=astray, largest=5)
            self._offer_since(known)

    def _built(self) -> np.ndarray:
        return self.level.look[*self.collage.positions()][..., : self.guide.shape[2] - 1]

    def _toll(self, piece: int, pixels: np.ndarray) -> np.ndarray | float:
        """What giving these pixels to the piece costs, beyond draft and seams."""
        return 0

    def _offer_since(self, known: int) -> None:
        self._offer(self.rng.permutation(np.arange(known, len(self.collage.pieces))))
        self._offer(np.unique(self.collage.labels))

    def _add_sideways(self) -> None:
        """Offers the kept photo slid along its lines, which is what carries a horizon or a table's edge on."""
        if not len(columns := np.flatnonzero(self.free.any(0))):
            return
        kept = self.collage.pieces[0, :2]
        low, high = np.array([4 - columns[-1], self.level.look.shape[1] - 4 - columns[0]]) - kept[1]
        for angle in self.canvas.lines[:2]:
            for step in np.arange(SIDEWAYS) + self.rng.random():
                slide = (low + step * (high - low) / SIDEWAYS) * np.array([math.sin(angle), math.cos(angle)])
                self._add([*np.rint(kept + slide), 0, 0, 0])

    def _add_level_twins(self, shift: np.ndarray) -> None:
        """Offers each piece in use again at the height of `shift`, where horizons meet."""
        for piece in self.collage.pieces[np.unique(self.collage.labels)]:
            if not self.canvas.wrap[0]:
                self._add([shift[0], *piece[1:4], 0])

    def _match(self, target: np.ndarray, shunned: np.ndarray | None = None, largest: int = PATCH) -> np.ndarray:
        """For each canvas pixel, the shift to the photo's patch that is most like the target around it."""
        barred, wrap = self.level.look[..., -1], self.canvas.wrap
        for patch in range(min(largest, (min(*self.level.shape, *barred.shape) - 1) | 1), 0, -2):
            margin = patch // 2
            blocked = cv2.dilate(barred, np.ones((patch, patch)))[margin : -margin or None, margin : -margin or None]
            if (blocked == 0).mean() > 0.05:
                break
        price = np.where((blocked > 0) & (blocked == 0).any(), np.inf, 1).astype(np.float32)
        target, outset = wrap_padded(target, margin, wrap), margin * np.array(wrap)
        field = patchmatch.random_field(patchmatch.field_shape(target, patch), price, self.rng)
        away = (0, 0, 0) if shunned is None else (int(shunned[0] - outset[0]), int(shunned[1] - outset[1]), self._nudge)
        source = self.level.look[..., : target.shape[2]]
        patchmatch.improve(field, target, source, price, self.rng, 4, max(price.shape), shunned=away)
        shifts = field - np.moveaxis(np.indices(field.shape[:2]), 0, 2) + outset
        return np.pad(shifts, [(margin - outset[0],) * 2, (margin - outset[1],) * 2, (0, 0)], "edge")

    def _propose(
        self, shifts: np.ndarray, start: bool = False, where: np.ndarray | bool = True, largest: int = CELL
    ) -> None:
        """Cuts the canvas into cells and makes a piece of the commonest shift in each, to `start` as that piece."""
        free = self.free & where
        cell = min(largest, max(3, round(math.sqrt(free.sum() / 20))))
        for top, left in itertools.product(range(0, len(free), cell), range(0, free.shape[1], cell)):
            window = np.s_[top : top + cell, left : left + cell]
            if free[window].any():
                options = shifts[window][free[window]]
                _, first, counts = np.unique(options @ [1 << 16, 1], return_index=True, return_counts=True)
                piece = self._add_shift(options[first[counts.argmax()]], np.add((top, left), len(free[window]) // 2))
                if start:
                    self.collage.labels[window][free[window]] = piece

    def _supply(self, shifts: np.ndarray) -> None:
        """Gives pixels that no common shift can supply the shifts of their own matches."""
        free = listed(self.free)
        for _ in range(8):
            lacking = free[self.collage.costs(free) >= seams.BARRED]
            chosen = self.rng.permutation(lacking)[: 2 + len(lacking) // 20]
            self._offer([self._add_shift(shifts[*pixel], pixel) for pixel in chosen])

    def _add_shift(self, shift: np.ndarray, pixel: np.ndarray, right: int = 0) -> int:
        """On a canvas that repeats, a piece reaches round the edge, and its two ends lie opposite `pixel`."""
        shape = np.array(self.level.shape)
        first = np.where(self.canvas.wrap, (pixel + shape // 2) % shape, 0)
        return self._add([*(shift - shape * (pixel < first)), *first, right])

    def _add(self, piece: list[int]) -> int:
        if len(same := np.flatnonzero((self.collage.pieces == piece).all(1))):
            return int(same[0])
        self.collage.pieces = np.vstack([self.collage.pieces, np.array(piece, np.int32)])
        return len(self.collage.pieces) - 1

    def _offer(self, pieces: np.ndarray | list[int]) -> None:
        for piece in pieces:
            pixels = self._reach(piece)
            self.collage.offer(piece, pixels, self.guide, self._toll(piece, pixels))

    def _reach(self, piece: int) -> np.ndarray:
        """The free pixels that the piece can cover without leaving the photo."""
        spans = []
        for axis, size in enumerate(self.level.shape):
            offset, first = self.collage.pieces[piece, axis:4:2]
            places = np.arange(size) + offset + size * (np.arange(size) < first)
            spans.append(np.flatnonzero((places >= 0) & (places < self.level.look.shape[axis])).astype(np.int32))
        rows, columns = np.nonzero(self.free[np.ix_(*spans)])
        return np.column_stack([spans[0][rows], spans[1][columns]])
