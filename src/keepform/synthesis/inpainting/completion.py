"""The levels of image completion (Wexler, Shechtman and Irani, 2007), as the texture optimiser takes them."""

from dataclasses import replace

import numpy as np

from keepform.imaging.resampling import blurred, distance_to, push_pull, sampled, shape_of
from keepform.imaging.windows import Window, clipped
from keepform.synthesis import patchmatch
from keepform.synthesis.voting.fields import PATCH
from keepform.synthesis.voting.optimiser import Level, Weights

# A match costs this much more for each radius of the hole that it lies up or down, and across: horizons run across.
LOCALITY = 2.0, 1.0
COHERENCE = 0.15  # for each neighbour that it does not continue
REUSE = 0.1  # and for each further use of the same source, which would show as a lattice
BIAS = 0.8, 0.1  # the share of the gap in mean colour that a patch may make up, and the most
WINDOW = 2.0  # the deviation of the votes' window
ASTRAY = 0.1  # a gap to the guide that is smaller than this is texture, which the guide lacks
SLOPES = 2  # the last features, which measure texture
MOST_GAIN = 1.4  # by which they are raised to those around the hole
CONFIDENCE = 300.0  # a patch at the hole's edge outvotes one at its centre by this much
LEAST_SOURCES = 0.05  # of the patches. Where fewer are clear of holes, the least covered ones serve
ROUNDS = (2_000, 8), (12_000, 3), (np.inf, 1)  # of matching and voting, for a level of up to so many patches


def completion(
    features: np.ndarray, known: np.ndarray, colours: int, box: np.ndarray, radius: float, haste: float
) -> Level:
    """`features` are multiplied by `known`, and the first `colours` of them may be biased.

    The canvas is `box` with a margin. That is in pixels of this level, and need not end on whole ones.
    With more `haste` than 1, it gets only the rounds of a level that is so many times as large.
    """
    source = features / np.maximum(known, 1e-4)[..., None]
    covered = patchmatch.patch_means((known <= 0.7).astype(np.float32), PATCH)
    usable = covered < 1e-3
    if usable.mean() < LEAST_SOURCES:
        usable, source = covered <= np.quantile(covered, LEAST_SOURCES), push_pull(source, known)
    crop = clipped(box[0] - PATCH - 1, box[1] + PATCH + 1, shape_of(known))
    hole = known[crop] < 0.5
    priors = patchmatch.Priors(COHERENCE, (LOCALITY[0] / radius, LOCALITY[1] / radius), (0, 0), *BIAS)
    level = Level(
        source,
        np.where(usable, np.float32(1), np.float32(np.inf)),
        np.array(known.shape),
        hole,
        Weights(WINDOW, REUSE, 1, priors, colours),
        canvas=source[crop],
        confidence=np.float32(CONFIDENCE) ** -np.minimum(distance_to(~hole) / np.float32(radius), 3),
        corner=(crop[0].start, crop[1].start),
    )
    rounds = next(rounds for most, rounds in ROUNDS if haste * np.count_nonzero(level.active) <= most)
    return replace(level, rounds=rounds, wide=rounds > 1, guide=Lead(level))


def window_of(level: Level) -> Window:
    """Where the level's canvas lies on its source."""
    (top, left), (height, width) = level.corner, level.shape
    return np.s_[top : top + height, left : left + width]


class Lead:
    """A level's guide. It keeps the fill as rough as its surroundings, and can draw it to a picture."""

    def __init__(self, level: Level) -> None:
        self.window, self.shape = window_of(level), shape_of(level.source)
        self.hole, self.colours = level.free, level.weights.biased
        self.smooth = push_pull(level.source[self.window], ~self.hole)
        self.picture, self.trust = self.smooth, np.zeros((1, 1, 1), np.float32)

    def follow(self, picture: np.ndarray, trust: np.ndarray) -> None:
        """Looks for `picture`, as far as it is trusted. Both cover the source, at any size."""
        rows, columns = (
            (np.arange(span.start, span.stop) + 0.5) * cells / size - 0.5
            for span, cells, size in zip(self.window, trust.shape, self.shape, strict=True)
        )
        self.picture = sampled(picture, rows, columns)
        self.trust = sampled(trust[..., None], rows, columns) * self.hole[..., None]

    def start(self) -> np.ndarray:
        """The first target: the picture where that is trusted, and a smooth fill elsewhere."""
        return self.smooth + self.trust * (self.picture - self.smooth)

    def __call__(self, voted: np.ndarray) -> np.ndarray:
        if self.trust.any():
            gap = self.picture - voted
            gap[..., -SLOPES:] *= 0.4  # lines run through the calmest places, so they understate texture
            size = np.square(blurred(gap[..., : self.colours], 1)).sum(2, keepdims=True) / ASTRAY**2
            voted += self.trust * size**2 / (1 + size**2) * blurred(gap, 0.7)
        # Smooth patches are the nearest to a mean of votes, so each round would leave the fill a little softer.
        ours, theirs = (x[self.hole, -SLOPES:].sum() for x in (voted, self.smooth))
        voted[self.hole, -SLOPES:] *= np.clip(theirs / max(ours, 1e-6), 1, MOST_GAIN)
        return voted
