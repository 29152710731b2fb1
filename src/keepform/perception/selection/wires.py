"""Wires and cables, which are too thin for a detector: long lines that differ from both their sides."""

import cv2
import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import dilated

WIDEST = 0.012  # of the longer side
FAINTEST, CLEAR = 7, 4  # levels of 255, and times the clutter around it
TURNS = 0, -1.5, 1.5, -3, 3, -5, 5  # degrees, at each step along a wire
STRETCH, LONG = 0.06, 0.2  # of the longer side: how far a sagging wire runs straight, and how far at least it runs


def find_wires(rgb: np.ndarray, where: np.ndarray | bool = True) -> np.ndarray:
    """Booleans over an 8-bit picture. A wire is found `where` its ground is calm, and followed across clutter."""
    side = max(rgb.shape[:2])
    span = 2 * round(1.2 * WIDEST * side) + 3
    ridge = cv2.absdiff(rgb, cv2.medianBlur(rgb, span)).max(2)  # a median keeps edges, and loses lines
    clutter = cv2.medianBlur(ridge, 2 * span + 1).astype(np.float32)
    clear = (ridge > np.maximum(FAINTEST, CLEAR * clutter)).view(np.uint8)
    faint = (ridge > np.maximum(FAINTEST, 1.5 * clutter)) * ridge
    lines, stretch, near = np.zeros(ridge.shape, np.uint8), round(STRETCH * side), cv2.dilate(clear, np.ones((3, 3)))
    found = cv2.HoughLinesP(clear & where, 1, np.pi / 360, stretch // 2 + 1, None, stretch, 3)
    for ends in np.reshape(() if found is None else found, (-1, 2, 2)):
        if _along(near, ends) > 0.9 and _stands_alone(rgb, clear, ends, span):
            path = [*_followed(faint, ends[::-1], span)[::-1], *_followed(faint, ends, span)]
            cv2.polylines(lines, [np.rint(path).astype(np.int32)], False, 1)
    parts, _ = ndimage.label(dilated(lines > 0, 2))
    boxes = ndimage.find_objects(parts)
    long = np.array([False, *(np.hypot(*(one.stop - one.start for one in box)) > LONG * side for box in boxes)])
    lines = long[parts] & (lines > 0)
    body = ndimage.binary_propagation(lines, mask=lines | (clear > 0) & dilated(lines, WIDEST * side / 2))
    return dilated(body, 1.5)


def _along(plane: np.ndarray, ends: np.ndarray) -> float:
    """The mean over a segment. What leaves the picture counts as 0."""
    return float(ndimage.map_coordinates(plane, np.linspace(ends[0], ends[1], 32).T[::-1], np.float32, order=0).mean())


def _stands_alone(rgb: np.ndarray, mask: np.ndarray, ends: np.ndarray, span: int) -> bool:
    """Whether it has the same calm ground on both sides, as a twig, a cloud or a horizon has not.

    Each side is the median of several lines beside it, since wires often run in bundles.
    """
    across = span * np.diff(ends, axis=0)[0, ::-1] * (1, -1) / np.linalg.norm(np.diff(ends, axis=0))

    def seen(far: float) -> list[float]:
        return [_along(plane, ends + far * across) for plane in (mask, *np.moveaxis(rgb, 2, 0))]

    left, right = (np.median([seen(way * far) for far in np.linspace(0.3, 1.3, 7)], 0) for way in (-1, 1))
    contrast, step = np.abs(seen(0) - (left + right) / 2)[1:].max(), np.abs(left - right)[1:].max()
    return contrast > 2 * max(FAINTEST, step) and max(left[0], right[0]) < 0.1


def _followed(strength: np.ndarray, ends: np.ndarray, span: int) -> list[np.ndarray]:
    """The segment's last end, and the points beyond it along the strongest line, for as long as there is one."""
    path, angle = [ends[1].astype(float)], np.arctan2(*np.diff(ends, axis=0)[0, ::-1])
    for _ in range(2 * max(strength.shape) // span):
        ways = angle + np.radians(TURNS)
        steps = path[-1] + span * np.column_stack([np.cos(ways), np.sin(ways)])
        best = np.argmax([_along(strength, np.array([path[-1], end])) for end in steps])
        points = np.linspace(path[-1], steps[best], 32).T[::-1]
        on = ndimage.map_coordinates(strength, points, order=1, cval=-1, output=np.float32)
        if not (inside := on >= 0).any() or (on[inside] > 0).mean() < 0.75:
            break
        path, angle = [*path, steps[best]], ways[best]
    return path
