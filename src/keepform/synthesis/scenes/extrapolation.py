"""A photo that is kept on a larger canvas: the pyramid that continues it, and what a draft has to keep.

A stretched reflection gives the photo a margin. It shows only where patches would break what the frame cuts: along
outlines and structures. Elsewhere it guides the draft, and the photo's own patches draw something else.
"""

import math
from functools import partial

import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import blurred, dilated, distance_to, push_pull, resized, resized_mask, shape_of
from keepform.synthesis.scenes.drawing import Brief
from keepform.synthesis.scenes.margins import STRETCH, with_margin
from keepform.synthesis.scenes.pyramid import LAST_SIDE, Pyramid, Stage
from keepform.synthesis.source import Source, shrunk_to, side_of
from keepform.synthesis.voting.fields import grid_of
from keepform.synthesis.voting.optimiser import Pins

# Lengths are shares of the photo's side.
MARGINS = 0.1, 0.7  # that are reflected above and below, where that turns them upside down, and to the sides
MEETING, LOOSE = 0.08, 0.2  # how far from the photo a draft keeps the margin, and the share that it keeps further out
SHORTEST, SYMMETRY = 0.1, 2.5  # of a side's margin; and the cost of showing odd things again, against ending on them
ENDING, BROKEN = 0.3, 30  # likewise of ending short of the canvas's edge at all, and within a structure
FOLLOW = 0.25  # how closely the draft follows the rest. Left free, it would draw the photo's features again
FADING = 0.25  # how far beyond a margin its last column still guides
BAND = 0.06  # the rows that say what lies above or below the photo
UNUSUAL, AROUND = 0.15, 0.025  # a place this far from its row's median features needs the margin, this far around it
SMOOTH = 0.3  # in texture energy
FIRST_SIDE = 44  # of the photo at the first level
MOST_BARRED = 0.8  # of the photo. Past it, what is held has to lend patches too
MASK_SIDE = 160
JOINT = 5  # pixels of the last level: so much of a margin always serves, or a seam would follow the photo's edge


def extrapolated(
    photo: Source, surfaces: np.ndarray, single: np.ndarray, held: np.ndarray, widths: np.ndarray
) -> tuple[Pyramid, Brief]:
    """Returns the pyramid for a canvas that is `widths` larger, as for `np.pad`, and its brief.

    Neither mask lends patches. What is `single` never shows again, and what is `held` goes on where the frame cuts it.
    """
    side, (rows, columns) = side_of(photo.shape), (photo.shape + widths.sum(1)).tolist()
    small = shrunk_to(photo.shape, MASK_SIDE)
    unit, masks = side_of(small), np.dstack([resized(single, small), resized(held, small)])
    margins = np.minimum(widths, np.ceil(np.minimum(np.multiply(MARGINS, side), photo.shape)).astype(int)[:, None])
    margins[1] = np.minimum(margins[1], _plainest(photo.features(small), masks, widths[1] / side) * side)
    source = Source(with_margin([photo.pixels], margins)[0], photo.colours)

    narrow = np.rint(margins * np.divide(small, photo.shape)[:, None]).astype(int)
    single, held = np.moveaxis(with_margin([photo.at(small), masks], narrow)[1] > 0.3, 2, 0)
    kept, features = np.pad(np.ones(small, bool), narrow), source.features(shape_of(held))
    fragile = (held | _outlines(features, unit)) & ~single & ~kept
    going_on = ndimage.binary_propagation(fragile & dilated(kept, 2), mask=fragile)
    shown = dilated(going_on, AROUND * unit) & ~single & ~kept
    joint = dilated(kept, JOINT * unit * math.ceil(side_of(source.shape) / LAST_SIDE) / side)
    (top, left), first = (widths - margins)[:, 0].tolist(), FIRST_SIDE * side_of(source.shape) / side
    surfaces = np.pad(resized(surfaces, small), [*narrow, (0, 0)], "symmetric")
    barred = single | held & ((single | held)[kept].mean() < MOST_BARRED) | ~joint
    pyramid = Pyramid(source, (rows, columns), surfaces, barred, first, corner=(top, left), margins=margins)

    hidden = single | held & ~shown & ~kept
    backdrop = features if hidden.all() else push_pull(features, ~hidden)
    rest = np.rint((widths - margins) * unit / side).astype(int)
    keep = np.maximum(
        _fading(np.pad(kept | shown, rest), MEETING * unit),
        LOOSE * _fading(np.pad(np.ones_like(kept), rest), FADING * unit),
    )
    keep[~np.pad(kept, rest).any(1)] = 1  # the network knows no other rows than the photo's
    return pyramid, Brief(
        _continued(backdrop, ~(single | held), rest, unit), keep, lambda _: partial(_pins, shown), FOLLOW
    )


def _fading(mask: np.ndarray, reach: np.ndarray | float) -> np.ndarray:
    return np.exp(-np.square(distance_to(mask) / reach))


def _usual(features: np.ndarray, plain: np.ndarray) -> np.ndarray:
    """H x 1 x C: each row's median features, of its `plain` pixels as far as it has any."""
    return np.median(push_pull(features, plain) if plain.mean() > 0.1 else features, 1, keepdims=True)


def _plainest(features: np.ndarray, masks: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """The widths of the left and right margins that end where patches can best take over, or at the canvas's edge."""
    side, (single, held) = side_of(shape_of(masks)), masks.mean(0).T
    odd = np.linalg.norm(blurred(features - _usual(features, masks.max(2) < 0.5), side / 75), axis=2)
    odd, reach = np.square(np.minimum(odd / UNUSUAL, 2)).mean(0), STRETCH * np.arange(1, len(held) + 1) / side
    odd, ends = (odd - np.quantile(odd, 0.3)).clip(0), []
    for way, width in zip((1, -1), widths, strict=True):
        mirrored = SYMMETRY * (0.05 + odd + single)[::way].cumsum() * reach[0]
        ending = (ENDING + odd + BROKEN * held)[::way] * (reach < width)
        ends.append(reach[np.where(reach < SHORTEST, np.inf, mirrored + ending).argmin()])
    return np.array(ends)


def _outlines(features: np.ndarray, side: float) -> np.ndarray:
    """Marks the edges of what differs from its row and lies beside something smooth, where breaks show."""
    unusual = np.linalg.norm(blurred(features - np.median(features, 1, keepdims=True), side / 75), axis=2) > UNUSUAL
    smooth = blurred(features[..., -1], side / 75) < SMOOTH
    edges = np.linalg.norm(np.gradient(blurred(features[..., :-1], side / 100), axis=(0, 1)), axis=(0, 3)) > 4 / side
    return edges & dilated(smooth, side / 25) & dilated(unusual, side / 25)


def _continued(backdrop: np.ndarray, plain: np.ndarray, rest: np.ndarray, side: float) -> np.ndarray:
    """The features of a canvas that is `rest` larger. They fade from the outermost to each row's usual ones."""
    usual = np.pad(_usual(backdrop, plain), [rest[0], (0, 0), (0, 0)], "median", stat_length=max(1, round(BAND * side)))
    inner = np.pad(np.ones(shape_of(backdrop), bool), rest)
    near = _fading(inner, side * np.where(inner.any(1), FADING, MEETING)[:, None])
    return usual + near[..., None] * (np.pad(backdrop, [*rest, (0, 0)], "edge") - usual)


def _pins(shown: np.ndarray, stage: Stage) -> Pins:
    shown = stage.placed(resized_mask(shown, stage.photo_shape)[..., None])[..., 0] & stage.free
    return shown, grid_of(stage.shape) - np.array(stage.corner, np.int32)
