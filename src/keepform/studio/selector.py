"""Answering clicks, in the studio's own process: the segmenter needs no torch, and leaves other threads running."""

import functools
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from keepform.errors import InputError
from keepform.imaging.resampling import Shape, dilated, resized_mask, shape_of
from keepform.perception.analysis.analyst import Analyst
from keepform.perception.analysis.findings import GRID
from keepform.perception.analysis.labels import LANDFORM
from keepform.perception.analysis.models import chosen_models
from keepform.perception.hub import TEXT_MODEL
from keepform.perception.prompts import Box
from keepform.perception.runtime import load_graph
from keepform.perception.segmentation import Segmenter, Selected
from keepform.progress import Progress
from keepform.studio.drawings import mask_in
from keepform.studio.fetching import is_on_disk
from keepform.studio.jobs import Relay
from keepform.studio.launch import Launch
from keepform.studio.orders import Look, Outline, Point, Select
from keepform.studio.workspace import PICTURES_KEPT, decoded
from keepform.synthesis.source import shrunk_to

LARGEST_PART = 0.7  # of the whole: a larger answer is the same thing again
LARGEST_ALONE = 0.96  # of the whole: a larger thing holds nothing, and differs only at its rim
ENCLOSED = 0.9  # of a thing, in a box that does not cut it
MOST_EXCLUDED = 4
OUTLINE_SIDE = 1024
CLICK_GRAPHS = [("segmenter", "model"), ("segmenter", "decoder"), ("detector", "model"), ("foreground", "model")]

_relay = Relay()


def load_models(launch: Launch) -> None:
    """Loads the graphs that a click runs, as far as their weights are on disk. It downloads nothing."""
    models = {**chosen_models(segmenter=launch.segmenter), "segmenter": launch.segmenter}
    for role, part in CLICK_GRAPHS:
        if role in models and is_on_disk(models[role]):
            load_graph(role, models[role], launch.device, part)


def look(launch: Launch, photo: Path, recipe: Look, progress: Progress) -> Outline | None:
    """Prepares for clicks on the photo. With a point, returns the outline of what a click there selects."""
    _relay.listener = progress
    if recipe.point:
        return outline_of(_thing_at(launch, photo, recipe.point, recipe.alone))
    _segmenter(launch, photo).prepare()
    return None


def outline_of(mask: np.ndarray) -> Outline:
    small = resized_mask(mask, shrunk_to(shape_of(mask), OUTLINE_SIDE), "any")
    scale = np.divide(mask.shape, small.shape)[::-1]
    contours, _ = cv2.findContours(small.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = (cv2.approxPolyDP(ring, 1, True)[:, 0] for ring in contours)
    return [((ring + 0.5) * scale).round(1).tolist() for ring in rings if len(ring) > 2]


@functools.lru_cache(2)  # so that the click after an outline is answered at once
def _thing_at(launch: Launch, photo: Path, point: Point, alone: bool) -> np.ndarray:
    return _segmenter(launch, photo).select([point], alone=alone)


def namers_for(launch: Launch, photo: Path, words: str, progress: Progress) -> tuple[str, ...]:
    """Returns the further model that finding these words takes, if any."""
    _relay.listener = progress
    return (TEXT_MODEL,) if _segmenter(launch, photo).needs_namer(words) else ()


def select(launch: Launch, photo: Path, recipe: Select, mask: Path | None, progress: Progress) -> Selected:
    _relay.listener = progress
    segmenter = _segmenter(launch, photo)
    if recipe.box and recipe.between_things:
        return Selected(between_things(_analyst(launch, photo), recipe.box, shape_of(segmenter.photo.pixels)))
    if recipe.find:
        return segmenter.find_named(recipe.find, recipe.alone)
    if not recipe.point:
        return Selected(segmenter.select(box=recipe.box, alone=recipe.alone)) if recipe.box else segmenter.subject()
    if mask is None or recipe.action == "new":
        return Selected(_thing_at(launch, photo, recipe.point, recipe.alone))
    return Selected(_refined(launch, photo, recipe.point, recipe.action, mask_in(mask, segmenter.photo.size)))


def between_things(analyst: Analyst, box: Box, shape: Shape) -> np.ndarray:
    """Returns a box without the things that it overlaps. One with no name that it encloses stays in, as the flaw."""
    left, top, right, bottom = (max(0, round(side)) for side in box)
    mask, spared = np.zeros(shape, bool), np.zeros(GRID, bool)
    mask[top:bottom, left:right] = True
    inside = resized_mask(mask, GRID, "any")
    for one in analyst.things:
        is_cut = (one.mask & inside).sum() < ENCLOSED * one.mask.sum()
        if (is_cut or one in analyst.detected) and one.label != LANDFORM and not one.is_backdrop:
            spared |= one.mask
    mask &= ~resized_mask(dilated(spared, 2), shape, "any")
    if not mask.any():
        raise InputError("A thing fills that place. If it is wrong, click it with Erase.")
    return mask


def _refined(launch: Launch, photo: Path, point: Point, action: str, selected: np.ndarray) -> np.ndarray:
    """Adds to a selection, subtracts from it or narrows it by a click, whatever made the selection."""
    thing = _thing_at(launch, photo, point, action != "add")
    if action == "add":
        return selected | thing
    if action == "narrow" and 0 < (thing & selected).sum() < LARGEST_ALONE * selected.sum():
        return thing & selected
    part = _part_at(_segmenter(launch, photo), point, thing, selected)
    if action == "narrow":
        return thing if part is None else part
    if part is None:
        raise InputError("The mask has no separate part there. Rub it out with the brush.")
    return selected & ~part


def _part_at(segmenter: Segmenter, point: Point, thing: np.ndarray, whole: np.ndarray) -> np.ndarray | None:
    """The part of `whole` at a point, if any: the thing there, shrunk by excluding far points until it is small."""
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
def _analyst(launch: Launch, photo: Path) -> Analyst:
    return Analyst(decoded(photo), chosen_models(segmenter=launch.segmenter), launch.device, _relay)


@functools.lru_cache(PICTURES_KEPT)
def _segmenter(launch: Launch, photo: Path) -> Segmenter:
    analyst = _analyst(launch, photo)
    return Segmenter(analyst.photo, launch.segmenter, launch.device, analyst)
