"""Kernels that price and move the seams of a collage.

`labels` says which piece each canvas pixel comes from. A piece is (row offset, column offset, first row, first
column, right). The firsts are 0 unless the canvas repeats, where they say where the piece begins before it runs over
the edge. `look` is the photo as seams see it. Its last two channels are the price of cutting there, and the right
that a piece needs to show that pixel: none, WHOLE_ONLY for the pieces that carry the subject, IN_PLACE for the one
that keeps the photo where it is, or NEVER. `gist` has no channels, or cues whose difference across a seam counts
squared, so that one broken outline outweighs a long seam in texture, and then how much that matters there.
"""

import math

import numpy as np

from keepform.imaging.compiled import helper, kernel, wide
from keepform.imaging.resampling import Wrap

BARRED = 20.0  # for each pixel that comes from outside the photo, or from a part that must not be used
# The squared difference in gist that any two cuts of a texture have, and the most that counts: well short of BARRED.
CHANCE, GLARING = 0.25, 6.0
STUTTER, PERIOD = 1.5, 12  # with a gist, pieces whose shifts are closer than this pay for the teeth that they make
WHOLE_ONLY, IN_PLACE, NEVER = 1, 2, 3
STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1))


@helper
def mirrored(index: int, size: int) -> int:
    if 0 <= index < size:
        return index
    index %= 2 * size
    return min(index, 2 * size - 1 - index)


@helper
def _locate(pieces: np.ndarray, piece: int, y: int, x: int, labels: np.ndarray) -> tuple[int, int]:
    return (
        y + pieces[piece, 0] + labels.shape[0] * (y < pieces[piece, 2]),
        x + pieces[piece, 1] + labels.shape[1] * (x < pieces[piece, 3]),
    )


@helper
def _mismatch(
    look: np.ndarray, gist: np.ndarray, pieces: np.ndarray, labels: np.ndarray, a: int, b: int, y: int, x: int
) -> float:
    """How plainly pieces a and b differ at a pixel.

    Without `gist` this is a metric, so an expansion finds the best move. With it, a move is still never for the worse.
    """
    if a == b:
        return 0.0
    (v, u), (t, s) = _locate(pieces, a, y, x, labels), _locate(pieces, b, y, x, labels)
    rows, columns, channels = look.shape
    v, u, t, s = mirrored(v, rows), mirrored(u, columns), mirrored(t, rows), mirrored(s, columns)
    ours, theirs, total, glaring = look[v, u], look[t, s], np.float32(0), 0.0
    if gist.shape[2]:
        for channel in range(gist.shape[2] - 1):
            glaring += (gist[v, u, channel] - gist[t, s, channel]) * (gist[v, u, channel] - gist[t, s, channel])
        weight = max(gist[v, u, -1], gist[t, s, -1])
        stutter = STUTTER * max(0.0, 1 - math.hypot(v - t, u - s) / PERIOD)
        glaring = min(weight * max(glaring - CHANCE, 0), GLARING) + min(weight, 1) * stutter
    for channel in range(channels - 2):
        total += (ours[channel] - theirs[channel]) * (ours[channel] - theirs[channel])
    return math.sqrt(total) + ours[channels - 2] + theirs[channels - 2] + glaring


@helper
def _misfit(
    look: np.ndarray, guide: np.ndarray, pieces: np.ndarray, labels: np.ndarray, wrap: Wrap, a: int, y: int, x: int
) -> float:
    """The price of a pixel coming from piece a. The last channel of `guide` is how much it matters there."""
    v, u = _locate(pieces, a, y, x, labels)
    rows, columns, channels = look.shape
    outside = max(-v, v - rows + 1, 0) + max(-u, u - columns + 1, 0)
    outside += (wrap[0] and y == pieces[a, 2]) + (wrap[1] and x == pieces[a, 3])  # where it would meet its own end
    ours = look[mirrored(v, rows), mirrored(u, columns)]
    cost = BARRED * (min(outside, 4) + (ours[channels - 1] > pieces[a, 4]))
    if len(guide):
        total = np.float32(0)
        for channel in range(guide.shape[2] - 1):
            total += (ours[channel] - guide[y, x, channel]) * (ours[channel] - guide[y, x, channel])
        cost += guide[y, x, -1] * math.sqrt(total)
    return cost


@helper
def _beside(labels: np.ndarray, wrap: Wrap, y: int, x: int, way: int) -> tuple[int, int]:
    """The neighbouring pixel; the pixel itself at an edge that does not repeat."""
    height, width = labels.shape
    row, column = y + STEPS[way][0], x + STEPS[way][1]
    if not 0 <= row < height:
        row = row % height if wrap[0] else y
    if not 0 <= column < width:
        column = column % width if wrap[1] else x
    return row, column


@kernel
def price_switches(
    labels: np.ndarray,
    pieces: np.ndarray,
    wrap: Wrap,
    look: np.ndarray,
    guide: np.ndarray,
    alpha: int,
    pixels: np.ndarray,
    losses: np.ndarray,
) -> None:
    """Adds to `losses` what each listed (row, column) would lose by coming from piece `alpha`, seams aside."""
    for index in range(len(pixels)):
        y, x = wide(pixels[index, 0]), wide(pixels[index, 1])
        losses[index] += _misfit(look, guide, pieces, labels, wrap, alpha, y, x)
        losses[index] -= _misfit(look, guide, pieces, labels, wrap, wide(labels[y, x]), y, x)


@kernel
def link_switches(
    labels: np.ndarray,
    pieces: np.ndarray,
    wrap: Wrap,
    look: np.ndarray,
    gist: np.ndarray,
    alpha: int,
    pixels: np.ndarray,
    numbers: np.ndarray,
    neighbours: np.ndarray,
    capacity: np.ndarray,
    excess: np.ndarray,
) -> None:
    """Adds the seams to the graph whose sink side is the best set of `pixels` to give to piece `alpha`.

    `numbers` holds each listed pixel's index at its place on the canvas, and -1 elsewhere.
    """
    for node in range(len(pixels)):
        y, x = wide(pixels[node, 0]), wide(pixels[node, 1])
        ours = wide(labels[y, x])
        change = _mismatch(look, gist, pieces, labels, ours, alpha, y, x)
        for way in range(4):
            row, column = _beside(labels, wrap, y, x, way)
            theirs, other = wide(labels[row, column]), numbers[row, column]
            if other == node:
                continue
            neighbours[node, way] = other
            if other >= 0 and ours == theirs:
                capacity[node, way] += change
                capacity[other, way ^ 1] += change
                continue
            # The seam's price as it stands, and if only this pixel switches.
            stay = _mismatch(look, gist, pieces, labels, ours, theirs, y, x)
            stay += _mismatch(look, gist, pieces, labels, ours, theirs, row, column)
            switch = _mismatch(look, gist, pieces, labels, alpha, theirs, y, x)
            switch += _mismatch(look, gist, pieces, labels, alpha, theirs, row, column)
            if other < 0:
                excess[node] += switch - stay
            elif way % 2:  # once for each pair
                reverse = change + _mismatch(look, gist, pieces, labels, ours, alpha, row, column)
                excess[node] += switch - stay
                excess[other] -= switch
                capacity[node, way] = max(reverse + switch - stay, 0.0)


@kernel
def price_pixels(
    labels: np.ndarray,
    pieces: np.ndarray,
    wrap: Wrap,
    look: np.ndarray,
    gist: np.ndarray,
    guide: np.ndarray,
    pixels: np.ndarray,
    costs: np.ndarray,
) -> None:
    """Writes the price of each listed pixel, with the seams around it."""
    for index in range(len(pixels)):
        y, x = wide(pixels[index, 0]), wide(pixels[index, 1])
        ours = wide(labels[y, x])
        costs[index] = _misfit(look, guide, pieces, labels, wrap, ours, y, x)
        for way in range(4):
            row, column = _beside(labels, wrap, y, x, way)
            if labels[row, column] != ours:
                costs[index] += _mismatch(look, gist, pieces, labels, ours, wide(labels[row, column]), y, x)
