"""One quilt applied to any picture of a set, at full resolution."""

import cv2
import numpy as np

from keepform.imaging.poisson import solve_poisson
from keepform.imaging.resampling import resized, sampled
from keepform.synthesis.materials.quilt import MARGIN, Quilt
from keepform.synthesis.materials.seams import EMPTY
from keepform.synthesis.materials.straightening import Straightening
from keepform.synthesis.source import side_of

FEATHER = 0.7  # pixels of the swatch
LARGEST_STEP = 0.1  # a larger one is where different things meet, and blending it would smudge both
TONE_REACH = 0.1  # of the swatch's side: the distance over which a correction decays


def rendered(quilt: Quilt, straightening: Straightening, photo: np.ndarray, is_colour: bool) -> np.ndarray:
    """The patches are feathered. Only colour is also Poisson blended, since a map's values are measurements."""
    picture, total = np.zeros((*quilt.tile, photo.shape[2]), np.float32), np.zeros((*quilt.tile, 1), np.float32)
    for label in np.unique(quilt.labels):
        corner, size, shift = quilt.patches[label]
        own = quilt.labels[np.ix_(*quilt.lines(corner, size))] == label
        weight = cv2.GaussianBlur(np.pad(own, MARGIN).astype(np.float32), (2 * MARGIN - 1,) * 2, FEATHER)
        targets, places = [], []
        for axis, length in enumerate(quilt.tile):
            at = np.arange(-length, 2 * length) if quilt.wrap[axis] else np.arange(length)
            place = (at + 0.5) * quilt.shape[axis] / length - 0.5 - corner[axis] + MARGIN
            shown = np.interp(place, np.arange(weight.shape[axis]), weight.max(1 - axis)) > 0
            targets.append(at[shown])
            places.append(place[shown])
        share, window = sampled(weight[..., None], *places), np.ix_(*map(np.mod, targets, quilt.tile))
        picture[window] += share * straightening.read(photo, *map(np.add, targets, shift))
        total[window] += share
    picture /= total
    if is_colour:
        picture[..., : quilt.swatch.colours] += resized(_tone_correction(quilt), quilt.tile)
    return picture


def _tone_correction(quilt: Quilt) -> np.ndarray:
    """Poisson blending (Perez et al., 2003): the offset that gives the tile its patches' own gradients."""
    swatch, first = quilt.swatch, quilt.origins
    colour = swatch.pixels[..., : swatch.colours].reshape(-1, swatch.colours)
    divergence = np.zeros((*first.shape, swatch.colours), np.float32)
    for axis, step in enumerate(swatch.steps):
        second = quilt.following(axis)
        jump = (colour[second] - colour[first + step] + colour[second - step] - colour[first]) / 2
        jump *= ((second != EMPTY) & np.isinf(swatch.outline_costs(first, second, axis)))[..., None]
        jump /= 1 + (np.abs(jump).max(2, keepdims=True) / LARGEST_STEP) ** 2
        divergence += jump - np.roll(jump, 1, axis)
    tone = solve_poisson(divergence, (TONE_REACH * side_of(swatch.shape)) ** -2, quilt.wrap)
    return cv2.GaussianBlur(tone, (2 * MARGIN - 1,) * 2, FEATHER).reshape(tone.shape)  # as the seams are
