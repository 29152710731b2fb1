"""A photo's subject: everything that is in front."""

import numpy as np

from keepform.imaging.resampling import resized, shape_of
from keepform.perception.analysis.analyst import Analyst
from keepform.perception.analysis.detect import named_things, outline_of
from keepform.perception.analysis.findings import Thing
from keepform.perception.analysis.labels import FURNITURE, OBJECT
from keepform.perception.candidates import GRID
from keepform.perception.sam import EmbeddedImage
from keepform.perception.selection.contrast import against_backdrop, chances_of, salient_things, with_salient_pieces
from keepform.perception.selection.fusion import Foreground, fuse

LEAST = 0.0005  # of the photo. With less, a map of what is in front has found nothing
HOLDS, PARTLY = 0.6, 0.7  # of the map that lies on a thing, and of the thing that the map then covers at most
NAMED = 0.8  # the chance that such a thing adds to the map
MIDDLE = (slice(GRID[0] // 10, -GRID[0] // 10), slice(GRID[1] // 10, -GRID[1] // 10))


def find_subject(analyst: Analyst, sam: EmbeddedImage) -> Foreground:
    """By the foreground model, or else by a plain backdrop, or else by the things that stand out."""
    rgb = np.asarray(analyst.image) / np.float32(255)
    for find in (lambda: analyst.front, lambda: against_backdrop(rgb)):
        if (front := find()) is not None and (front > 0.5).mean() > LEAST:
            return fuse(_with_whole_things(front, analyst.boxes, sam), rgb, sam, lambda: analyst.features)
    saliency, room = resized(analyst.saliency, GRID), np.zeros(GRID, bool)
    room[4:-4, 4:-4] = True
    if (main := analyst.main_subject()) is None:
        level = np.full(GRID, -1, np.float32)
        level[MIDDLE] = saliency[MIDDLE] - 0.7 * np.quantile(saliency, 0.98) + 1e-6
        main = Thing(OBJECT, level if (level > 0).any() else level + 1 - 1e-6, outlined=False)
    logits = (main if main.outlined else outline_of(main, sam)).logits
    if (logits > 0).any():
        logits = salient_things(logits, [one for one in analyst.objects if one.outlined], saliency)
        if analyst.model("encoder"):  # by colour alone, a shadow stands out as much as its thing
            logits = with_salient_pieces(logits, saliency, sam, room, 1.5)
    chances = chances_of(logits, rgb.shape[:2])
    return Foreground(chances, (chances > 0.5) & (not main.outlined))


def _with_whole_things(front: np.ndarray, boxes: list[tuple[str, np.ndarray]], sam: EmbeddedImage) -> np.ndarray:
    """A map that shows only part of a detected thing, such as a head or the print on a bowl, stands for all of it.

    What lies on furniture is no part of that.
    """
    sure = resized(front, GRID) > 0.5
    places = (np.argwhere(sure)[:, ::-1] + 0.5) / GRID[::-1]
    boxes = [(label, box) for label, box in boxes if label not in FURNITURE and _share_within(places, box) > HOLDS]
    for one in named_things(boxes, sam):
        if not one.is_backdrop and one.mask[sure].mean() > HOLDS and sure[one.mask].mean() < PARTLY:
            front = np.maximum(front, NAMED * chances_of(one.logits, shape_of(front)))
    return front


def _share_within(places: np.ndarray, box: np.ndarray) -> float:
    return ((places > box[:2]) & (places < box[2:])).all(1).sum() / max(len(places), 1)
