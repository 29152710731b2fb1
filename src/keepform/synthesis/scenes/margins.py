"""A margin round the photo that carries on whatever its frame cuts, so that no seam has to follow the frame.

A mirror is the one continuation that meets the photo exactly, but it folds every slanted line into a V. Here the
reflection runs along the lines, so that they leave the photo straight and only then turn back: a cut hill gets a crest.
"""

import numpy as np
from numpy.typing import ArrayLike

from keepform.imaging.remapping import remapped
from keepform.imaging.resampling import blurred, resized, sampled, shape_of
from keepform.synthesis.source import side_of

SIDE = 128  # lines are followed at this size, and the next lengths are in its pixels
DEPTH, ALONG = 3.0, 2.5  # how far into the photo, and along its edge, a line's slant is read
RUN = 9.0  # how far a line runs on before it turns
FAINT, STEEP = 0.006, 1.7  # lines with less slope in tone, or with more slant, are simply mirrored
# Both break the symmetry: the slant given to texture, and how much a margin widens what it shows.
SKEW, STRETCH = 0.15, 1.45


def with_margin(layers: list[np.ndarray], widths: ArrayLike) -> list[np.ndarray]:
    """Each H x W x C layer with more rows and columns, `widths` as for `np.pad`. The first says how lines run."""
    scale = min(1.0, SIDE / side_of(shape_of(layers[0])))
    for pair in np.broadcast_to(widths, (2, 2))[::-1].tolist():
        before, after = (_beyond([layer[:, ::way] for layer in layers], pair[way < 0], scale) for way in (1, -1))
        parts = zip(before, layers, after, strict=True)
        layers = [np.concatenate([left[:, ::-1], layer, right], 1).swapaxes(0, 1) for left, layer, right in parts]
    return [np.ascontiguousarray(layer) for layer in layers]


def _beyond(layers: list[np.ndarray], width: int, scale: float) -> list[np.ndarray]:
    """What lies left of each layer's first column, nearest first."""
    if not width:
        return [layer[:, :0] for layer in layers]
    height, drift = len(layers[0]), _drift(layers[0], max(2, round(width * scale)), scale)

    def origins(rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places = (rows + 0.5) * len(drift) / height - 0.5, (columns + 0.5) * drift.shape[1] / width - 0.5
        y = rows[:, None] + sampled(drift[..., None], *places)[..., 0] * height / len(drift)
        return height - 1 - np.abs(height - 1 - np.abs(y)), np.broadcast_to(columns / STRETCH, y.shape)

    return [remapped(layer, (height, width), origins) for layer in layers]


def _drift(pixels: np.ndarray, reach: int, scale: float) -> np.ndarray:
    """At `scale`, for `reach` columns beyond the left edge: how many rows further down the reflection reads."""
    edge = pixels[:, : round(4 * DEPTH / scale)]
    small = resized(edge, (max(2, round(len(edge) * scale)), max(2, round(edge.shape[1] * scale))))
    down, across = np.gradient(blurred(np.sqrt(small.clip(0) + 0.01), 0.7), axis=(0, 1))
    weight = np.exp(-0.5 * (np.arange(small.shape[1]) / DEPTH) ** 2)
    tensor = np.dstack([x.mean(2) @ weight / weight.sum() for x in (across**2, across * down, down**2)])
    rows, columns = np.arange(len(small)), []
    for run in RUN * np.tanh(np.arange(reach) / RUN):
        # Further out, neighbouring lines must agree on a slant, or they would cross.
        xx, xy, yy = blurred(tensor, ALONG + 1.3 * run)[0].T
        slant = -xy / (yy + FAINT**2) / (1 + np.square(xx / (yy + FAINT**2) / STEEP**2))
        straight = np.clip((np.hypot(yy - xx, 2 * xy) / (xx + yy + 1e-9) - 0.2) / 0.35, 0, 1)
        slant = straight * slant + (1 - straight) * SKEW
        columns.append(2 * run * np.interp(rows, np.maximum.accumulate(rows - run * slant), slant))
    return np.stack(columns, 1, dtype=np.float32)
