"""Which of a segmenter's many proposals is the photo's main subject."""

import itertools

import cv2
import numpy as np

from keepform.imaging.resampling import blurred, dilated, hull_of, resized, shape_of
from keepform.synthesis.source import Source

PEAKS = 4
FINALISTS = 4
NMS_IOU = 0.8  # non-maximum suppression drops a proposal that overlaps a better one by this much
CONTAINED = 0.65  # of a part or of contents lies in the subject's hull, and of its outline on the subject
STRONG_EDGE = 0.025  # colour gradient a pixel


def point_prompts(source: Source) -> np.ndarray:
    """(x, y) as shares of the photo's size: a grid about the middle, and the peaks of saliency."""
    points = list(itertools.product((0.3, 0.5, 0.7), repeat=2))
    saliency = blurred(source.survey.rarity, 1) * _centre_prior(shape_of(source.survey.rarity), 1)
    for _ in range(PEAKS):
        row, column = (int(index) for index in np.unravel_index(saliency.argmax(), saliency.shape))
        points.append(((column + 0.5) / saliency.shape[1], (row + 0.5) / saliency.shape[0]))
        cv2.circle(saliency, (column, row), 10, 0, -1)
    return np.array(points)


def box_prompts(source: Source, logits: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """The best distinct proposals' corners, as shares. SAM scores a whole object higher from a box than a point."""
    masks, kept = logits > 0, list[np.ndarray]()
    for mask in masks[np.argsort(-_prominence(source, masks) * np.sqrt(confidence))]:
        if mask.any() and all((mask & other).sum() < NMS_IOU * (mask | other).sum() for other in kept):
            kept.append(mask)
    boxes = [cv2.boundingRect(mask.view(np.uint8)) for mask in kept[:FINALISTS]] or [(0, 0, *masks.shape[:0:-1])]
    return np.reshape(boxes, (-1, 2, 2)).cumsum(1) / masks.shape[:0:-1]


def main_subject(source: Source, logits: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """The logits of the most confident and prominent proposal, joined with those that it contains."""
    masks = logits > 0
    scores, areas = _prominence(source, masks) * confidence**4, masks.sum((1, 2))
    if not areas[best := np.argmax(scores)]:
        return logits[best]
    # A whole object is less compact than its body, and a little larger.
    wholes = ((masks & masks[best]).sum((1, 2)) > 0.95 * areas[best]) & (areas < 1.3 * areas[best])
    best = np.argmax(areas * (wholes & (confidence >= 0.9 * confidence[best]) & (scores >= 0.7 * scores[best])))
    chosen, hull = logits[best], hull_of(masks[best])
    for index in np.flatnonzero((confidence > 0.6) & masks.any((1, 2))):
        new = masks[index] & (chosen <= 0)
        if new.sum() > masks[index].sum() / 2 and hull[new].mean() > CONTAINED:
            outline = dilated(new, 3) & ~dilated(new, 2)
            chosen = np.maximum(chosen, logits[index]) if (chosen[outline] > 0).mean() > CONTAINED else chosen
    return chosen


def _prominence(source: Source, masks: np.ndarray) -> np.ndarray:
    """High for what is large, central, compact, sharply outlined, unlike the photo's border and clear of it."""
    shape = masks.shape[1], masks.shape[2]
    saliency = resized(source.survey.rarity, shape)
    weight = _centre_prior(shape, 1.5) * (0.1 + np.minimum(saliency / max(np.quantile(saliency, 0.95), 1e-3), 1))
    border = np.ones(shape, bool)
    border[5:-5, 5:-5] = False
    colour = blurred(source.at(shape)[..., : source.colours], 1)
    edges = np.sqrt(sum(np.square(change).sum(2) for change in np.gradient(colour, axis=(0, 1))))
    edges = np.minimum(cv2.dilate(edges, np.ones((3, 3))) / STRONG_EDGE, 1)
    scores = np.zeros(len(masks))
    for index, mask in enumerate(masks):
        if (outline := mask & dilated(~mask, 1)).any():
            compact, outlined = mask.sum() / hull_of(mask).sum(), min(edges[outline].mean() / 0.93, 1)
            scores[index] = np.sqrt(weight[mask].sum()) * compact**0.6 * outlined**7 * np.exp(-5 * mask[border].mean())
    return scores


def _centre_prior(shape: tuple[int, ...], tightness: float) -> np.ndarray:
    y, x = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in shape), indexing="ij")
    return np.exp(-tightness * (x**2 + y**2))
