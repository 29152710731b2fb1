"""From the models' answers to a photo's things."""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from keepform.imaging.resampling import dilated, resized, resized_mask
from keepform.perception.analysis.findings import GRID, Thing
from keepform.perception.analysis.labels import LANDFORM, LETTERING, OBJECT
from keepform.perception.analysis.saliency import salient_regions
from keepform.perception.candidates import Candidates, best_for_box, box_of, despeckle, iou
from keepform.perception.ocr import read_text
from keepform.perception.prompts import Prompt
from keepform.perception.sam import EmbeddedImage

SURE = 8.0  # the logit of a mask that SAM did not draw
SAME = 0.7  # the IoU at which two masks are of one thing
AGREEMENT, CONFIDENT = 0.5, 0.7  # a mask outlines a salient region at this IoU with it, and this confidence
LEGIBLE = 0.85  # below this confidence, lettering is usually windows or leaves


def named_things(boxes: list[tuple[str, np.ndarray]], sam: EmbeddedImage | None) -> list[Thing]:
    """The boxes come surest first, and a thing that has two labels keeps the first."""
    if sam is None or not boxes:
        return [_drawn(label, box[[0, 1, 2, 1, 2, 3, 0, 3]]) for label, box in boxes]
    things: list[Thing] = []
    for label, box in boxes:
        thing = Thing(label, despeckle(best_for_box(sam.decode([Prompt(box=box, multimask=None)]), box, None)))
        if thing.mask.any() and all(iou(thing.mask, other.mask) < SAME for other in things):
            things.append(thing)
    plates = (Thing(OBJECT, -one.logits) for one in things if one.is_backdrop and one.surrounds)  # what a table holds
    return [*things, *plates]


def unexplained_regions(saliency: np.ndarray, detected: list[Thing]) -> list[np.ndarray]:
    """Masks of what stands out and has no name."""
    named = np.any([np.zeros(GRID), *(one.mask for one in detected if not one.is_backdrop)], 0)
    return salient_regions(saliency, dilated(resized_mask(named, saliency.shape, "any"), 1))


def unnamed_things(regions: list[np.ndarray], sam: EmbeddedImage | None) -> list[Thing]:
    """SAM's mask of each region, or the region itself where SAM is not sure of one."""
    blobs = [Thing(OBJECT, SURE * (2 * resized(region, GRID) - 0.7), outlined=False) for region in regions]
    outlines = [outline_of(blob, sam) if sam else blob for blob in blobs]
    return [outline if outline.outlined else blob for blob, outline in zip(blobs, outlines, strict=True)]


def outline_of(blob: Thing, sam: EmbeddedImage) -> Thing:
    """SAM is surer of a whole object from its own box than from a loose one, so its answers' boxes are tried too."""
    first = sam.decode([Prompt(box=box_of(blob.mask))])
    boxes = (box_of(despeckle(one) > 0) for one in first.logits if (one > 0).any())
    both = Candidates.joined(first, *(sam.decode([Prompt(box=box, multimask=False)]) for box in boxes))
    overlaps = np.array([iou(one > 0, blob.mask) for one in both.logits])
    best = np.argmax(overlaps * both.confidence**3)
    sure = overlaps[best] > AGREEMENT and both.confidence[best] > CONFIDENT
    return Thing(blob.label, despeckle(both.logits[best]), bool(sure))


def _drawn(label: str, corners: np.ndarray) -> Thing:
    """A polygon of (x, y), as shares of the photo."""
    points = np.rint(corners.reshape(-1, 2) * GRID[::-1] - 0.5).astype(np.int32)
    return Thing(label, cv2.fillPoly(np.full(GRID, -SURE, np.float32), [points], SURE), outlined=False)


def label_landforms(things: list[Thing], rock: np.ndarray) -> list[Thing]:
    """`rock` holds chances, at any size."""
    return [replace(one, label=LANDFORM) if resized(rock, GRID)[one.mask].mean() > 0.5 else one for one in things]


def lettering(image: Image.Image) -> list[Thing]:
    lines = [line for line in read_text(image) if line.confidence >= LEGIBLE and len(line.text) > 1]
    return [_drawn(LETTERING, np.divide(line.corners, image.size)) for line in lines]
