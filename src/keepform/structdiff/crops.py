"""Which pixels a training step sees, as their numbers in reading order."""

import itertools

import cv2
import numpy as np

from keepform.imaging.resampling import Shape

LEAN = 0.4
OVERLAP, CHOICES = 16, 4  # of a splice: the columns that its seam may use, and the places that are tried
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


def spliced(image: np.ndarray, window: tuple[slice, slice], step: int, rng: np.random.Generator) -> np.ndarray:
    """The window, with one side from another place in its rows, joined as in quilting (Efros and Freeman, 2001).

    `image` is H x W x C. The two places are a multiple of `step` apart.
    """
    numbers = np.arange(image.shape[0] * image.shape[1]).reshape(image.shape[:2])[window[0]]
    pixels, own, width = image.reshape(-1, image.shape[2]), numbers[:, window[1]], window[1].stop - window[1].start
    starts = [at for at in range(0, image.shape[1] - width + 1, step) if abs(at - window[1].start) > step]
    if not starts or width <= OVERLAP:
        return own
    left, others = rng.integers(width - OVERLAP), [numbers[:, at : at + width] for at in rng.choice(starts, CHOICES)]
    band = np.s_[:, left : left + OVERLAP]
    errors = [np.square(pixels[own[band]] - pixels[other[band]]).sum(2) for other in others]
    best = np.argmin([error.min(1).sum() + 0.2 * error.mean(1).sum() for error in errors])
    beyond = np.arange(width) > left + _cheapest_seam(errors[best])[:, None]
    return np.where(beyond == (rng.random() < 0.5), others[best], own)


def _cheapest_seam(costs: np.ndarray) -> np.ndarray:
    """A column for each row, each within one of the last."""
    totals = np.pad(costs, ((0, 0), (1, 1)), constant_values=np.inf)
    for above, row in itertools.pairwise(totals):
        row[1:-1] += np.minimum(np.minimum(above[:-2], above[2:]), above[1:-1])
    columns = [totals[-1].argmin()]
    for row in totals[-2::-1]:
        columns.append(columns[-1] - 1 + row[columns[-1] - 1 : columns[-1] + 2].argmin())
    return np.array(columns[::-1]) - 1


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
