"""Arrangements that are new: the subject stands whole, and the rest is more than the photo nudged."""

import cv2
import numpy as np

from keepform.imaging.histograms import transported
from keepform.imaging.resampling import blurred, resized, shape_of
from keepform.synthesis.shiftmap import seams
from keepform.synthesis.shiftmap.arranging import FIRST_SIDE, Arrangement
from keepform.synthesis.shiftmap.canvas import Canvas
from keepform.synthesis.shiftmap.rendering import render
from keepform.synthesis.shiftmap.standing import stand_subject

MOST = 0.5  # of the canvas may share one shift
CORE = 0.25  # of the canvas stays at that shift when the rest has to leave it
TOLL, OFF_HORIZON = 0.1, 1.5
SPREAD = 0.6  # of the width: the range of shifts that pictures aim for
ROUNDS = 3
COPY = 0.82  # a picture of which more is unchanged reads as the photo itself


class Variation(Arrangement):
    def __init__(self, canvas: Canvas, draft: np.ndarray, rng: np.random.Generator, side: float, aim: float) -> None:
        self._aim, self._weight = aim, min(1.0, FIRST_SIDE / side)  # areas outgrow seams as the size rises
        self._tolls: list[tuple[np.ndarray, np.ndarray]] = []
        # Drafts have too little of whatever is rare; give them the photo's proportions.
        super().__init__(canvas, transported(draft, canvas.source.features(shape_of(draft))), rng, side, self._weight)
        self.unchanged = self._unchanged()

    def flaws(self) -> float:
        """Lower is better: plain seams, content in other proportions than the photo's, stutter, and copying."""
        mix = float(np.sqrt(np.square(self._lacking()).sum(2).mean()))
        shift, share = self._commonest_shift()
        sameness = max(0.0, share - MOST) + 4 * max(0.0, self.unchanged - 0.7)
        if self.canvas.subject is None and not self.canvas.wrap[1]:  # a landscape's largest piece takes the aim
            width = self.level.look.shape[1]
            across = (shift[1] - (width - self.level.shape[1]) / 2) / width
            sameness += 5 * abs(across - SPREAD * (0.5 - self._aim))
        return 3 * super().flaws() + 18 * mix + sameness + 40 * max(0.0, self.unchanged - COPY)

    def _pin(self) -> None:
        for shift, centre, pixels in stand_subject(self.level, self.canvas.wrap, self.guide[..., :-2], self._aim):
            self.collage.labels[*pixels.T] = self._add_shift(shift, centre, seams.WHOLE_ONLY)
            self.free[*pixels.T] = False

    def _improve(self) -> None:
        """While most of the picture is the photo at one shift, rebuilds all but that part's core from elsewhere."""
        for attempt in range(ROUNDS):
            (shift, share), known = self._commonest_shift(), len(self.collage.pieces)
            if attempt and share <= MOST:
                return
            self.guide[..., :-2] += self._lacking()
            target = (self._built() + 2 * self.guide[..., :-1]) / 3
            if share > MOST:
                toll = 2**attempt * self._drive_out(shift)
                self._tolls.append((shift, toll))
                self._propose(self._match(target, shift), where=toll > 0)
                for reach in self.rng.uniform(1, 4, 4) * self._nudge * [1, -1, 1, -1]:
                    self._add_shift(np.add(shift, [0, round(reach)]), np.array(self.level.shape) // 2)
            else:
                self._propose(self._match(target))
            self._add_level_twins(shift)
            self._offer_since(known)

    def _lacking(self) -> np.ndarray:
        """The change that would give the picture the photo's distribution of colour and texture."""
        built = self._built()[..., :-1]
        return transported(built, self.level.look[..., : built.shape[2]]) - built

    def _near(self, shift: np.ndarray) -> np.ndarray:
        """Which pieces have this shift, give or take a nudge."""
        return np.abs(self.collage.pieces[:, :2] - shift).max(1) < self._nudge

    def _commonest_shift(self) -> tuple[np.ndarray, float]:
        """The shift that shows the most, edges counting extra, and its share. A small canvas may just be a crop."""
        edges = self.level.slope / max(self.level.slope.mean(), 1e-9)
        telling = (1 + edges * (self.level.look[..., -1] == 0))[*self.collage.positions()]
        areas = np.bincount(self.collage.labels.ravel(), telling.ravel(), len(self.collage.pieces)) / telling.sum()
        shifts = self.collage.pieces[np.argsort(-areas, kind="stable")[:6], :2]
        shares = [float(areas @ self._near(shift)) for shift in shifts]
        return shifts[np.argmax(shares)], max(shares) * min(1, 2 * self.free.size / self.level.look[..., 0].size)

    def _drive_out(self, shift: np.ndarray) -> np.ndarray:
        """Pins what most stands out at `shift`, and returns what it costs each other pixel to stay there."""
        there = self._near(shift)[self.collage.labels]
        cutting = self.level.look[*self.collage.positions()][..., -2]
        chance = resized(self.rng.random((3, 3)), self.level.shape, cv2.INTER_CUBIC)
        worth = blurred(cutting, 1) + blurred(cutting + there, 5) + 0.2 * chance
        rank = np.argsort(np.argsort(-worth, axis=None)).reshape(worth.shape) / worth.size
        if self.free.all():  # or the whole picture would just move to another shift
            self.free &= ~(there & (rank < CORE * 0.8))
        return self._weight * TOLL * np.clip((rank - CORE) / 0.25, 0, 1, dtype=np.float32)

    def _toll(self, piece: int, pixels: np.ndarray) -> np.ndarray | float:
        total, old = np.zeros(len(pixels), np.float32), self.collage.labels[*pixels.T]
        if self.collage.pieces[0, 4] and not self.canvas.wrap[0]:  # the subject says where the horizon runs
            horizon, shifts = self.level.look[:, 0, -3], self.collage.pieces[:, 0]
            ours, new, known = (horizon.take(pixels[:, 0] + shifts[k], mode="clip") for k in (0, piece, old))
            total += OFF_HORIZON * self._weight * (np.abs(new - ours) - np.abs(known - ours))
        for shift, toll in self._tolls:
            liable = self._near(shift).astype(np.float32)
            total += toll[*pixels.T] * (liable[piece] - liable[old])
        return total

    def _unchanged(self) -> float:
        """The most that the picture looks like the photo slid under it, by the shift of one of its large pieces."""
        built = render(self.collage, full=False).mean(2)
        photo = self.canvas.source.at(shape_of(self.level.look)).mean(2)
        areas, shares = np.bincount(self.collage.labels.ravel()), [0.0]
        for shift in self.collage.pieces[np.flatnonzero(areas > areas.sum() / 8), :2]:
            first, last = np.maximum(-shift, 0), np.minimum(built.shape, photo.shape - shift)
            if (last - first).prod() > max(built.size, photo.size) / 3 and (last > first).all():
                ours, theirs = built[*map(slice, first, last)], photo[*map(slice, first + shift, last + shift)]
                shares.append(float((np.abs(ours - theirs) < 0.02).mean()))
        return max(shares)
