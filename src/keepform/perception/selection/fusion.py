"""Fusing a map of what is in front with SAM's pieces. The two fail on different photos, so each votes on the other.

A piece makes a solid thing solid if the map backs enough of it. The map gives the holes, hair and thin parts. What
they still dispute goes to the side that it resembles.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from scipy.special import expit, logit

from keepform.imaging.resampling import dilated, distance_to, resized, shape_of
from keepform.perception.candidates import GRID, box_of
from keepform.perception.prompts import Prompt
from keepform.perception.sam import EmbeddedImage
from keepform.perception.selection.likeness import likeness
from keepform.synthesis.source import side_of

CONFIDENT = 0.7  # SAM's predicted IoU times its stability
BACKED, FOREIGN = 0.45, 0.3  # the map's mean over a piece: above the first it is subject, below the second background
BOXED = 0.7  # the least chance of what SAM's boxes are drawn round
MOST_BOXES, MOST_POINTS = 3, 6
UNSURE = 0.09  # of the subject: a map that wavers over more has more than a soft outline
SWAY = 2  # SAM's say in each pixel, in log odds. It decides where the map is between 0.12 and 0.88
STRAY, CERTAIN = 0.02, 0.9  # a separate part under this share of the subject needs this chance
THIN = 0.006  # of the side: a radius under which SAM's outline says nothing


@dataclass(frozen=True)
class Foreground:
    chances: np.ndarray  # H x W, over a half on the subject
    disputed: np.ndarray  # H x W booleans: where the models disagreed, or wavered


def fuse(front: np.ndarray, rgb: np.ndarray, sam: EmbeddedImage, features: Callable[[], np.ndarray]) -> Foreground:
    """`front` holds chances at the size of `rgb`. The `features` are only asked for if something is disputed."""
    shape, unsure = shape_of(front), np.abs(front - 0.5) < 0.4
    unsure &= unsure.sum() > UNSURE * (front > 0.5).sum()
    solid, foreign = (resized(logits, shape) for logits in _pieces(resized(front, GRID), sam))
    if not (agreed := (front > 0.5) & (solid > 0)).any():
        return Foreground(front, unsure | (front > 0.5))
    # SAM's silence tells against a pixel only as far as its pieces cover the subject.
    sway = SWAY * np.tanh(solid / 3) * np.where(solid > 0, 1, (agreed.sum() / (front > 0.5).sum()) ** 2)
    given, front = front, expit(logit(front.clip(0.004, 0.996)) + sway.astype(np.float32))
    thin, sure = max(1.5, THIN * side_of(shape)), front > 0.5
    missed, count = _disputed_parts((solid > 0) & (given <= 0.5), ndimage.binary_fill_holes(given > 0.5), thin)
    extra, more = _disputed_parts(sure & (solid <= 0), ~ndimage.binary_propagation(agreed, mask=sure), thin)
    parts = np.where(extra > 0, extra + count, missed)
    if not parts.any():
        return Foreground(_without_strays(front, given), unsure)
    # SAM outlines only what it is asked about, so its silence counts for nothing against a whole part.
    votes = front - 0.5 + 0.65 * np.tanh(solid.clip(0) / 3) - 0.5 * (foreign > 0) * (solid <= 0)
    votes += likeness(rgb, features(), agreed, ~dilated(sure | (solid > 0), thin))
    verdict = np.append(0, ndimage.mean(votes, parts, np.arange(1, count + more + 1)))[parts]
    added, dropped = dilated((verdict > 0) & (missed > 0), thin), (verdict < 0) & (extra > 0)
    chances = np.where(added, np.maximum(front, 1 / (1 + np.exp(-2 * solid.clip(-8, 8)))), front)
    chances[dilated(dropped, 2) & (solid <= 0)] = 0
    backed = agreed | (verdict > 0) & (extra > 0)  # what only SAM sees has to touch that
    chances[(chances > 0.5) & ~ndimage.binary_propagation(backed, mask=dilated(chances > 0.5, 1))] = 0
    return Foreground(_without_strays(chances, given), (parts > 0) | unsure)


def _without_strays(chances: np.ndarray, front: np.ndarray) -> np.ndarray:
    """Drops the small islands, and fills the small holes, that the map is not certain of."""
    least = STRAY * (chances > 0.5).sum()
    for side, share in ((1, 1), (-1, 0.05)):
        certain = side * (front - 0.5) > CERTAIN - 0.5
        parts, _ = ndimage.label(side * (chances - 0.5) > 0, np.ones((3, 3)))
        sizes = np.bincount(parts.ravel())
        stray = (sizes < share * least) & (np.bincount(parts[certain], minlength=len(sizes)) < 0.3 * sizes)
        chances = np.where(stray[parts] & (parts > 0), 1 - chances, chances)
    return chances * dilated(chances > 0.5, 2)  # or enlarging would lift specks over a half


def _disputed_parts(mask: np.ndarray, apart: np.ndarray, thin: float) -> tuple[np.ndarray, int]:
    """Labels what of the mask is thick, or lies in `apart`. The rest is a sliver along an outline, or a thin part."""
    return ndimage.label(mask & (apart | dilated(~dilated(~mask, thin), 2.5 * thin)))


def _pieces(front: np.ndarray, sam: EmbeddedImage) -> tuple[np.ndarray, np.ndarray]:
    """The logits of SAM's pieces that the map backs, and of those that it touches and rejects."""
    sure, (solid, foreign) = front > 0.5, np.full((2, *GRID), -8, np.float32)

    def vote(prompt: Prompt) -> None:
        found = sam.decode([prompt])
        for logits, confidence in zip(found.logits, found.confidence, strict=True):
            if confidence > CONFIDENT and (piece := logits > 0).any():
                if (backing := front[piece].mean()) > BACKED:
                    np.maximum(solid, logits, out=solid)
                elif backing < FOREIGN and prompt.box is None:
                    np.maximum(foreign, logits, out=foreign)

    clear = front > BOXED  # a faint streak would stretch a box
    parts, _ = ndimage.label(dilated(sure, 2))
    sizes = np.bincount(parts[clear], minlength=1)
    for part in np.argsort(-sizes, kind="stable")[:MOST_BOXES]:
        if sizes[part] > 0.05 * sure.sum():
            vote(Prompt(box=box_of((parts == part) & clear), multimask=None))
    untried = sure.copy()
    for turn in range(MOST_POINTS):
        if (point := take_deepest(untried, (solid > 0) | (foreign > 0) if turn else ~sure)) is None:
            break
        vote(Prompt(point))
    return solid, foreign


def take_deepest(untried: np.ndarray, settled: np.ndarray, least: float = 2.5) -> np.ndarray | None:
    """The (x, y), in shares, that is deepest in what is `untried` and not `settled`. Marks a disc there as tried."""
    depth = distance_to(~np.pad(untried & ~settled, 1))[1:-1, 1:-1]
    row, column = map(int, np.unravel_index(depth.argmax(), depth.shape))
    cv2.circle(untried.view(np.uint8), (column, row), int(2 * depth.max()) + 1, 0, -1)
    return (np.array([column, row]) + 0.5) / depth.shape[::-1] if depth.max() >= least else None
