"""Which pixels a training step sees, as their numbers in reading order."""

import cv2
import numpy as np

from keepform.imaging.resampling import Shape

LEAN = 0.4
REARRANGED = 0.75  # the share of a layout model's crops that show the object somewhere else
SCALES, TURN = (0.6, 1.4), 40  # the second in degrees


def random_window(shape: Shape, crop: list[int], step: int, rng: np.random.Generator) -> tuple[slice, slice]:
    """Its corner is a multiple of `step`.

    Crops lean against the edges, whose content uniform crops would so rarely show that drafts lose it.
    """
    spans = []
    for side, size in zip(shape, crop, strict=True):
        lean = LEAN * min(side - size, size)
        start = round(min(max(rng.uniform(-lean, side - size + lean), 0), side - size)) // step * step
        spans.append(slice(start, start + size))
    return spans[0], spans[1]


def rearranged(subject: np.ndarray, window: tuple[slice, slice], rng: np.random.Generator) -> np.ndarray:
    """The photo, or its plate with the subject in the window.

    Half the time the subject is also scaled, turned and perhaps flipped. The plate's numbers follow the photo's.
    A network that has seen one arrangement alone draws each pixel from its neighbours too, and fails on another.
    """
    numbers = np.arange(subject.size).reshape(subject.shape)
    if rng.random() > REARRANGED:
        return numbers
    linear: np.ndarray = np.eye(2)
    place = [rng.integers(span.start, span.stop) for span in window[::-1]]
    if rng.random() < 0.5:
        linear = cv2.getRotationMatrix2D((0, 0), rng.uniform(-TURN, TURN), rng.uniform(*SCALES))[:, :2]
        linear[:, 0] *= rng.choice([-1, 1])
    matrix = np.c_[linear, np.rint(place - linear @ np.argwhere(subject).mean(0)[::-1])]
    own = np.where(subject, numbers + 1, 0).astype(np.float32)
    moved = cv2.warpAffine(own, matrix, subject.shape[::-1], flags=cv2.INTER_NEAREST).astype(int)
    return np.where(moved, moved - 1, numbers + subject.size)
