"""Drafts for outpainting: the photo's edges extended outwards, fading into the median of each row."""

import itertools

import cv2
import numpy as np

from keepform.imaging.resampling import Shape, blurred, distance_to, push_pull, resized, resized_mask, scaled, shape_of
from keepform.synthesis.shiftmap.canvas import Canvas
from keepform.synthesis.source import side_of

# Drafts take turns with these: the share of the side margins that they follow, and the distance over which they fade,
# in sides of the photo.
VARIANTS = (0.5, 1.2), (1.0, 1.2), (0.25, 2.0), (0.5, 0.5)


def extrapolated_drafts(canvas: Canvas, shape: Shape, count: int) -> np.ndarray:
    """`count` drafts of `shape`, for a canvas that keeps the photo in a padded source. They omit what is reserved."""
    assert canvas.kept is not None and canvas.reserved is not None
    source, scale, kept = canvas.source, np.divide(shape, canvas.shape), resized(canvas.kept, shape)
    height, width = scaled(source.shape, float(scale.mean()))
    features = source.features((max(height, 3), max(width, 3)))
    zoom = np.divide(source.shape, shape_of(features)) * scale
    rows, columns = source.window(shape_of(features))
    backdrop = push_pull(features, ~resized_mask(canvas.reserved, shape_of(features)))
    row_medians = np.median(backdrop[rows], 1, keepdims=True)
    backdrop[rows, columns] = features[rows, columns]

    def on_canvas(image: np.ndarray, corner: tuple[int, int]) -> np.ndarray:
        down, across = canvas.origin * scale + corner * zoom + (zoom - 1) / 2
        onto, planes = np.array([[zoom[1], 0, across], [0, zoom[0], down]]), np.moveaxis(image, 2, 0)
        return np.dstack([cv2.warpAffine(x, onto, shape[::-1], borderMode=cv2.BORDER_REPLICATE) for x in planes])

    far, drafts = on_canvas(row_medians, (rows.start, 0)), []
    distance = distance_to(kept >= kept.max() / 2)[..., None] / side_of(shape_of(features[rows, columns]))
    for share, reach in itertools.islice(itertools.cycle(VARIANTS), count):
        cut, weight = round((1 - share) * columns.start), np.exp(-distance / reach)
        near = on_canvas(backdrop[rows, cut : -cut or None], (rows.start, cut))
        drafts.append(blurred(weight * near + (1 - weight) * far, 1))
    return np.array(drafts)
