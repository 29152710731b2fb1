"""From a collage to pixels at full resolution: feathered seams, lines that meet, and no steps in tone."""

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from keepform.imaging.compiled import helper, kernel
from keepform.imaging.resampling import grown, resized, shape_of, wrap_cropped, wrap_padded
from keepform.imaging.threads import in_bands
from keepform.synthesis.shiftmap.bending import bends_of
from keepform.synthesis.shiftmap.collage import Collage
from keepform.synthesis.shiftmap.seams import mirrored
from keepform.synthesis.shiftmap.toning import FEATHER, Part, levelling, smoothing, unbanding

FEATHER_REACH = 3  # pixels of the collage's level


def render(collage: Collage, full: bool = True) -> np.ndarray:
    """Floats with the channels of the source's pixels. Unless `full`, a quick look at the collage's own size."""
    canvas, level, bends = collage.canvas, collage.level, bends_of(collage) if full else {}
    if level.kept.any():  # kept pixels cannot be feathered, so the feather has to lie outside them
        collage = replace(collage, labels=np.where(grown(level.kept, 2.1), np.int32(0), collage.labels))
    parts = list(_parts(collage, bends))

    def assembled(under: np.ndarray, photo: np.ndarray, pieces: np.ndarray) -> np.ndarray:
        for part in parts:
            _add(under, photo, pieces[part.piece], part, level.shape)
        return under

    tone = levelling(collage, parts)
    small = assembled(tone.copy(), canvas.source.at(shape_of(level.look)), collage.pieces)
    if not full:
        return small
    smooth = smoothing(collage, small)
    if canvas.beyond_frame:
        smooth += unbanding(collage, small + smooth)
    tone = resized(tone + smooth, canvas.shape)
    return assembled(tone, canvas.source.pixels, collage.pieces_at(np.ones(2), canvas.shape))


def _parts(collage: Collage, bends: dict[int, np.ndarray]) -> Iterator[Part]:
    reach = FEATHER_REACH + 2
    for piece, window, wrap in collage.windows(reach):
        box = wrap_padded((collage.labels[window] == piece).astype(np.float32), reach, wrap)
        weight = wrap_cropped(cv2.GaussianBlur(box, (2 * FEATHER_REACH + 1,) * 2, FEATHER), reach, wrap).copy()
        weight[collage.level.kept[window]] = piece == 0
        bend = np.zeros_like(weight)
        if piece in bends:
            spans = zip(window, collage.level.shape, bends[piece].shape, strict=True)
            down, across = (_tents(np.arange(size)[span], size, nodes) for span, size, nodes in spans)
            bend += down @ bends[piece] @ across.T
        yield Part(piece, (window[0].start, window[1].start), weight, bend)


def _tents(pixels: np.ndarray, size: int, nodes: int) -> np.ndarray:
    """Each pixel's share in each node of a grid that spans `size` pixels."""
    return np.maximum(1 - np.abs((pixels[:, None] + 0.5) / size * (nodes - 1) - np.arange(nodes)), 0, dtype=np.float32)


def _add(picture: np.ndarray, photo: np.ndarray, piece: np.ndarray, part: Part, level_shape: tuple[int, int]) -> None:
    """Adds a piece to the picture, with its weight and its bend enlarged from the level's size."""
    spans = []
    for axis in (0, 1):
        place = (np.arange(picture.shape[axis]) + 0.5) * level_shape[axis] / picture.shape[axis] - 0.5
        place = place.clip(0, level_shape[axis] - 1) - part.corner[axis]
        targets = np.flatnonzero((place >= 0) & (place <= part.weight.shape[axis] - 1))
        origins = targets + piece[axis] + picture.shape[axis] * (targets < piece[2 + axis])
        spans += [targets, origins, place[targets].astype(np.float32)]
    if len(spans[0]) and len(spans[3]):
        weight, bend = (np.pad(x, (0, 1), "edge") for x in (part.weight, part.bend * (len(picture) / level_shape[0])))
        in_bands(_add_rows, (len(spans[0]), len(spans[3])), picture, photo, weight, bend, *spans)


@helper
def _between(grid: np.ndarray, y: float, x: float) -> float:
    row, column = int(y), int(x)
    down, across = y - np.float32(row), x - np.float32(column)
    left = grid[row, column] + down * (grid[row + 1, column] - grid[row, column])
    right = grid[row, column + 1] + down * (grid[row + 1, column + 1] - grid[row, column + 1])
    return left + across * (right - left)


@helper
def _cubic(distance: float) -> float:
    """Keys' kernel with a = -0.75, as in OpenCV: it keeps more of the grain than the usual -0.5."""
    if distance <= 1:
        return (1.25 * distance - 2.25) * distance**2 + 1
    return -0.75 * (distance - 1) * (distance - 2) ** 2


@kernel
def _add_rows(
    top: int,
    bottom: int,
    picture: np.ndarray,
    photo: np.ndarray,
    weight: np.ndarray,
    bend: np.ndarray,
    rows: np.ndarray,
    source_rows: np.ndarray,
    part_rows: np.ndarray,
    columns: np.ndarray,
    source_columns: np.ndarray,
    part_columns: np.ndarray,
) -> None:
    for i in range(top, bottom):
        for j in range(len(columns)):
            share = _between(weight, part_rows[i], part_columns[j])
            if share <= 0:
                continue
            lower, ours = _between(bend, part_rows[i], part_columns[j]), picture[rows[i], columns[j]]
            first, column = math.floor(lower), mirrored(source_columns[j], photo.shape[1])
            for row in range(first - (lower != 0), first + 1 + 2 * (lower != 0)):
                tap = np.float32(share * _cubic(abs(row - lower)))
                theirs = photo[mirrored(source_rows[i] + row, len(photo)), column]
                for channel in range(len(ours)):
                    ours[channel] += tap * theirs[channel]
