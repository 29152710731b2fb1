"""Which of the photo's surfaces each colour of a sketch stands for."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from keepform.imaging.colour import lab_of
from keepform.imaging.resampling import Shape, blurred, resized, scaled, shape_of
from keepform.synthesis.contents import Contents
from keepform.synthesis.sketching.surfaces import mode_of, sample_of, shares_of, sharpened, with_the_rest
from keepform.synthesis.source import Source, shrunk_to, side_of

SIDE = 256  # at which surfaces are outlined
MOST_PAINTS = 9
SAME_PAINT = 0.07  # in CIELAB over 100
COLOUR_WEIGHT = 0.7  # beside the analysis's features. It is low, so that a sky includes its clouds
TOLERANCE = 0.08  # of a paint's colour: one that is picked by eye is this far off
EDGE = 0.008  # the least slope of one, in CIELAB over 100
SAME_SURFACE, OTHER_SURFACE = 0.12, 0.65  # in features


@dataclass(frozen=True)
class Labelled:
    """Two maps of surfaces, at one small scale. On the canvas, -1 is unknown."""

    photo: np.ndarray
    canvas: np.ndarray
    painted: np.ndarray  # the canvas's labels that come from paint


def labelled(source: Source, contents: Contents, canvas: np.ndarray, painted: np.ndarray, corner: Shape) -> Labelled:
    """What is not `painted` is the photo, whose corner lies at `corner`."""
    scale = min(1.0, SIDE / side_of(source.shape))
    shape = scaled(shape_of(canvas), scale)
    cover = resized(painted, shape)
    colours = resized(canvas[..., : source.colours] * painted[..., None], shape) / np.maximum(cover, 1e-6)[..., None]
    drawn = cover >= min(0.3, cover.max())
    paints, which = _paints(colours, drawn)
    heights = [np.nonzero(drawn & (which == index))[0] / shape[0] for index in range(len(paints))]
    surfaces, named = _surfaces(source, contents, paints, heights)
    shift = np.array([[1, 0, corner[1] * scale], [0, 1, corner[0] * scale]])
    under = cv2.warpAffine(surfaces.astype(np.int16), shift, shape[::-1], flags=cv2.INTER_NEAREST, borderValue=(-1,))
    return Labelled(surfaces, np.where(drawn, named[which], under), drawn)


def _paints(colours: np.ndarray, painted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sketch's K colours in CIELAB, and which of them each pixel is. Mixed pixels join a neighbour."""
    lab = lab_of(colours)
    spread = cv2.morphologyEx(lab, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(2)
    pure = painted & (spread <= max(0.02, np.quantile(spread[painted], 0.2)))
    points = lab[pure][:: 1 + pure.sum() // 4000]
    rest, paints = points, list[np.ndarray]()
    while len(paints) < MOST_PAINTS and len(rest) > 0.001 * len(points):
        paints.append(mode_of(rest, np.ones(len(rest)), SAME_PAINT / 2))
        rest = rest[np.linalg.norm(rest - paints[-1], axis=1) > SAME_PAINT]
    distances = cdist(lab.reshape(-1, 3), paints).reshape(*painted.shape, -1)
    sure = pure | (painted & (distances.min(2) < SAME_PAINT / 3))
    nearest = ndimage.distance_transform_edt(~sure, return_distances=False, return_indices=True)
    return np.array(paints), distances.argmin(2)[*nearest]


def _surfaces(
    source: Source, contents: Contents, paints: np.ndarray, heights: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """A label for each pixel of the shrunk photo, and for each paint.

    `heights` are where each paint lies, from 0 at the top to 1. They tell sky from sea, where colour cannot.
    """
    shape = shrunk_to(source.shape, SIDE)
    pixels = source.at(shape)
    colours = pixels[..., : source.colours]
    lab, things = lab_of(blurred(colours, 1.5)), resized(contents.things, shape)
    opacity = pixels[..., source.colours :]
    features = np.dstack([sharpened(contents.surfaces, colours), COLOUR_WEIGHT * lab, 0.6 * things, opacity])
    rows = np.broadcast_to(np.linspace(0, 1, shape[0])[:, None], shape)
    points, seen, levels, on_things = (sample_of(x, 12_000) for x in (features, lab, rows, things))
    centres = []
    for paint, height in zip(paints, heights, strict=True):
        gaps = np.square(seen - paint).sum(1)
        astray = levels - levels.clip(*np.quantile(height if len(height) else [0, 1], (0.1, 0.9)))
        weights = np.exp((gaps.min() - gaps) / TOLERANCE**2) * (0.15 + np.exp(-((astray / 0.2) ** 2)))
        centres.append(mode_of(points, weights * (1 - 0.8 * on_things), OTHER_SURFACE / 3))
    gaps = cdist(centres, centres)
    distinct = np.array(centres)[~np.tril(gaps < SAME_SURFACE, -1).any(1)]
    every = with_the_rest(features, distinct, OTHER_SURFACE)
    surfaces = shares_of(colours, features, every).argmax(2)
    present = np.unique(surfaces)
    named = present[cdist(centres, every[present]).argmin(1)]
    return _merged(surfaces, named, lab), named


def _merged(surfaces: np.ndarray, named: np.ndarray, lab: np.ndarray) -> np.ndarray:
    """A surface that no paint names joins a `named` one that it meets without an edge, as a sky's pale foot does."""
    slopes = np.linalg.norm(np.gradient(blurred(lab, 2), axis=(0, 1)), axis=(0, 3))
    for label in np.tile(np.setdiff1d(surfaces, named), 2):
        rim = ndimage.binary_dilation(own := surfaces == label) & ~own
        for other in np.intersect1d(surfaces[rim], named):
            shared = rim & (surfaces == other)
            if shared.sum() > rim.sum() / 4 and np.median(slopes[shared]) < EDGE:
                surfaces[own] = other
    return surfaces
