"""Filling a map of labels with patches from where the photo has those labels, coarse to fine.

Patches on an outline come from the photo's own outlines, which is what makes a drawn edge ragged, or a horizon clean.
Gradients are voted with the colours and integrated (Darabi et al., 2012), so smooth surfaces show no seams.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from keepform.imaging.poisson import solve_poisson
from keepform.imaging.resampling import (
    NO_WRAP,
    Shape,
    resized,
    resized_mask,
    scaled,
    shape_of,
)
from keepform.progress import Progress, Step
from keepform.synthesis import patchmatch
from keepform.synthesis.repainting import RATIO, voted
from keepform.synthesis.sketching.guides import guides_of, origins_of, stretched
from keepform.synthesis.sketching.reading import Labelled
from keepform.synthesis.sketching.shading import MATTE_WEIGHT, shading_of, smoothest, unshaded
from keepform.synthesis.source import Source, side_of
from keepform.synthesis.voting.fields import PATCH, upsampled
from keepform.synthesis.voting.pyramid import with_mirror

FIRST_SIDE, LAST_SIDE = 56, 800  # of the levels that are searched. A larger picture takes its detail from their matches
ROUNDS = (12_000, 5), (60_000, 3), (150_000, 2), (np.inf, 1)  # of matching and voting, for up to so many patches
REUSE = 0.3  # a patch costs this much more for each further use
PRIORS = patchmatch.Priors(coherence=0.25, floor=0.03)  # with a low floor, one flat patch could fill a shape
WINDOW = 4  # of a vote: wide, so that neighbouring matches come to agree
SCREENING = 0.002  # colours count for this much beside gradients
SMALL_SHAPE = 0.06  # of the picture. It takes the part of its surface that is most like its paint; a large one, all


@dataclass(frozen=True)
class Level:
    """The canvas at one scale, and the photo with its mirror image, which has every slope the other way."""

    scale: float
    canvas: np.ndarray
    free: np.ndarray  # H x W x 1: how far each pixel may change
    photo: np.ndarray
    active: np.ndarray  # the patches that hold a free pixel

    @classmethod
    def at(cls, scale: float, source: Source, canvas: np.ndarray, free: np.ndarray) -> "Level":
        shape = scaled(shape_of(canvas), scale)
        free, photo = resized(free, shape)[..., None], with_mirror(source.at(scaled(source.shape, scale)))
        return cls(scale, resized(canvas, shape), free, photo, patchmatch.patch_means(free, PATCH)[..., 0] > 1e-3)

    @property
    def limits(self) -> Shape:
        return patchmatch.field_shape(self.photo, PATCH)

    def held(self, picture: np.ndarray) -> np.ndarray:
        return self.canvas + self.free * (resized(picture, shape_of(self.canvas)) - self.canvas)


def rendered(
    source: Source,
    labels: Labelled,
    canvas: np.ndarray,
    free: np.ndarray,
    strength: float,
    rng: np.random.Generator,
    progress: Progress,
) -> np.ndarray:
    """`canvas`, with new pixels as far as they are `free`. More `strength` holds it closer to the sketch."""
    start = stretched(source, labels)
    start = np.where(labels.painted[..., None], start, resized(canvas, shape_of(start)))
    if (sky := smoothest(source, labels)) is None:
        return _synthesised(source, labels, canvas, free, start, strength, rng, progress)
    own, shading = (
        shading_of(source.at(shape_of(labels.photo)), labels.photo == sky),
        shading_of(start, labels.canvas == sky),
    )
    source = Source(unshaded(source.pixels, labels.photo == sky, own), source.colours)
    canvas, start = (unshaded(x, labels.canvas == sky, shading) for x in (canvas, start))
    picture = _synthesised(source, labels, canvas, free, start, strength, rng, progress)
    return picture[..., :-1] + picture[..., -1:] / MATTE_WEIGHT * resized(shading, shape_of(canvas))


def _synthesised(
    source: Source,
    labels: Labelled,
    canvas: np.ndarray,
    free: np.ndarray,
    picture: np.ndarray,
    strength: float,
    rng: np.random.Generator,
    progress: Progress,
) -> np.ndarray:
    wanted, marks = guides_of(source, labels)
    shapes, channels, scales = _shapes(labels), canvas.shape[2], _scales(source.shape, shape_of(canvas))
    guides, level = wanted, Level.at(scales[0], source, canvas, free)
    field = (
        resized(origins_of(labels), shape_of(level.active)) * level.scale * source.shape[0] / len(labels.photo)
        - PATCH / 2
    )
    field = np.rint(field).clip(0, np.subtract(level.limits, 1)).astype(np.int32)
    for index, scale in enumerate(scales):
        progress(Step("Painting", index, len(scales)))
        if index:
            level = Level.at(scale, source, canvas, free)
            field = upsampled(field, shape_of(level.active), scale / scales[index - 1], level.limits)
            picture = voted(level.canvas, level.photo, field, level.active, WINDOW)
        size, rounds = shape_of(level.canvas), next(n for most, n in ROUNDS if level.active.sum() <= most)
        both = np.dstack([level.photo, with_mirror(resized(marks, scaled(source.shape, scale)))])
        # Each level follows the outlines that the last one found, and a coarse one is drawn back to the sketch's.
        pull = min(1.0, (0.2 + 2.7 * strength) * FIRST_SIDE / (scale * side_of(source.shape)))
        for _ in range(rounds):
            picture, guides = level.held(picture), resized(guides, size)
            if pull > 0.3:
                picture += min(1.0, 1.6 * strength) * _tint(shapes, level.canvas - picture)
            target = np.dstack([picture, guides + pull * (resized(wanted, size) - guides)])
            penalty = 1 + REUSE * (patchmatch.uses_of(field, level.active, level.limits) - 1).clip(0, 10)
            reach = max(level.limits) if rounds > 1 else 4
            patchmatch.improve(field, target, both, penalty, rng, 2, reach, level.active, priors=PRIORS)
            picture, guides = np.split(voted(target, both, field, level.active, WINDOW), [channels], 2)
    picture = _integrated(level.held(picture), level, field)
    progress(Step("Painting", len(scales), len(scales)))
    if level.scale == 1:
        return picture
    fine = with_mirror(
        source.pixels - resized(source.at(scaled(source.shape, level.scale)), source.shape, cv2.INTER_CUBIC)
    )
    corners = patchmatch.field_shape(canvas, PATCH)
    field = upsampled(field, corners, 1 / level.scale, patchmatch.field_shape(fine, PATCH))
    detail = voted(np.zeros_like(canvas), fine, field, resized_mask(level.active, corners, "any"))
    return resized(picture, shape_of(canvas), cv2.INTER_CUBIC) + detail


def _scales(photo: Shape, canvas: Shape) -> list[float]:
    first = min(1.0, max(FIRST_SIDE / side_of(photo), (PATCH + 1) / min(*photo, *canvas)))
    last = max(first, min(1.0, LAST_SIDE / side_of(photo)))
    return np.geomspace(first, last, math.ceil(math.log(last / first, RATIO)) + 1).tolist()


def _shapes(labels: Labelled) -> np.ndarray:
    """A number from 1 up for each connected shape of paint."""
    shapes = np.zeros(labels.canvas.shape, np.int32)
    for label in np.unique(labels.canvas):
        parts = ndimage.label(labels.painted & (labels.canvas == label))[0]
        shapes += (parts > 0) * (parts + shapes.max())
    return shapes


def _tint(shapes: np.ndarray, gap: np.ndarray) -> np.ndarray:
    """The mean gap over each shape. Only that is held to its paint, so that it keeps its clouds or its shadows."""
    shapes = cv2.resize(shapes, shape_of(gap)[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    areas = np.maximum(np.bincount(shapes.ravel()), 1)
    weights = np.minimum(1, SMALL_SHAPE * shapes.size / areas) * (np.arange(len(areas)) > 0) / areas
    means = [weights * np.bincount(shapes.ravel(), plane.ravel()) for plane in np.moveaxis(gap, 2, 0)]
    return np.column_stack(means).astype(np.float32)[shapes.astype(int)]


def _integrated(picture: np.ndarray, level: Level, field: np.ndarray) -> np.ndarray:
    """The picture with the gradients of its sharpest votes."""
    right = SCREENING * picture
    for axis in (0, 1):
        ours, theirs = (np.diff(x, axis=axis, append=np.take(x, [-1], axis)) for x in (picture, level.photo))
        slopes = voted(ours, theirs, field, level.active)
        np.moveaxis(slopes, axis, 0)[-1] = 0
        right -= np.diff(slopes, axis=axis, prepend=np.float32(0))
    return solve_poisson(right, SCREENING, NO_WRAP)
