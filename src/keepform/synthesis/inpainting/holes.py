"""Filling holes from the patches around them, coarse to fine, with texture features (Newson et al., 2017).

Each hole is solved in a window of its own, so the cost follows the hole's size and not the photo's.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import cv2
import numpy as np
from scipy import ndimage

from keepform.files.picture import Floats
from keepform.imaging.resampling import (
    NO_WRAP,
    Wrap,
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
from keepform.synthesis.inpainting.completion import Lead, completion, window_of
from keepform.synthesis.inpainting.lines import along_lines
from keepform.synthesis.voting.fields import PATCH
from keepform.synthesis.voting.optimiser import Level, Optimiser, scales_between
from keepform.synthesis.voting.rendering import add_detail

RATIO = 1.7  # between levels
COARSEST_RADIUS = 6.0  # of the hole at the first level, in pixels: about a patch
SOLVED_AREA = 60_000  # of the hole at the last level, at most. Finer detail is copied along the same matches
REACH = 3.0  # in radii of the hole: how far away patches come from
TILE = 192  # a long, thin hole is solved in tiles of this side, or of 16 radii
CHROMA, TEXTURE = 1.5, 2.0  # their weights in a match, against brightness
LINE_RADIUS = 28  # lines are traced at the level where the hole has about this radius, and lead up to the next level
DOUBT = 0.075  # a line whose ends differ by this much is half trusted
ONE_SIDED = 0.8  # a hole whose outline on the frame is this long, over the rest of its outline
GRAIN = 1.0, 1.8  # pixels of the last level, for a speck and an object: one match supplies what votes would blur

_OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


def inpaint(
    picture: Floats, colours: int, hole: np.ndarray, unusable: np.ndarray, seed: int, wrap: Wrap = NO_WRAP
) -> None:
    """Fills `hole` in place. Nothing of it, or of `unusable`, is copied or continued.

    Along the axes that `wrap`, the picture is a tile, and the fill meets itself across the edges.
    """
    rng = np.random.default_rng(seed)
    if not any(wrap):
        _fill(picture, colours, hole, hole | unusable, rng)
        return
    # The tile is cut open along its emptiest row and column. Where a cut still meets the hole, it is closed from
    # half a turn further on.
    pixels, unusable = picture[:, :], unusable & ~hole
    for (down, rows), (across, columns) in itertools.product(_cuts(hole.sum(1), wrap[0]), _cuts(hole.sum(0), wrap[1])):
        if (part := hole & rows[:, None] & columns).any():
            turned, gap, barred = (np.roll(x, (-down, -across), (0, 1)) for x in (pixels, part, unusable))
            _fill(turned, colours, gap, gap | barred, rng)
            pixels = np.roll(turned, (down, across), (0, 1))
    picture[hole] = pixels[hole]


def _cuts(counts: np.ndarray, wraps: bool) -> list[tuple[int, np.ndarray]]:
    """The lines at which to open one axis in turn, each with the lines to fill then. `counts` are the hole's pixels."""
    size, every = len(counts), np.ones(len(counts), bool)
    if not wraps:
        return [(0, every)]
    band = max(PATCH, size // 32)
    first = int(ndimage.gaussian_filter1d(counts.astype(float), size / 8, mode="wrap").argmin())
    return [(first, every), ((first + size // 2) % size, np.roll(np.arange(size) < 2 * band, first - band))]


def _fill(picture: Floats, colours: int, hole: np.ndarray, unknown: np.ndarray, rng: np.random.Generator) -> None:
    """`unknown` holds the hole, and loses each part of it that is filled."""
    pieces = list(_pieces(hole))
    for box, piece, radius in pieces:
        margin = REACH * radius + 3 * PATCH
        while unknown[window := widened(box, margin, shape_of(hole))].mean() > 0.6 and margin < max(hole.shape):
            margin *= 2
        scale = min(1.0, max(math.sqrt(SOLVED_AREA / np.count_nonzero(piece)), COARSEST_RADIUS / radius))
        filled = _filled(
            picture[window], colours, unknown[window], relative(box, window), radius, scale, len(pieces), rng
        )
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
    haste: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """`box` of the window `pixels`, solved at up to `scale`. All the pieces share the work, by `haste`."""
    full, basis = shape_of(unknown), _basis(colours, pixels.shape[2])
    least = min(1.0, (2 * PATCH + 2) / min(full))
    last = max(least, scale)
    first = max(least, COARSEST_RADIUS / radius)
    first = last if first * RATIO > last else first  # a level so near the last would only repeat its work
    small, known = (
        resized(pixels, shape := scaled(full, last)),
        (~resized_mask(unknown, shape, "any")).astype(np.float32),
    )

    features, share = _features(_transformed(small, basis), known), known
    corners, steps = np.array([(span.start, span.stop) for span in box]).T, scales_between(first, last, RATIO)
    levels: list[Level] = []
    shares: list[np.ndarray] = []
    for step in steps[::-1]:
        features, share = resized(features, scaled(full, step)), resized(share, scaled(full, step))
        levels.insert(
            0, completion(features, share, colours, corners * np.divide(share.shape, full), radius * step, haste)
        )
        shares.insert(0, share)
    edges = unknown[[0, -1]].sum() + unknown[:, [0, -1]].sum()
    one_sided = edges > ONE_SIDED * (dilated(~unknown, 1) & unknown).sum()
    levels = _led_by_lines(levels, shares, radius * np.array(steps), one_sided, haste)
    matches = Optimiser(replace(levels[0], wide=True), rng)
    matches.search(cast(Lead, levels[0].guide).start(), 6 if levels[0].rounds > 1 else 2)
    matches.run(levels)

    # The votes give the shapes and colours, with a membrane that makes them meet the hole's edge (Poisson blending).
    level, zoom = matches.level, np.divide(full, shape)
    votes = _transformed(matches.picture()[..., : len(basis)], np.linalg.inv(basis))
    sigma = GRAIN[radius > 2 * COARSEST_RADIUS]
    smooth, votes = mean_over(small, known, sigma), blurred(votes, sigma)
    votes += push_pull(smooth[window_of(level)] - votes, ~level.free)

    spans = zip(box, zoom, level.corner, strict=True)
    places = [(np.arange(span.start, span.stop) + 0.5) / factor - 0.5 - start for span, factor, start in spans]
    filled, grain = sampled(votes, *places), pixels - resized(smooth, full)
    grain[~resized_mask(known, full, "all")] = 0
    add_detail(filled, grain, matches, places, zoom)
    return filled


def _led_by_lines(
    levels: list[Level], known: list[np.ndarray], radii: np.ndarray, one_sided: bool, haste: float
) -> list[Level]:
    """Small patches alone would let a straight edge wander, so the lines across the hole guide the coarse levels."""
    traced = int(np.abs(np.log(radii / LINE_RADIUS)).argmin())
    level, unknown = levels[traced], known[traced] < 0.5
    if radii[traced] <= min(3, 1.5 * haste**0.25) * COARSEST_RADIUS or not level.free.any():
        return levels
    hole = np.zeros_like(unknown)
    hole[window_of(level)] = level.free
    guide, doubt = along_lines(level.source, hole, unknown, radii[traced])
    trust, led = 1 / (1 + (doubt / DOUBT) ** 4), traced + 2
    if one_sided:  # nothing closes the hole, so large patches would drift to whatever follows them in the photo
        guide = push_pull(guide, doubt < 2 * DOUBT)
        trust, levels, led = np.ones_like(trust), levels[traced:], 2
    for level in levels[:led]:
        cast(Lead, level.guide).follow(guide, trust)
    return levels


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
