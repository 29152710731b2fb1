"""The stones, fruit or flowers of a texture, from SAM prompted all over it (Kirillov et al., 2023)."""

import cv2
import numpy as np

from keepform.imaging.resampling import Shape, distance_to, resized
from keepform.perception.candidates import GRID
from keepform.perception.prompts import Prompt
from keepform.perception.sam import EmbeddedImage

PROBES, MOST_PROMPTS = 12, 160
SMALLEST, LARGEST = 0.0015, 0.1  # of the photo. A seam through a smaller element hardly shows
CONFIDENT, SOLID = 0.7, 0.7  # SAM's confidence in an element, and the share of its convex hull that it fills
LEAST_GAIN = 0.002  # of the photo, by the average prompt. With less, it has few elements or small ones
NEW = 0.8  # the share of an element that no other has taken


def find_elements(sam: EmbeddedImage, shape: Shape) -> np.ndarray:
    """H x W: the number of the element at each pixel, or 0. Each prompt is the point furthest from the rest."""
    logits, known = [np.zeros(GRID, np.float32)], np.pad(np.zeros(np.subtract(GRID, 2), bool), 1, constant_values=True)
    taken = np.zeros(GRID, bool)
    for count in range(MOST_PROMPTS):
        room = distance_to(known)
        if room.max() < 4 or (count >= PROBES and taken.mean() < count * LEAST_GAIN):
            break
        row, column = np.unravel_index(room.argmax(), GRID)
        known[row, column] = True
        found = sam.decode([Prompt(points=[(column + 0.5) / GRID[1], (row + 0.5) / GRID[0]])])
        fits = [_is_element(one > 0, taken) for one in found.logits]
        if (scores := found.confidence * fits).max() > CONFIDENT:
            logits.append(found.logits[scores.argmax()])
            taken |= logits[-1] > 0
            known |= taken
    numbers, surest = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    for number, plane in enumerate(resized(one, shape) for one in logits):
        numbers[plane > surest] = number
        np.maximum(surest, plane, out=surest)
    return numbers


def _is_element(mask: np.ndarray, taken: np.ndarray) -> bool:
    if not SMALLEST < mask.mean() < LARGEST or taken[mask].mean() > 1 - NEW:
        return False
    return bool(mask.sum() > SOLID * cv2.contourArea(cv2.convexHull(cv2.findNonZero(mask.view(np.uint8)))))
