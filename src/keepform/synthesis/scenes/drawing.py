"""One picture from one draft: the levels that make the texture optimiser follow it, and the pixels of the result.

At coarse levels the picture is drawn back towards the draft and given the photo's histogram before each search.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from keepform.imaging.histograms import transported
from keepform.imaging.resampling import (
    blurred,
    dilated,
    distance_to,
    resized,
    resized_mask,
    shape_of,
    wrap_cropped,
    wrap_padded,
)
from keepform.synthesis.patchmatch import Priors
from keepform.synthesis.scenes.pyramid import Pyramid, Stage
from keepform.synthesis.voting.fields import HALF, PATCH, grid_of, with_mirror
from keepform.synthesis.voting.optimiser import Level, Optimiser, Pins, Weights
from keepform.synthesis.voting.rendering import add_detail, joined_to, tone_correction

PinsAt = Callable[[Stage], Pins]

# With a low floor, one flat patch could fill a shadow or a sky, however often it is used.
COARSE = Weights(window=2.0, reuse=0.5, priors=Priors(coherence=0.4, floor=0.03, stutter=2.0))
FINE = Weights(window=2.0, priors=Priors(coherence=0.3, floor=0.01, stutter=2.0))
PERIOD = 0.2  # of the side: a strip that repeats within this shows as a pattern
ROUNDS = 3, 2, 1  # at coarse levels, at those up to the next side, and beyond
WIDE_SIDE = 260  # up to here, the patches along seams may still come from anywhere
DRAFT = 0.2  # its share in the target at the first level. It falls with the square of the level's side
FOREIGN = 0.04  # a pixel of a draft that is this much nearer to a thing than to any stuff shows that thing
HISTOGRAM, COPY = 2.0, 0.6  # their weights in a score
LAST_WINDOW = 0.6  # the deviation of the window in which the pixels themselves are voted
SPREAD = 0.2  # of the side: how far a step in tone is spread across
VERTICAL = 0.045  # and up and down: skies, water and distances lie in level bands
FADE = 0.03  # of the side: how far from a thing its own tone gives way
NO_TRUST = np.zeros((1, 1), np.float32)


class Brief(NamedTuple):
    """What one draft has to keep (Eq. 4). The arrays cover the canvas, at any size."""

    known: np.ndarray  # `Source.features`
    keep: np.ndarray  # the share of each pixel
    pins: Callable[[np.ndarray], PinsAt | None] = lambda draft: None  # the matches that are fixed, given the draft
    follow: float | None = None  # how closely it follows the rest, from 0 to 1 (Eq. 3)


class Drawing:
    """One picture's matches. Building it optimises the first level.

    `earlier` is another drawing, and a mask of the canvas outside which its matches are kept, as far as it has got.
    With `caution` it starts so many levels coarser, where its patches are larger and dare less.
    `trust` is the least share that the draft has in the target, over the canvas.
    """

    def __init__(
        self,
        pyramid: Pyramid,
        draft: np.ndarray,
        pins: PinsAt | None,
        rng: np.random.Generator,
        earlier: "tuple[Drawing, np.ndarray] | None" = None,
        caution: int = 0,
        trust: np.ndarray = NO_TRUST,
    ) -> None:
        self.pyramid, self.pins, self._earlier, self._trust = pyramid, pins, earlier, trust
        self.first = self.stage = pyramid.first_stage(caution)
        self.matches = Optimiser(level := self._level(self.stage), rng)
        self.draft = self._without_things(blurred(draft, 0.6))  # it keeps some of its noise
        start = level.held(np.dstack([self.stage.heights, resized(self.draft, level.shape)]))
        self.matches.search(self._matched(self.stage, start), 4)
        self.matches.run([level])

    def advance(self, side: float) -> "Drawing":
        """Optimises further levels, until one has at least this side."""
        for stage in self.pyramid.stages:
            if stage.side > self.stage.side < side:
                self.stage = stage
                self.matches.enter(level := self._level(stage))
                self._level_horizons()
                self.matches.run([level])
        if self._earlier and self.stage is self._earlier[0].stage:  # from here on it is one picture
            self._earlier = None
            self.matches.enter(self._level(self.stage))
        return self

    def score(self) -> float:
        """How far the votes are from each other and from the photo's histogram, and how much is a plain copy."""
        picture = self.matches.picture()
        variance = (self.matches.picture(np.square(self.stage.features)) - np.square(picture)).sum(2).clip(0)
        distance = np.square(self._matched(self.stage, picture) - picture).sum(2).mean()
        return float(np.square(variance).mean() ** 0.25 + HISTOGRAM * np.sqrt(distance) + COPY * self._copied())

    def preview(self, things: np.ndarray) -> np.ndarray:
        """The picture at the level that it has reached. `things` is a mask of the photo, whose colours stay exact."""
        stage, matches = self.stage, self.matches
        photo = stage.features[..., 1 : 1 + stage.channels]
        picture = matches.picture(photo, LAST_WINDOW)

        tone = tone_correction(
            matches, picture, stage.slopes, LAST_WINDOW, SPREAD * stage.side, (VERTICAL / SPREAD) ** 2
        )
        if stage.canvas is None and (inside := with_mirror(resized_mask(things, stage.photo_shape))).any():
            shown = matches.picture(inside[..., None], LAST_WINDOW)[..., 0] > 0.5
            tone *= np.minimum(distance_to(shown) / (FADE * stage.side), 1)[..., None]
        picture += tone
        if stage.canvas is None:
            return picture
        return joined_to(stage.canvas[..., 1 : 1 + stage.channels], picture, stage.free, stage.side)

    def pixels(self, things: np.ndarray) -> np.ndarray:
        """The finished picture, as floats of the canvas's shape."""
        pyramid, picture = self.pyramid, self.advance(np.inf).preview(things)
        if pyramid.factor == 1:
            return picture
        # A tile cannot be cropped, so it is enlarged by slightly less than the factor.
        small, wrap = np.array(shape_of(picture)), pyramid.wrap
        full = np.where(wrap, pyramid.shape, pyramid.factor * small)
        places = [(np.arange(size) + 0.5) * cells / size - 0.5 for size, cells in zip(full, small, strict=True)]
        padded = wrap_padded(picture, 2, wrap)
        picture = resized(padded, tuple((pyramid.factor * np.array(shape_of(padded))).tolist()), cv2.INTER_CUBIC)
        picture = wrap_cropped(picture, 2 * pyramid.factor, wrap)
        for axis in np.flatnonzero(full != pyramid.factor * small):
            picture = picture.take(((places[axis] + 0.5) * pyramid.factor).astype(int), axis)
        picture = np.ascontiguousarray(picture)
        add_detail(picture, pyramid.fine_detail, self.matches, places, np.full(2, pyramid.factor))
        top, left = pyramid.lead_in
        return picture[top : top + pyramid.shape[0], left : left + pyramid.shape[1]]

    def carried(self, image: np.ndarray) -> np.ndarray:
        """An H x W x C array over the photo, where the picture shows its parts."""
        return self.matches.picture(with_mirror(resized(image, self.stage.photo_shape)), LAST_WINDOW)

    def shifts(self) -> np.ndarray:
        """H x W x 2: from each pixel to its match. They are 0 on a kept photo."""
        level = self.matches.level
        return self.matches.origins - grid_of(level.shape) - np.array(level.corner, np.int32)

    def _level_horizons(self) -> None:
        """A coarse level places a horizon only to within its own pixel, and no search could move a whole piece."""
        for ours, theirs in self.stage.horizons:
            band = slice(max(0, ours - PATCH), ours + PATCH + 1)
            rows = self.matches.origins[band, :, 0]
            wanted = (np.arange(self.stage.shape[0])[band] + theirs - ours)[:, None]
            inside = (wanted >= HALF) & (wanted < self.stage.photo_shape[0] - HALF)
            np.copyto(rows, wanted, where=self.matches.level.active[band] & inside & (np.abs(rows - wanted) <= HALF))

    def _copied(self) -> float:
        """The share of the free patches that have about the commonest shift."""
        if not len(shifts := self.shifts()[self.matches.level.active]):
            return 0
        counts = np.zeros(np.ptp(shifts, axis=0) + 1, np.float32)
        np.add.at(counts, tuple((shifts - shifts.min(0)).T), 1)
        near = cv2.boxFilter(counts, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
        return float(near.max() / len(shifts))

    def _level(self, stage: Stage) -> Level:
        (top, left), weights = stage.corner or (0, 0), COARSE if stage.coarse else FINE
        return Level(
            stage.features,
            stage.penalty,
            np.array(stage.photo_shape),
            stage.free,
            replace(weights, priors=weights.priors._replace(period=PERIOD * stage.side)),
            rounds=ROUNDS[(not stage.coarse) + (stage.side > WIDE_SIDE)],
            wide=stage.side <= WIDE_SIDE,
            seams_only=not stage.coarse,
            canvas=stage.canvas,
            guide=partial(self._guided, stage),
            pins=self._pins(stage),
            corner=(-top, -left),
            wrap=self.pyramid.wrap,
            mirrored=True,
        )

    def _pins(self, stage: Stage) -> Pins | None:
        own = self.pins(stage) if self.pins else None
        if self._earlier is None:
            return own
        earlier, region = self._earlier
        shifts = cv2.resize(earlier.shifts(), stage.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        shifts = np.rint(shifts * np.divide(stage.photo_shape, earlier.stage.photo_shape)) - (stage.corner or 0)
        fixed, origins = ~resized_mask(region, stage.shape, "any"), shifts.astype(np.int32) + grid_of(stage.shape)
        return (fixed, origins) if own is None else (fixed | own[0], np.where(own[0][..., None], own[1], origins))

    def _without_things(self, draft: np.ndarray) -> np.ndarray:
        """The network also drafts what no patch may show. Each row's backdrop is continued over that."""
        stage, shape = self.stage, shape_of(draft)
        if stage.canvas is not None or not len(stage.things) or not len(stage.stuff):  # a kept photo's brief hides them
            return draft
        points = np.dstack([resized(stage.heights, shape), draft]).reshape(math.prod(shape), -1)
        stuff, things = (KDTree(x[:, : points.shape[1]]).query(points)[0] for x in (stage.stuff, stage.things))
        foreign = dilated((stuff > things + FOREIGN).reshape(shape), 1) & resized_mask(self.matches.level.active, shape)
        for row, hidden in zip(draft, foreign, strict=True):
            if hidden.any() and not hidden.all():
                row[hidden] = np.median(row[~hidden], 0)
        return draft

    def _guided(self, stage: Stage, picture: np.ndarray) -> np.ndarray:
        picture[..., 0] = stage.heights
        if not stage.coarse:
            return picture
        drafted = picture[..., 1 : 1 + self.draft.shape[2]]
        share = np.maximum(DRAFT * (self.first.side / stage.side) ** 2, resized(self._trust, stage.shape)) * stage.free
        drafted += share[..., None] * (resized(self.draft, stage.shape) - drafted)
        return self._matched(stage, picture)

    def _matched(self, stage: Stage, picture: np.ndarray) -> np.ndarray:
        """With the histogram of the photo's stuff. Height counts, so that no sky lands in the sea.

        Beside a kept photo that would only bring its most striking parts again.
        """
        counted, matched = ~self.matches.barred(), picture.copy()
        if counted.any() and stage.canvas is None:
            matched[counted, 1:] = transported(picture[counted], stage.stuff[:, : picture.shape[2]], 2)[:, 1:]
        return self.matches.level.held(matched)
