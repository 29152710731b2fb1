"""From a collage to pixels at full resolution: feathered seams, with the steps in tone across them levelled."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
import scipy.fft

from keepform.detail.collage import Collage
from keepform.detail.compiled import kernel
from keepform.detail.resampling import Wrap, extended, grown, resized, shape_of, wrap_cropped, wrap_padded
from keepform.detail.seams import mirrored
from keepform.detail.source import side_of
from keepform.detail.threads import in_bands

FEATHER, FEATHER_REACH = 0.9, 3  # pixels of the collage's level
LARGEST_STEP = 0.3  # larger steps are different things meeting, not tone; levelling them would smudge both
LARGEST_TINT = 0.14  # the same for hue: levelling brick against mortar would turn the next mortar teal
TONE_REACH = 0.15  # of the photo's side


def render(collage: Collage, full: bool = True) -> np.ndarray:
    """Floats with the channels of the source's pixels, at the canvas's size or else at the collage's own."""
    canvas, level = collage.canvas, collage.level
    if level.kept.any():  # kept pixels cannot be feathered, so the feather has to lie outside them
        collage = replace(collage, labels=np.where(grown(level.kept, 2.1), np.int32(0), collage.labels))
    weights = list(_weights(collage))
    picture = resized(_tone(collage, weights), canvas.shape if full else level.shape)
    pieces = collage.pieces_at(np.ones(2), canvas.shape) if full else collage.pieces
    photo = canvas.source.pixels if full else canvas.source.at(shape_of(level.look))
    for piece, corner, weight in weights:
        _add(picture, photo, pieces[piece], weight, corner, level.shape, canvas.wrap)
    return picture


def _weights(collage: Collage) -> Iterator[tuple[int, tuple[int, int], np.ndarray]]:
    """Each piece's share of the pixels in its bounding box, and that box's corner. Shares sum to one."""
    reach = FEATHER_REACH + 2
    for piece, window, wrap in collage.windows(reach):
        box = wrap_padded((collage.labels[window] == piece).astype(np.float32), reach, wrap)
        weight = wrap_cropped(cv2.GaussianBlur(box, (2 * FEATHER_REACH + 1,) * 2, FEATHER), reach, wrap).copy()
        weight[collage.level.kept[window]] = piece == 0
        yield piece, (window[0].start, window[1].start), weight


def _tone(collage: Collage, weights: list[tuple[int, tuple[int, int], np.ndarray]]) -> np.ndarray:
    """The smooth correction after which the blend has its pieces' own gradients (Poisson blending)."""
    canvas, level = collage.canvas, collage.level
    photo = canvas.source.at(shape_of(level.look))
    steps = np.zeros((2, *level.shape, photo.shape[2]), np.float32)
    for piece, (top, left), weight in weights:
        _add_steps(steps, photo, collage.pieces[piece], weight, top, left, canvas.wrap)
    _limit(steps, canvas.source.colours)
    divergence = steps[0] - np.roll(steps[0], 1, 0) + steps[1] - np.roll(steps[1], 1, 1)
    reach = TONE_REACH * (2 if level.kept.any() else 1)  # against kept pixels, the other side makes the whole change
    tone = solve_poisson(divergence, (reach * side_of(shape_of(photo))) ** -2, canvas.wrap)
    tone[..., canvas.source.colours :] = 0  # alpha has no tone
    if level.kept.any():
        tone -= extended(tone, level.kept & grown(~level.kept, 1.5))
        tone[level.kept] = 0
    return tone


def _limit(steps: np.ndarray, colours: int) -> None:
    """Holds back the steps that are no matter of tone. The feather spreads each over a few pixels."""
    spread, (y, x) = 2.5 * FEATHER, np.nonzero((steps[0, ..., 0] != 0) | (steps[1, ..., 0] != 0))
    there, tinted = steps[:, y, x], np.zeros(steps.shape[1:3], np.float32)
    tint = there[..., :colours] - there[..., :colours].mean(2, keepdims=True)
    tinted[y, x] = np.linalg.norm(tint, axis=(0, 2)) * spread / LARGEST_TINT
    there[..., :colours] -= tint * (1 - 1 / (1 + cv2.dilate(tinted, np.ones((3, 3)))[y, x] ** 4))[:, None]
    steps[:, y, x] = there / np.maximum(np.abs(there).max(2, keepdims=True) * spread / LARGEST_STEP, 1)


def solve_poisson(right: np.ndarray, screening: float, wrap: Wrap) -> np.ndarray:
    """u in (screening - laplacian) u = right. Edges repeat where `wrap` says so, and otherwise reflect."""
    spectrum, eigenvalues = right, []
    for axis in (0, 1):
        size = right.shape[axis]
        eigenvalues.append(2 - 2 * np.cos((1 + wrap[axis]) * np.pi * np.arange(size, dtype=np.float32) / size))
        spectrum = (scipy.fft.fft if wrap[axis] else scipy.fft.dct)(spectrum, axis=axis)
    spectrum /= (screening + eigenvalues[0][:, None] + eigenvalues[1])[..., None]
    for axis in (0, 1):
        spectrum = (scipy.fft.ifft if wrap[axis] else scipy.fft.idct)(spectrum, axis=axis)
    return np.ascontiguousarray(spectrum.real, np.float32)


@kernel
def _add_steps(
    steps: np.ndarray, photo: np.ndarray, piece: np.ndarray, weight: np.ndarray, top: int, left: int, wrap: Wrap
) -> None:
    """Adds the gradient that fading this piece in and out brings, which the piece itself does not have."""
    (rows, columns), (height, width) = weight.shape, steps.shape[1:3]
    for i in range(rows):
        for j in range(columns):
            y, x = top + i, left + j
            for axis in range(2):
                below, right = i + 1 - axis, j + axis
                if (below == rows and not wrap[0]) or (right == columns and not wrap[1]):
                    continue
                change = weight[below % rows, right % columns] - weight[i, j]
                if change == 0:
                    continue
                v, u = y + piece[0] + height * (y < piece[2]), x + piece[1] + width * (x < piece[3])
                here = photo[mirrored(v, len(photo)), mirrored(u, photo.shape[1])]
                there = photo[mirrored(v + 1 - axis, len(photo)), mirrored(u + axis, photo.shape[1])]
                for channel in range(photo.shape[2]):
                    steps[axis, y, x, channel] += change * (here[channel] + there[channel]) / 2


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
