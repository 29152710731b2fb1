"""One level of image completion: patches are matched and vote, in turn (Wexler, Shechtman and Irani, 2007)."""

import numpy as np

from keepform.imaging.compiled import kernel
from keepform.imaging.resampling import blurred, distance_to, push_pull, sampled, shape_of
from keepform.imaging.windows import Window, clipped
from keepform.synthesis import patchmatch

PATCH = 7
# A match costs this much more for each radius of the hole that it lies up or down, and across: horizons run across.
LOCALITY = 2.0, 1.0
COHERENCE = 0.15  # for each neighbour that it does not continue
REUSE = 0.1  # and for each further use of the same source, which would show as a lattice
BIAS = 0.5, 0.05  # the share of the gap in mean colour that a patch may make up, and the most
ASTRAY = 0.1  # a gap to the guide that is smaller than this is texture, which the guide lacks
CONFIDENCE = 300.0  # a patch at the hole's edge outvotes one at its centre by this much
LEAST_SOURCES = 0.05  # of the patches. Where fewer are clear of holes, the least covered ones serve
ROUNDS = (2_000, 8), (12_000, 3), (np.inf, 1)  # of matching and voting, for a level of up to so many patches


class Completion:
    """`features` are multiplied by `known`, and the first `colours` of them may be biased.

    Only `box` is solved, with a margin. It is in pixels of this level, and need not end on whole ones.
    """

    def __init__(self, features: np.ndarray, known: np.ndarray, colours: int, box: np.ndarray, radius: float) -> None:
        self.shape, self.colours, self.radius, self.unknown = shape_of(known), colours, radius, known < 0.5
        self.source = features / np.maximum(known, 1e-4)[..., None]
        covered = patchmatch.patch_means((known <= 0.7).astype(np.float32), PATCH)
        usable = covered < 1e-3
        if usable.mean() < LEAST_SOURCES:
            usable, self.source = covered <= np.quantile(covered, LEAST_SOURCES), push_pull(self.source, known)
        self.penalty = np.where(usable, np.float32(1), np.float32(np.inf))
        self.source_means = self._means(self.source)

        self.crop: Window = clipped(box[0] - PATCH - 1, box[1] + PATCH + 1, self.shape)
        self.origin = self.crop[0].start, self.crop[1].start
        self.hole = self.unknown[self.crop]
        self.active = patchmatch.patch_means(self.hole.astype(np.float32), PATCH) > 1e-3
        depth = distance_to(~self.hole)[PATCH // 2 : -(PATCH // 2), PATCH // 2 : -(PATCH // 2)]
        self.confidence = self.active * np.float32(CONFIDENCE) ** -np.minimum(depth / np.float32(radius), 3)
        self.priors = patchmatch.Priors(COHERENCE, (LOCALITY[0] / radius, LOCALITY[1] / radius), self.origin, *BIAS)
        self.guide = self.trust = np.zeros((1, 1, 1), np.float32)

    def start(self, rng: np.random.Generator) -> None:
        """From the guide where it is trusted, a smooth fill elsewhere, and random matches."""
        self.target = np.ascontiguousarray(push_pull(self.source[self.crop], ~self.hole))
        self.target += self.trust * (self.guide - self.target)
        self.field = patchmatch.random_field(shape_of(self.active), self.penalty, rng)
        self._match(rng, 4, max(self.shape))

    def follow(self, coarse: "Completion") -> None:
        """From a coarser level's matches."""
        zoom = np.divide(self.shape, coarse.shape)
        rows, columns = coarse.grid_of(self.crop, zoom)
        self.target = np.where(self.hole[..., None], sampled(coarse.target, rows, columns), self.source[self.crop])
        centres = np.s_[PATCH // 2 : -(PATCH // 2)]
        field = np.rint(coarse.shifts_at(rows[centres], columns[centres]) * zoom) + self._corners()
        self.field = np.ascontiguousarray(field.clip(0, np.subtract(self.penalty.shape, 1)), np.int32)
        np.copyto(self.target, self.votes(), where=self.hole[..., None])

    def lead(self, guide: np.ndarray, trust: np.ndarray) -> None:
        """Has matching look for `guide`, as far as it is trusted. Both cover the source, at any size."""
        rows, columns = (
            (np.arange(span.start, span.stop) + 0.5) * cells / size - 0.5
            for span, cells, size in zip(self.crop, trust.shape, self.shape, strict=True)
        )
        self.guide = sampled(guide, rows, columns)
        self.trust = sampled(trust[..., None], rows, columns) * self.hole[..., None]

    def solve(self, rng: np.random.Generator) -> None:
        rounds = next(rounds for most, rounds in ROUNDS if np.count_nonzero(self.active) <= most)
        for _ in range(rounds):
            if self.trust.any():
                gap = self.guide - self.target
                size = np.square(blurred(gap[..., : self.colours], 1)).sum(2, keepdims=True) / ASTRAY**2
                self.target += self.trust * size**2 / (1 + size**2) * blurred(gap, 0.7)
            self._match(rng, 2, max(self.shape) if rounds > 1 else 4)  # large levels only refine
            np.copyto(self.target, self.votes(), where=self.hole[..., None])

    def votes(self) -> np.ndarray:
        """The mean of what the matches propose for each pixel, known ones beside the hole included."""
        chosen = self.field[..., 0], self.field[..., 1]
        bias = (BIAS[0] * (self._means(self.target) - self.source_means[chosen])).clip(-BIAS[1], BIAS[1])
        sums, totals = np.zeros_like(self.target), np.zeros(self.hole.shape, np.float32)
        _vote(sums, totals, self.source, self.field, self.confidence / self.penalty[chosen], bias)
        return np.where(totals[..., None] > 0, sums / np.maximum(totals, 1e-30)[..., None], self.target)

    def grid_of(self, box: Window, zoom: np.ndarray) -> list[np.ndarray]:
        """Where in the target the rows and columns of `box` fall, which is of a picture `zoom` times as large."""
        spans = zip(box, zoom, self.origin, strict=True)
        return [(np.arange(span.start, span.stop) + 0.5) / factor - 0.5 - start for span, factor, start in spans]

    def shifts_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """For a grid of places in the target, the way to the match of the patch that is centred nearest."""
        down, across = (
            np.rint(places - PATCH // 2).clip(0, count - 1).astype(int)
            for places, count in zip((rows, columns), self.active.shape, strict=True)
        )
        return (self.field - self._corners()).astype(np.float32)[down][:, across]

    def _corners(self) -> np.ndarray:
        return np.moveaxis(np.indices(self.active.shape, np.int32), 0, 2) + np.array(self.origin, np.int32)

    def _means(self, image: np.ndarray) -> np.ndarray:
        return patchmatch.patch_means(np.ascontiguousarray(image[..., : self.colours]), PATCH)

    def _match(self, rng: np.random.Generator, sweeps: int, reach: int) -> None:
        reuses = (patchmatch.uses_of(self.field, self.active, shape_of(self.penalty)) - 1).clip(0, 4)
        arrays = self.field, self.target, self.source, self.penalty * (1 + REUSE * reuses)
        means = self._means(self.target), self.source_means
        patchmatch.improve(*arrays, rng, sweeps, reach, self.active, priors=self.priors, means=means)


@kernel
def _vote(
    sums: np.ndarray, totals: np.ndarray, source: np.ndarray, field: np.ndarray, weights: np.ndarray, bias: np.ndarray
) -> None:
    for y in range(weights.shape[0]):
        for x in range(weights.shape[1]):
            weight, row, column = weights[y, x], field[y, x, 0], field[y, x, 1]
            if weight == 0:
                continue
            for i in range(PATCH):
                for j in range(PATCH):
                    totals[y + i, x + j] += weight
                    for channel in range(source.shape[2]):
                        sums[y + i, x + j, channel] += weight * source[row + i, column + j, channel]
                    for channel in range(bias.shape[2]):
                        sums[y + i, x + j, channel] += weight * bias[y, x, channel]
