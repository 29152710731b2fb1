"""Running the models on a photo."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import cv2
import numpy as np
from PIL import Image

from keepform.imaging.resampling import dilated, resized, resized_mask
from keepform.imaging.windows import bounds
from keepform.perception.analysis.findings import GRID, Analysis, Thing
from keepform.perception.analysis.labels import LANDFORM, LETTERING, OBJECT
from keepform.perception.analysis.models import DEFAULTS, Models
from keepform.perception.analysis.saliency import border_contrast, colour_features, salient_regions, surfaces_of
from keepform.perception.candidates import Candidates, box_of, despeckle
from keepform.perception.hub import Unavailable
from keepform.perception.prompts import Prompt
from keepform.synthesis.source import Source

if TYPE_CHECKING:
    from keepform.perception.sam import EmbeddedImage

Answer = TypeVar("Answer")

SURE = 8.0  # the logit of a mask that SAM did not draw
SAME = 0.7  # the IoU at which two masks are of one thing
AGREEMENT, CONFIDENT = 0.5, 0.7  # a mask outlines a salient region at this IoU with it, and this confidence
LEGIBLE = 0.85  # below this confidence, lettering is usually windows or leaves


def look_at(image: Image.Image, models: Models, device: str | None) -> Analysis:
    """A default model that cannot be had is done without. One that was asked for by name is an error."""
    ran = dict(models)

    def asked(role: str, function: Callable[[Image.Image, str, str | None], Answer]) -> Answer | None:
        try:
            return function(image, models[role], device) if role in models else None
        except Unavailable:
            if models[role] != DEFAULTS[role]:
                raise
            del ran[role]
            return None

    if (features := asked("encoder", _patch_features)) is None:
        features = colour_features(Source(np.asarray(image, np.float32) / 255, 3))
    saliency, boxes = border_contrast(features), asked("detector", _detections) or []
    nothing = np.zeros(saliency.shape, bool)
    sam = asked("segmenter", _embedded) if boxes or salient_regions(saliency, nothing) else None
    things = _named_things(boxes, sam)
    things += [Thing(OBJECT, -one.logits) for one in things if one.is_backdrop and one.surrounds]  # a plate on a table
    named = np.any([np.zeros(GRID), *(one.mask for one in things if not one.is_backdrop)], 0)
    explained = dilated(resized_mask(named, saliency.shape, "any"), 1)
    unnamed = _unnamed_things(salient_regions(saliency, explained), sam)
    things += asked("classifier", partial(_with_landforms, unnamed)) or unnamed
    things += asked("reader", _lettering) or []
    return Analysis(tuple(things), saliency, surfaces_of(features), ran)


def _named_things(boxes: list[tuple[str, np.ndarray]], sam: "EmbeddedImage | None") -> list[Thing]:
    """The boxes come surest first, and a thing that has two labels keeps the first."""
    if sam is None or not boxes:
        return [_drawn(label, box[[0, 1, 2, 1, 2, 3, 0, 3]]) for label, box in boxes]
    things: list[Thing] = []
    outlines = sam.decode([Prompt(box=box, multimask=False) for _, box in boxes]).logits
    for (label, _), logits in zip(boxes, outlines, strict=True):
        thing = Thing(label, despeckle(logits))
        if thing.mask.any() and all(_iou(thing.mask, other.mask) < SAME for other in things):
            things.append(thing)
    return things


def _unnamed_things(regions: list[np.ndarray], sam: "EmbeddedImage | None") -> list[Thing]:
    """SAM's mask of each region, or the region itself where SAM is not sure of one."""
    blobs = [Thing(OBJECT, SURE * (2 * resized(region, GRID) - 0.7), outlined=False) for region in regions]
    outlines = [outline_of(blob, sam) if sam else blob for blob in blobs]
    return [outline if outline.outlined else blob for blob, outline in zip(blobs, outlines, strict=True)]


def outline_of(blob: Thing, sam: "EmbeddedImage") -> Thing:
    """SAM is surer of a whole object from its own box than from a loose one, so its answers' boxes are tried too."""
    first = sam.decode([Prompt(box=box_of(blob.mask))])
    boxes = (box_of(despeckle(one) > 0) for one in first.logits if (one > 0).any())
    both = Candidates.joined(first, *(sam.decode([Prompt(box=box, multimask=False)]) for box in boxes))
    overlaps = np.array([_iou(one > 0, blob.mask) for one in both.logits])
    best = np.argmax(overlaps * both.confidence**3)
    sure = overlaps[best] > AGREEMENT and both.confidence[best] > CONFIDENT
    return Thing(blob.label, despeckle(both.logits[best]), bool(sure))


def _drawn(label: str, corners: np.ndarray) -> Thing:
    """A polygon of (x, y), as shares of the photo."""
    points = np.rint(corners.reshape(-1, 2) * GRID[::-1] - 0.5).astype(np.int32)
    return Thing(label, cv2.fillPoly(np.full(GRID, -SURE, np.float32), [points], SURE), outlined=False)


def _iou(first: np.ndarray, second: np.ndarray) -> float:
    return (first & second).sum() / max((first | second).sum(), 1)


# Each of these imports its libraries only if it runs.


def _patch_features(image: Image.Image, name: str, device: str | None) -> np.ndarray:
    from keepform.perception.patches import patch_features

    return patch_features(image, name, device)


def _detections(image: Image.Image, name: str, device: str | None) -> list[tuple[str, np.ndarray]]:
    from keepform.perception.detection import detect

    return detect(image, name, device)


def _embedded(image: Image.Image, name: str, device: str | None) -> "EmbeddedImage":
    from keepform.perception.sam import embedded

    return embedded(image, name, device)


def _with_landforms(things: list[Thing], image: Image.Image, name: str, device: str | None) -> list[Thing]:
    from keepform.perception.landforms import landform_chances

    boxes = (np.ravel([(span.start, span.stop) for span in bounds(one.mask)[::-1]], "F") for one in things)
    crops = [image.resize(GRID).crop(tuple(box.tolist())) for box in boxes]
    chances = zip(things, landform_chances(crops, name, device), strict=True)
    return [replace(one, label=LANDFORM) if chance > 0.5 else one for one, chance in chances]


def _lettering(image: Image.Image, *_: str | None) -> list[Thing]:
    from keepform.perception.ocr import read_text

    lines = [line for line in read_text(image) if line.confidence >= LEGIBLE and len(line.text) > 1]
    return [_drawn(LETTERING, np.divide(line.corners, image.size)) for line in lines]
