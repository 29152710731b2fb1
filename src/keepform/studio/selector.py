"""Answering clicks. What needs the segmenter runs in a `Child`, so that a click never waits for a render."""

import functools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from keepform.errors import InputError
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

LARGEST_PART = 0.7  # of the whole: a larger answer is the same thing again
MOST_EXCLUDED = 4


def opaque_part(picture: Picture) -> np.ndarray | None:
    """The subject of a cut-out, as `place` takes one."""
    shown = picture.pixels[..., -1] > picture.peak / 2
    return shown if picture.has_alpha and shown.mean() < 0.99 else None


def look(launch: Launch, photo: Path, progress: Progress) -> None:
    _segmenter(launch, photo).prepare()


def select(launch: Launch, photo: Path, recipe: Select, mask: Path | None, progress: Progress) -> np.ndarray:
    """Adding and subtracting work on the mask itself, so they keep it however it was made."""
    segmenter = _segmenter(launch, photo)
    thing = segmenter.select([recipe.point] if recipe.point else [], [], recipe.box)
    if mask is None or recipe.action == "new":
        return thing
    selected = mask_in(mask, decoded(photo).size)
    if recipe.action == "add":
        return selected | thing
    part = _part_at(segmenter, recipe.point, thing, selected) if recipe.point else thing
    if recipe.action == "narrow":
        return thing if part is None else part
    if part is None:
        raise InputError("The mask has no separate part there. Rub it out with the brush.")
    return selected & ~part


def _part_at(segmenter: "Segmenter", point: Point, thing: np.ndarray, whole: np.ndarray) -> np.ndarray | None:
    """The thing at a point, if it is much less than the whole. Else what is left as far points are excluded."""
    part, excluded, far_points = thing & whole, [], _far_inside(whole, point)
    while part.sum() > LARGEST_PART * whole.sum():
        if (far := next(far_points, None)) is None:
            return None
        excluded.append(far)
        part = segmenter.select([point], excluded) & whole
    return part if part.any() else None


def _far_inside(mask: np.ndarray, point: Point) -> Iterator[Point]:
    """Points deep in the mask, and far from `point` and from each other."""
    small = resized_mask(mask, shrunk_to(shape_of(mask), 256), "any")
    depth = cv2.distanceTransform(np.pad(small, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    y, x = ((cells + 0.5) * mask.shape[axis] / small.shape[axis] for axis, cells in enumerate(np.indices(small.shape)))
    distance = np.hypot(x - point[0], y - point[1])
    for _ in range(MOST_EXCLUDED):
        best = np.argmax(distance * np.sqrt(depth))
        yield float(x.flat[best]), float(y.flat[best])
        distance = np.minimum(distance, np.hypot(x - x.flat[best], y - y.flat[best]))


@functools.lru_cache(PICTURES_KEPT)
def _segmenter(launch: Launch, photo: Path) -> "Segmenter":
    import torch

    from keepform.perception.segmentation import Segmenter

    torch.set_num_threads(max(1, (os.cpu_count() or 2) // 2))  # the rest is the edits'
    return Segmenter(decoded(photo), launch.segmenter, launch.device)
