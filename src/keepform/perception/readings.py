"""Choosing among SAM's readings of a prompt, which are small maps of logits, and making a mask of one."""

from collections.abc import Callable

import cv2
import numpy as np
from scipy import ndimage

SPECK = 0.01  # of the object's area: smaller islands and holes are the model's noise
WHOLE_FRAME = 0.75  # of the photo's area, in a box
BACKDROP = 1 / 3  # of the photo's border, in a reading


def filling(logits: np.ndarray, scores: np.ndarray, box: np.ndarray, subject: Callable[[], np.ndarray]) -> np.ndarray:
    """A sure reading that fills the box, whose left, top, right and bottom are shares of the photo's size.

    SAM reads a box round nearly the whole photo as its backdrop. The main `subject` is then taken, if the box holds it.
    """
    left, top, right, bottom = np.rint(np.clip(box, 0, 1) * np.tile(logits.shape[:0:-1], 2)).astype(int)
    boxed, border = np.zeros(logits.shape[1:], bool), np.ones(logits.shape[1:], bool)
    boxed[top : bottom + 1, left : right + 1], border[3:-3, 3:-3] = True, False
    inside, spilt = ((logits[:, where] > 0).sum(1) for where in (boxed, ~boxed))
    best = logits[np.argmax(np.maximum(inside - spilt, 0) * scores * stability(logits))]
    if boxed.mean() > WHOLE_FRAME and (best[border] > 0).mean() > BACKDROP:
        main = subject()
        if (main[boxed] > 0).sum() > 0.9 * (main > 0).sum():
            return main
    return best


def enlarged(logits: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Booleans of that width and height.

    Cubic interpolation gives a smooth outline, but overshoots: beside a strong logit, a weak one of the same sign
    would cross zero and draw a ring. So it decides only between cells that disagree.
    """
    votes = cv2.resize(255 * (logits > 0).astype(np.uint8), size, interpolation=cv2.INTER_LINEAR)
    return (votes > 250) | ((votes > 4) & (cv2.resize(logits, size, interpolation=cv2.INTER_CUBIC) > 0))


def stability(logits: np.ndarray) -> np.ndarray:
    """How little each mask changes with its threshold."""
    return (logits > 1).sum((1, 2)) / np.maximum((logits > -1).sum((1, 2)), 1)


def cleaned(logits: np.ndarray) -> np.ndarray:
    """Where the model is unsure it answers in a checkerboard. Smooths that, and drops specks and doubtful holes."""
    unsure = ndimage.uniform_filter(np.abs(logits), 5) < 3
    logits = np.where(unsure, ndimage.gaussian_filter(logits, 1.3), logits)
    limit = SPECK * (logits > 0).sum()
    parts, _ = ndimage.label(logits > 0)
    logits[(np.bincount(parts.ravel()) < limit)[parts] & (parts > 0)] = -4
    holes, _ = ndimage.label(ndimage.binary_fill_holes(logits > 0) & (logits <= 0))
    sizes = np.bincount(holes.ravel())
    doubtful = (sizes < 0.3 * limit) | (np.bincount(holes.ravel(), logits.ravel()) > -1.5 * sizes)
    logits[doubtful[holes] & (holes > 0)] = 4
    return logits
