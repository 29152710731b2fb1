"""What leads the search for a sketch's patches: where it starts, and what it compares besides colour."""

import numpy as np

from keepform.imaging.resampling import push_pull, shape_of
from keepform.synthesis.sketching.reading import Labelled
from keepform.synthesis.source import Source

LABEL_WEIGHT, HEIGHT_WEIGHT = 0.4, 0.5


def guides_of(source: Source, labels: Labelled) -> tuple[np.ndarray, np.ndarray]:
    """The canvas's and the photo's: a channel for each label, and one for the height within its surface.

    Height counts as far as it explains the surface's colour, as for a sea between the horizon and a shore.
    """
    photo, used = source.at(shape_of(labels.photo)), _used(labels)
    ours, theirs = (np.zeros((*x.shape, len(used) + 1), np.float32) for x in (labels.canvas, labels.photo))
    for index, label in enumerate(used):
        seen = labels.photo == label
        means = (photo * seen[..., None]).sum(1) / np.maximum(seen.sum(1), 1)[:, None]
        explained = means[np.nonzero(seen)[0]].var(0).sum() / (photo[seen].var(0).sum() + 1e-4)
        for guides, mask in ((ours, labels.canvas == label), (theirs, seen)):
            guides[mask, index], guides[mask, -1] = LABEL_WEIGHT, HEIGHT_WEIGHT * explained * (_ranks(mask) - 0.5)
    return ours, theirs


def origins_of(labels: Labelled) -> np.ndarray:
    """H x W x 2: the row and column of the photo, if each surface is stretched to the height that it is drawn at."""
    origins = np.zeros((*labels.canvas.shape, 2), int)
    origins[..., 1] = np.arange(origins.shape[1]) * labels.photo.shape[1] // origins.shape[1]
    for label in _used(labels):
        drawn, rows = labels.canvas == label, np.nonzero(labels.photo == label)[0]
        origins[drawn, 0] = rows[(_ranks(drawn) * (len(rows) - 1)).astype(int)]
    return origins


def stretched(source: Source, labels: Labelled) -> np.ndarray:
    """The picture of those origins, with each surface continued over whatever hid it."""
    photo, origins = source.at(shape_of(labels.photo)), origins_of(labels)
    picture = np.zeros((*labels.canvas.shape, photo.shape[2]), np.float32)
    for label in _used(labels):
        drawn = labels.canvas == label
        picture[drawn] = push_pull(photo, labels.photo == label)[*origins[drawn].T]
    return picture


def _used(labels: Labelled) -> np.ndarray:
    return np.unique(labels.canvas[labels.canvas >= 0])


def _ranks(mask: np.ndarray) -> np.ndarray:
    """For each of the mask's pixels, the share of it that lies above."""
    widths = mask.sum(1)
    return np.repeat((np.cumsum(widths) - widths / 2) / widths.sum(), widths)
