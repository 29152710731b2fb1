"""Coarse-to-fine texture optimisation (Kwatra et al., 2005): PatchMatch (Barnes et al., 2009) and voting in turn.

Left alone, it would spread the photo's blandest patches. So at coarse levels the picture is given the photo's
histogram before each search, and patches cost more as they are reused (Kaspar et al., 2015).
"""

from collections.abc import Callable

import cv2
import numpy as np

from keepform.imaging.histograms import transported
from keepform.imaging.resampling import Shape, blurred, resized, shape_of
from keepform.synthesis import patchmatch
from keepform.synthesis.voting.fields import PATCH, grid_of, near_seams, upsampled, voted
from keepform.synthesis.voting.pyramid import Level, Pyramid

Pins = Callable[[Shape, Shape], tuple[np.ndarray, np.ndarray]]
"""Given the shapes of the canvas and the source at a level: where the shift is fixed, and each pixel's shift."""

ROUNDS, FINE_ROUNDS = 3, 1
COHERENCE, FINE_COHERENCE = 0.15, 0.3
REUSE = 1.0
DRAFT = 0.4  # its share in the target at the first level. It falls with the square of the level's side
WINDOW = 1.2  # the deviation of the votes' window
TRIED_LEVELS = 2  # on which drafts are compared
HISTOGRAM, COPY = 2.0, 0.3  # their weights in that comparison


class Optimisation:
    """One picture's field, from one draft. Building it optimises the first level."""

    def __init__(
        self, pyramid: Pyramid, draft: np.ndarray, pins: Pins | None, rng: np.random.Generator, effort: int
    ) -> None:
        self.effort = effort
        self.pyramid, self.pins, self.rng, self.index = pyramid, pins, rng, 0
        self.draft = blurred(draft, 0.6)  # it keeps some of its noise
        level, channels = self.level, 1 + draft.shape[2]
        self.field = patchmatch.random_field(patchmatch.field_shape(level.heights, PATCH), level.penalty, rng)
        self._pin()
        target = self._matched(np.dstack([level.heights, resized(self.draft, level.shape)]))
        self._search(target, level.features[..., :channels], level.penalty, 4)
        self._optimise()

    @property
    def level(self) -> Level:
        return self.pyramid.levels[self.index]

    def advance(self, levels: int) -> "Optimisation":
        """Optimises up to this many more levels."""
        for _ in range(min(levels, len(self.pyramid.levels) - 1 - self.index)):
            coarser, self.index = self.level, self.index + 1
            ratio = np.divide(shape_of(self.level.features), shape_of(coarser.features))
            shape = patchmatch.field_shape(self.level.heights, PATCH)
            self.field = upsampled(self.field, shape, ratio, shape_of(self.level.usable))
            if not self.level.usable.all():
                self.field = self.level.nearest_usable[self.field[..., 0], self.field[..., 1]]
            self._pin()
            self._optimise()
        return self

    def score(self) -> float:
        """How far the votes are from each other and from the photo's histogram, and how much is a plain copy."""
        features = self.level.features
        picture = voted(self.field, features, WINDOW)
        variance = (voted(self.field, np.square(features), WINDOW) - np.square(picture)).sum(2).clip(0)
        distance = np.square(self._matched(picture) - picture).sum(2).mean()
        return float(np.square(variance).mean() ** 0.25 + HISTOGRAM * np.sqrt(distance) + COPY * self._copied())

    def _copied(self) -> float:
        """The share of the free patches that have about the commonest shift."""
        shifts = (self.field - grid_of(shape_of(self.field)))[self.free]
        if not len(shifts):
            return 0
        counts = np.zeros(np.ptp(shifts, axis=0) + 1, np.float32)
        np.add.at(counts, tuple((shifts - shifts.min(0)).T), 1)
        return float(
            cv2.boxFilter(counts, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT).max() / len(shifts)
        )

    def _pin(self) -> None:
        self.free = np.ones(shape_of(self.field), bool)
        if self.pins:
            centres = (slice(PATCH // 2, -(PATCH // 2)),) * 2
            fixed, shifts = (x[centres] for x in self.pins(self.level.shape, self.level.photo_shape))
            places = grid_of(shape_of(self.field)) + shifts
            self.free = ~(fixed & ((places >= 0) & (places < self.level.usable.shape)).all(2))
            np.copyto(self.field, places, where=~self.free[..., None])

    def _optimise(self) -> None:
        level, drafted = self.level, np.s_[..., 1 : 1 + self.draft.shape[2]]
        for _ in range(self.effort * (ROUNDS if level.coarse else FINE_ROUNDS)):
            target, penalty = voted(self.field, level.features, WINDOW), level.penalty
            target[..., 0] = level.heights
            if level.coarse:
                share = DRAFT * (self.pyramid.levels[0].side / level.side) ** 2
                target[drafted] += share * (resized(self.draft, level.shape) - target[drafted])
                target = self._matched(target)
                uses = patchmatch.uses_of(self.field, self.free, shape_of(penalty))
                penalty = penalty * (
                    1 + REUSE * (uses + uses[:, ::-1]) / max(1, 2 * self.free.sum() / level.usable.sum())
                )
            self._search(target, level.features, penalty, 2)

    def _matched(self, picture: np.ndarray) -> np.ndarray:
        """With the histogram of the photo's stuff where it is free. Height counts, so that no sky lands in the sea."""
        free, matched = np.pad(self.free, PATCH // 2, "edge"), picture.copy()
        if free.any():
            matched[free, 1:] = transported(picture[free], self.level.stuff[:, : picture.shape[2]], 2)[:, 1:]
        return matched

    def _search(self, target: np.ndarray, source: np.ndarray, penalty: np.ndarray, sweeps: int) -> None:
        """Fine levels search only along the seams, and only near each match."""
        active, reach, coherence = self.free, max(penalty.shape), COHERENCE
        if not self.level.coarse:
            active, reach, coherence = active & near_seams(self.field - grid_of(shape_of(active)), 2), 4, FINE_COHERENCE
        priors = patchmatch.Priors(coherence)
        patchmatch.improve(self.field, target, source, penalty, self.rng, sweeps, reach, active, priors=priors)


def best_field(
    pyramid: Pyramid, drafts: np.ndarray, pins: Pins | None, rng: np.random.Generator, effort: int = 1
) -> np.ndarray:
    """The last level's field, for the draft that the photo's patches build best. `effort` multiplies the rounds."""
    tried = (Optimisation(pyramid, draft, pins, rng, effort).advance(TRIED_LEVELS - 1) for draft in drafts)
    return min(tried, key=Optimisation.score).advance(len(pyramid.levels)).field
