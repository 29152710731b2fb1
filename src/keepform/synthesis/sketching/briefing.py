"""What the renderer needs for a sketch: a pyramid that knows the surfaces, and a first picture to draft from."""

import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import push_pull, resized, shape_of
from keepform.synthesis.scenes.drawing import Brief
from keepform.synthesis.scenes.pyramid import SURFACES, Pyramid, Sketched
from keepform.synthesis.sketching.reading import Labelled
from keepform.synthesis.source import Source

FIRST_SIDE = 56
LABEL = 0.5  # the weight of a label, where a colour channel's range is 1
SMALL_SHAPE = 0.06  # of the picture. It takes the part of its surface that is most like its paint; a large one, all


def briefed(
    source: Source, labels: Labelled, canvas: Source, free: np.ndarray, strength: float
) -> tuple[Pyramid, Brief]:
    """For new pixels as far as the `canvas` is `free`. More `strength` holds them closer to the sketch."""
    used, shape = np.unique(labels.canvas[labels.canvas >= 0]), shape_of(labels.canvas)
    photo, sketch = source.features(shape_of(labels.photo)), canvas.features(shape)
    rows, columns = np.indices(shape) * np.divide(labels.photo.shape, shape)[:, None, None]
    start = sketch.copy()
    for label in used:  # each surface is stretched to the height at which it is drawn, and goes on behind the others
        drawn, own = labels.canvas == label, labels.photo == label
        if own.any():
            widths, theirs = drawn.sum(1), np.nonzero(own)[0]
            ranks = np.repeat((np.cumsum(widths) - widths / 2) / widths.sum(), widths)
            rows[drawn] = theirs[(ranks * (len(theirs) - 1)).astype(int)]
            drawn &= labels.painted
            start[drawn] = push_pull(photo, own)[rows[drawn].astype(int), columns[drawn].astype(int)]
        parts, count = ndimage.label(drawn & labels.painted)
        for part in (parts == index + 1 for index in range(count)):
            start[part, :-1] += (
                min(1, 1.6 * strength) * min(1, SMALL_SHAPE / part.mean()) * (sketch - start)[part, :-1].mean(0)
            )
    ours, theirs = (LABEL * (x[..., None] == used).astype(np.float32) for x in (labels.canvas, labels.photo))
    sketched = Sketched(canvas, ours, free, rows / len(photo))
    pyramid = Pyramid(source, canvas.shape, theirs / SURFACES, np.zeros((1, 1), bool), FIRST_SIDE, sketched=sketched)
    return pyramid, Brief(np.dstack([start, ours]), 1 - resized(free, shape), follow=strength)
