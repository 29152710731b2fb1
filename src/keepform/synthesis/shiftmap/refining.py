"""Taking a collage up in size, searching only along its seams."""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from keepform.imaging.resampling import shape_of, wrap_cropped, wrap_padded
from keepform.synthesis.shiftmap.collage import Collage, listed
from keepform.synthesis.source import shrunk_to, side_of

LAST_SIDE = 600  # seams are placed up to this size; above it, their feather covers the rounding
BAND = 3  # pixels that a seam can move at each level


Toll = Callable[[Collage, int, np.ndarray], np.ndarray | float]
"""What it costs each listed pixel of a collage to switch to a piece, seams aside."""


def refine(collage: Collage, toll: Toll = lambda *_: 0) -> Collage:
    """Doubles the size level by level, aligning the pieces and moving their seams."""
    first, full = side_of(shape_of(collage.level.look)), collage.canvas.source.shape
    growth = min(LAST_SIDE, side_of(full)) / first
    count = math.ceil(math.log2(growth) - 0.2) or int(growth > 1)
    for step in range(1, count + 1):
        level = collage.canvas.level(shrunk_to(full, first * growth ** (step / count)))
        labels = cv2.resize(collage.labels, level.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        labels[level.kept] = 0
        collage = Collage(collage.canvas, level, labels, collage.pieces_at(level.scale, level.shape))
        _align(collage)
        _move_seams(collage, 2 * BAND if step == 1 else BAND, toll)
    return collage


def _align(collage: Collage) -> None:
    """Shifts each piece by a pixel where that joins it better to its neighbours."""
    labels = collage.labels
    if collage.canvas.kept is not None:  # lines have to meet those of the photo itself, which are never quite level
        collage = replace(collage, level=collage.level.weightless)
    rim = np.zeros(labels.shape, bool)
    rim[[0, -1]] = rim[:, [0, -1]] = True
    for axis, step in itertools.product((0, 1), (-1, 1)):
        rim |= labels != np.roll(labels, step, axis)
    pixels, owners = listed(rim), labels[rim]
    for piece in np.unique(owners):
        if piece == 0 and collage.canvas.kept is not None:
            continue
        outline, start = pixels[owners == piece], collage.pieces[piece, :2].copy()
        options, prices = [start + step for step in itertools.product((0, -1, 1), repeat=2)], []
        for option in options:
            collage.pieces[piece, :2] = option
            prices.append(_plainness(collage.costs(outline)))
        collage.pieces[piece, :2] = options[np.argmin(prices)]


def _plainness(costs: np.ndarray) -> float:
    """Squares let one broken edge outweigh the chance mismatch of a long run of texture."""
    return float((costs * (0.2 + np.minimum(costs, 3))).sum())


def _move_seams(collage: Collage, band: int, toll: Toll) -> None:
    for piece, window, wrap in collage.windows(band):
        inside = collage.labels[window] == piece
        near = cv2.dilate(wrap_padded(inside.view(np.uint8), band, wrap), np.ones((2 * band + 1,) * 2, np.uint8))
        offered = listed(wrap_cropped(near, band, wrap).view(bool) & ~inside & ~collage.level.kept[window])
        offered += np.array([window[0].start, window[1].start], np.int32)
        collage.offer(piece, offered, tolls=toll(collage, piece, offered))
