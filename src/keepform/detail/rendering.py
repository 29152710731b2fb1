"""From a collage to pixels at full resolution: feathered seams, with the steps in tone across them levelled."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from keepform.detail.collage import Collage
from keepform.detail.compiled import kernel
from keepform.detail.resampling import Wrap, grown, resized, shape_of, wrap_cropped, wrap_padded
from keepform.detail.threads import in_bands
from keepform.detail.toning import FEATHER, levelling, smoothing

FEATHER_REACH = 3  # pixels of the collage's level


def render(collage: Collage, full: bool = True) -> np.ndarray:
    """Floats with the channels of the source's pixels, at the canvas's size or else at the collage's own."""
    canvas, level = collage.canvas, collage.level
    if level.kept.any():  # kept pixels cannot be feathered, so the feather has to lie outside them
        collage = replace(collage, labels=np.where(grown(level.kept, 2.1), np.int32(0), collage.labels))
    weights = list(_weights(collage))

    def assembled(under: np.ndarray, photo: np.ndarray, pieces: np.ndarray) -> np.ndarray:
        for piece, corner, weight in weights:
            _add(under, photo, pieces[piece], weight, corner, level.shape, canvas.wrap)
        return under

    tone = levelling(collage, weights)
    small = assembled(tone.copy(), canvas.source.at(shape_of(level.look)), collage.pieces)
    if not full:
        return small
    tone = resized(tone + smoothing(collage, small), canvas.shape)
    return assembled(tone, canvas.source.pixels, collage.pieces_at(np.ones(2), canvas.shape))


def _weights(collage: Collage) -> Iterator[tuple[int, tuple[int, int], np.ndarray]]:
    """Each piece's share of the pixels in its bounding box, and that box's corner. Shares sum to one."""
    reach = FEATHER_REACH + 2
    for piece, window, wrap in collage.windows(reach):
        box = wrap_padded((collage.labels[window] == piece).astype(np.float32), reach, wrap)
        weight = wrap_cropped(cv2.GaussianBlur(box, (2 * FEATHER_REACH + 1,) * 2, FEATHER), reach, wrap).copy()
        weight[collage.level.kept[window]] = piece == 0
        yield piece, (window[0].start, window[1].start), weight


def _add(
    picture: np.ndarray,
    photo: np.ndarray,
    piece: np.ndarray,
    weight: np.ndarray,
    corner: tuple[int, int],
    level_shape: tuple[int, int],
    wrap: Wrap,
) -> None:
    """Adds a piece to the picture, under its weight enlarged from the level's size."""
    spans = []
    for axis in (0, 1):
        place = (np.arange(picture.shape[axis]) + 0.5) * level_shape[axis] / picture.shape[axis] - 0.5
        place = place.clip(0, level_shape[axis] - 1) - corner[axis]
        targets = np.flatnonzero((place >= 0) & (place <= weight.shape[axis] - 1))
        origins = targets + piece[axis] + picture.shape[axis] * (targets < piece[2 + axis])
        origins %= 2 * photo.shape[axis]
        origins = np.minimum(origins, 2 * photo.shape[axis] - 1 - origins)
        spans += [targets, origins, place[targets].astype(np.float32)]
    if len(spans[0]) and len(spans[3]):
        in_bands(_add_rows, (len(spans[0]), len(spans[3])), picture, photo, np.pad(weight, (0, 1), "edge"), *spans)


@kernel
def _add_rows(
    top: int,
    bottom: int,
    picture: np.ndarray,
    photo: np.ndarray,
    weight: np.ndarray,
    rows: np.ndarray,
    source_rows: np.ndarray,
    weight_rows: np.ndarray,
    columns: np.ndarray,
    source_columns: np.ndarray,
    weight_columns: np.ndarray,
) -> None:
    for i in range(top, bottom):
        above = int(weight_rows[i])
        upper, lower, down = weight[above], weight[above + 1], weight_rows[i] - np.float32(above)
        ours, theirs = picture[rows[i]], photo[source_rows[i]]
        for j in range(len(columns)):
            before = int(weight_columns[j])
            left = upper[before] + down * (lower[before] - upper[before])
            right = upper[before + 1] + down * (lower[before + 1] - upper[before + 1])
            share = left + (weight_columns[j] - np.float32(before)) * (right - left)
            if share > 0:
                for channel in range(photo.shape[2]):
                    ours[columns[j], channel] += share * theirs[source_columns[j], channel]
