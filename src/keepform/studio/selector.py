"""Answering clicks. What needs the segmenter runs in a `Child`, so that a click never waits for a render."""

import functools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from keepform.errors import InputError
from keepform.imaging.resampling import resized_mask, shape_of
from keepform.perception.analysis.models import chosen_models
from keepform.perception.candidates import upsample_mask
from keepform.progress import Progress
from keepform.studio.drawings import mask_in
from keepform.studio.launch import Launch
from keepform.studio.orders import Outline, Point, Select
from keepform.studio.workspace import PICTURES_KEPT, decoded
from keepform.synthesis.source import shrunk_to

if TYPE_CHECKING:
    from keepform.perception.analysis.analyst import Analyst
    from keepform.perception.analysis.findings import Analysis
    from keepform.perception.segmentation import Segmenter

LARGEST_PART = 0.7  # of the whole: a larger answer is the same thing again
MOST_EXCLUDED = 4
OUTLINE_SIDE, CORNERS = 1024, cv2.CHAIN_APPROX_SIMPLE


def look(launch: Launch, photo: Path, progress: Progress) -> list[Outline]:
    _segmenter(launch, photo).prepare()
    return outlines(_analyst(launch, photo).analysis(), decoded(photo).size)


def outlines(analysis: "Analysis", size: tuple[int, int]) -> list[Outline]:
    """Of the things that a click selects whole. The largest is first, since it wins where they overlap."""
    things = sorted((one for one in analysis.objects if one.outlined), key=lambda one: -one.mask.sum())
    scale, found = np.divide(size, OUTLINE_SIDE), []
    for thing in things:
        mask = upsample_mask(thing.logits, (OUTLINE_SIDE, OUTLINE_SIDE)).view(np.uint8)
        rings = (cv2.approxPolyDP(ring, 1, True) for ring in cv2.findContours(mask, cv2.RETR_LIST, CORNERS)[0])
        found.append([((ring[:, 0] + 0.5) * scale).round(1).tolist() for ring in rings if len(ring) > 2])
    return found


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
    return Segmenter(decoded(photo), launch.segmenter, launch.device, _analyst(launch, photo))


@functools.lru_cache(PICTURES_KEPT)
def _analyst(launch: Launch, photo: Path) -> "Analyst":
    from keepform.perception.analysis.analyst import Analyst

    return Analyst(decoded(photo), chosen_models(segmenter=launch.segmenter), launch.device)
