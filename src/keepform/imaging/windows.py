"""Boxes in a picture, and the separate parts of a mask: what lets an edit's cost follow its own size."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from keepform.imaging.resampling import Shape, distance_to, shape_of

Window = tuple[slice, slice]


def bounds(mask: np.ndarray, margin: int = 0) -> Window:
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    return widened((slice(top, top + height), slice(left, left + width)), margin, shape_of(mask))


def widened(box: Window, margin: float, shape: Shape) -> Window:
    """The box with a margin, as far as a picture of `shape` reaches."""
    rows, columns = box
    return clipped((rows.start - margin, columns.start - margin), (rows.stop + margin, columns.stop + margin), shape)


def clipped(first: tuple[float, float], last: tuple[float, float], shape: Shape) -> Window:
    rows, columns = (
        slice(int(np.clip(math.floor(a), 0, n)), int(np.clip(math.ceil(b), 0, n)))
        for a, b, n in zip(first, last, shape, strict=True)
    )
    return rows, columns


def relative(box: Window, window: Window) -> Window:
    """A box of the picture, counted from the corner of a window that holds it."""
    rows, columns = (
        slice(own.start - wide.start, own.stop - wide.start) for own, wide in zip(box, window, strict=True)
    )
    return rows, columns


def absolute(box: Window, window: Window) -> Window:
    """The inverse of `relative`."""
    rows, columns = (
        slice(own.start + wide.start, own.stop + wide.start) for own, wide in zip(box, window, strict=True)
    )
    return rows, columns


def within(window: Window, box: Window, part: np.ndarray) -> np.ndarray:
    """A part that covers `box`, on a window that holds that box."""
    return np.pad(part, [(own.start - wide.start, wide.stop - own.stop) for own, wide in zip(box, window, strict=True)])


def parts_of(mask: np.ndarray) -> Iterator[tuple[Window, np.ndarray]]:
    """Each connected part's bounding box, and the part within that box."""
    if not mask[whole := bounds(mask)].size:
        return
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask[whole].astype(np.uint8))
    for label, (left, top, width, height, _) in enumerate(boxes.tolist()[1:], 1):
        box = slice(top, top + height), slice(left, left + width)
        yield absolute(box, whole), labels[box] == label


def thickness_of(part: np.ndarray) -> float:
    """The radius of the largest disc that fits inside."""
    return float(distance_to(~np.pad(part, 1)).max())
