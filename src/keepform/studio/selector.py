"""Answering clicks. What needs the segmenter runs in a `Child`, so that a click never waits for a render."""

import functools
import os
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from keepform.files.picture import Picture
from keepform.imaging.resampling import resized_mask, shape_of
from keepform.progress import Progress
from keepform.studio.drawings import mask_in
from keepform.studio.launch import Launch
from keepform.studio.orders import Point, Select
from keepform.studio.workspace import PICTURES_KEPT, decoded
from keepform.synthesis.source import shrunk_to

if TYPE_CHECKING:
    from keepform.perception.segmentation import Segmenter

LARGEST_PART = 0.85  # of the whole: a larger answer is the same thing again


def opaque_part(picture: Picture) -> np.ndarray | None:
    """The subject of a cut-out, as `place` takes one."""
    shown = picture.pixels[..., -1] > picture.peak / 2
    return shown if picture.has_alpha and shown.mean() < 0.99 else None


def look(launch: Launch, photo: Path, progress: Progress) -> None:
    _segmenter(launch, photo)


def select(launch: Launch, photo: Path, recipe: Select, mask: Path | None, progress: Progress) -> np.ndarray:
    """Adding and subtracting work on the mask itself, so they keep it however it was made."""
    segmenter = _segmenter(launch, photo)
    thing = segmenter.select([recipe.point] if recipe.point else [], [], recipe.box)
    if mask is None or recipe.action == "new":
        return thing
    selected = mask_in(mask, decoded(photo).size)
    if recipe.action == "add":
        return selected | thing
    part, most = thing & selected, LARGEST_PART * selected.sum()
    if recipe.point and part.sum() > most:
        part = segmenter.select([recipe.point], [_far_inside(selected, recipe.point)]) & selected
    if recipe.action == "subtract":
        return selected & ~part
    return part if 0 < part.sum() <= most else thing


def _far_inside(mask: np.ndarray, point: Point) -> Point:
    """Both deep in the mask and far from the point. Excluding it asks for the part around that point."""
    small = resized_mask(mask, shrunk_to(shape_of(mask), 256), "any")
    depth = cv2.distanceTransform(np.pad(small, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    y, x = ((cells + 0.5) * mask.shape[axis] / small.shape[axis] for axis, cells in enumerate(np.indices(small.shape)))
    best = np.argmax(np.hypot(x - point[0], y - point[1]) * np.sqrt(depth))
    return float(x.flat[best]), float(y.flat[best])


@functools.lru_cache(PICTURES_KEPT)
def _segmenter(launch: Launch, photo: Path) -> "Segmenter":
    import torch

    from keepform.perception.segmentation import Segmenter

    torch.set_num_threads(max(1, (os.cpu_count() or 2) // 2))  # the rest is the edits'
    return Segmenter(decoded(photo), launch.segmenter, launch.device)
