"""Filling holes from the patches around them, coarse to fine, with texture features (Newson et al., 2017).

Each hole is solved in a window of its own, so the cost follows the hole's size and not the photo's.
"""

import itertools
import math
from collections.abc import Iterator

import cv2
import numpy as np

from keepform.files.picture import Floats
from keepform.imaging.resampling import (
    blurred,
    dilated,
    distance_to,
    mean_over,
    push_pull,
    resized,
    resized_mask,
    sampled,
    scaled,
    shape_of,
)
from keepform.imaging.windows import Window, absolute, bounds, parts_of, relative, widened, within
from keepform.synthesis.inpainting.completion import PATCH, Completion
from keepform.synthesis.inpainting.lines import along_lines

RATIO = 1.7  # between levels
COARSEST_RADIUS = 6.0  # of the hole at the first level, in pixels: about a patch
SOLVED_AREA = 60_000  # of the hole at the last level, at most. Finer detail is copied along the same matches
REACH = 3.0  # in radii of the hole: how far away patches come from
TILE = 192  # a long, thin hole is solved in tiles of this side, or of 16 radii
CHROMA, TEXTURE = 1.5, 2.0  # their weights in a match, against brightness
LINE_RADIUS = 28  # lines are traced at the level where the hole has about this radius, and lead the levels up to it
DOUBT = 0.075  # a line whose ends differ by this much is half trusted
ONE_SIDED = 0.8  # a hole whose outline on the frame is this long, over the rest of its outline
GRAIN = 1.0, 1.8  # pixels of the last level, for a speck and an object: one match supplies what votes would blur

_OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


def inpaint(picture: Floats, colours: int, hole: np.ndarray, unusable: np.ndarray, seed: int) -> None:
    """Fills `hole` in place. Nothing of it, or of `unusable`, is copied or continued."""
    rng, unknown = np.random.default_rng(seed), hole | unusable
    for box, piece, radius in _pieces(hole):
        margin = REACH * radius + 3 * PATCH
        while unknown[window := widened(box, margin, shape_of(hole))].mean() > 0.6 and margin < max(hole.shape):
            margin *= 2
        scale = min(1.0, max(math.sqrt(SOLVED_AREA / np.count_nonzero(piece)), COARSEST_RADIUS / radius))
        filled = _filled(picture[window], colours, unknown[window], relative(box, window), radius, scale, rng)
        picture[box] = np.where(piece[..., None], filled, picture[box])
        unknown[box] &= ~piece


def _pieces(hole: np.ndarray) -> Iterator[tuple[Window, np.ndarray, float]]:
    """Each box to solve, the pixels to fill in it, and their hole's radius. Specks and wires come last, together."""
    thin, thick = np.zeros_like(hole), []
    for box, part in parts_of(hole):
        radius = float(distance_to(~within(widened(box, 1, shape_of(hole)), box, part)).max())
        if radius > COARSEST_RADIUS:
            thick.append((radius, box, part))
        else:
            thin[box] |= part
    thick.sort(key=lambda each: -each[0])
    for radius, box, part in [*thick, (COARSEST_RADIUS, bounds(thin), thin[bounds(thin)])]:
        side = max(TILE, round(16 * radius))
        for top, left in itertools.product(range(0, part.shape[0], side), range(0, part.shape[1], side)):
            if part[tile := np.s_[top : top + side, left : left + side]].any():
                used = absolute(bounds(part[tile]), tile)
                yield absolute(used, box), part[used], radius


def _filled(
    pixels: np.ndarray,
    colours: int,
    unknown: np.ndarray,
    box: Window,
    radius: float,
    scale: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """`box` of the window `pixels`, solved at up to `scale`."""
    full, basis = shape_of(unknown), _basis(colours, pixels.shape[2])
    least = min(1.0, (2 * PATCH + 2) / min(full))
    last = max(least, scale)
    first = min(last, max(least, COARSEST_RADIUS / radius))
    small, known = (
        resized(pixels, shape := scaled(full, last)),
        (~resized_mask(unknown, shape, "any")).astype(np.float32),
    )

    features, share, levels = _features(_transformed(small, basis), known), known, []
    corners = np.array([(span.start, span.stop) for span in box]).T
    for step in np.geomspace(last, first, math.ceil(math.log(last / first) / math.log(RATIO)) + 1):
        features, share = resized(features, scaled(full, step)), resized(share, scaled(full, step))
        levels.append(Completion(features, share, colours, corners * np.divide(share.shape, full), radius * step))
    edges = unknown[[0, -1]].sum() + unknown[:, [0, -1]].sum()
    _solve(levels[::-1], rng, one_sided=edges > ONE_SIDED * (dilated(~unknown, 1) & unknown).sum())

    # The votes give the shapes and colours, with a membrane that makes them meet the hole's edge (Poisson blending).
    level, zoom = levels[0], np.divide(full, shape, dtype=np.float32)
    votes = _transformed(level.votes()[..., : len(basis)], np.linalg.inv(basis))
    sigma = GRAIN[radius > 2 * COARSEST_RADIUS]
    smooth, votes = mean_over(small, known, sigma), blurred(votes, sigma)
    votes += push_pull(smooth[level.crop] - votes, ~level.hole)

    rows, columns = level.grid_of(box, zoom)
    places = np.rint(level.shifts_at(rows, columns) * zoom)
    places[..., 0] += np.arange(box[0].start, box[0].stop)[:, None]
    places[..., 1] += np.arange(box[1].start, box[1].stop)
    grain = pixels - resized(smooth, full)
    grain[~resized_mask(known, full, "all")] = 0
    grain = cv2.remap(grain, places[..., 1], places[..., 0], cv2.INTER_NEAREST)
    return sampled(votes, rows, columns) + np.atleast_3d(grain)


def _solve(levels: list[Completion], rng: np.random.Generator, one_sided: bool) -> None:
    """From the coarsest level on. Small patches alone would let a straight edge wander, so lines lead them."""
    traced = min(levels, key=lambda level: abs(math.log(level.radius / LINE_RADIUS)))
    if traced.radius > 1.5 * COARSEST_RADIUS and traced.unknown.any():
        guide, doubt = along_lines(traced.source, traced.unknown, traced.radius)
        trust, led = 1 / (1 + (doubt / DOUBT) ** 4), levels.index(traced) + 1
        if one_sided:  # nothing closes the hole, so large patches would drift to whatever follows them in the photo
            guide = push_pull(guide, doubt < 2 * DOUBT)
            trust, levels, led = np.ones_like(trust), levels[led - 1 :], 2
        for level in levels[:led]:
            level.lead(guide, trust)
    levels[0].start(rng)
    levels[0].solve(rng)
    for coarse, level in itertools.pairwise(levels):
        level.follow(coarse)
        level.solve(rng)


def _basis(colours: int, channels: int) -> np.ndarray:
    """From a pixel's channels to brightness, weighted chroma and alpha."""
    basis = np.eye(channels)
    basis[:colours, :colours] = _OPPONENT * [[1], [CHROMA], [CHROMA]] if colours == 3 else 3**0.5
    return basis


def _transformed(image: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return cv2.transform(image, matrix).reshape(image.shape)


def _features(image: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The image, then the local mean of its slopes across and down, all multiplied by `known`."""
    slopes = np.dstack([np.abs(cv2.Sobel(image[..., 0], cv2.CV_32F, *axis, ksize=1)) for axis in ((1, 0), (0, 1))])
    return np.dstack([image, TEXTURE * mean_over(slopes, cv2.erode(known, np.ones((3, 3))), 1.5)]) * known[..., None]
