"""Where an object's pixels go. Warps sample backwards, since scattering forwards leaves holes."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from keepform.imaging.resampling import Shape, blurred, push_pull, resized, shape_of
from keepform.imaging.windows import Window, bounds, clipped
from keepform.objects.outlines import signed_distance
from keepform.synthesis.source import shrunk_to

OUTLINE_SIDE = 224


@dataclass(frozen=True)
class Warp:
    """An affine map from source (x, y) to target (x, y), optionally bent.

    `bend` is added to the source position: (x, y) pairs on a coarse grid that covers the window `bent` of the target.
    """

    matrix: np.ndarray
    bend: np.ndarray | None = None
    bent: Window | None = None

    @property
    def scale(self) -> float:
        return math.sqrt(abs(np.linalg.det(self.matrix[:, :2])))

    def origins(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The source x and y of a grid of target pixels."""
        back = cv2.invertAffineTransform(self.matrix)
        x, y = ((a * columns + c).astype(np.float32) + (b * rows).astype(np.float32)[:, None] for a, b, c in back)
        if self.bend is None or self.bent is None:
            return x, y
        down, across = (
            ((places - span.start + 0.5) * cells / (span.stop - span.start) - 0.5).astype(np.float32)
            for places, span, cells in zip((rows, columns), self.bent, self.bend.shape, strict=False)
        )
        grid = np.meshgrid(across, down)
        bend = cv2.remap(self.bend, grid[0], grid[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return x + bend[..., 0], y + bend[..., 1]

    def reach(self, window: Window, shape: Shape) -> Window:
        """The part of a canvas that a window of the source can land on."""
        if self.bent:
            return self.bent
        ends = [(span.start - 1, span.stop) for span in window]
        corners = np.array([(x, y, 1) for y, x in itertools.product(*ends)]) @ self.matrix.T
        return clipped(corners.min(0)[::-1], corners.max(0)[::-1] + 1, shape)

    def pull(self, layer: np.ndarray, window: Window, shape: Shape, sharp: bool = True) -> tuple[np.ndarray, Window]:
        """A layer that covers `window` of the source, at any resolution, as it lands on a canvas; and where."""
        target = self.reach(window, shape)
        rows, columns = (np.arange(span.start, span.stop) for span in target)
        if not len(rows) or not len(columns):
            return np.zeros((len(rows), len(columns), *layer.shape[2:]), np.float32), target
        density = [cells / (span.stop - span.start) for cells, span in zip(layer.shape, window, strict=False)]
        if (shrink := density[0] / self.scale) > 1.05:
            layer = blurred(layer, 0.4 * math.sqrt(shrink**2 - 1))
        x, y = self.origins(rows, columns)
        x = (x - np.float32(window[1].start - 0.5)) * np.float32(density[1]) - np.float32(0.5)
        y = (y - np.float32(window[0].start - 0.5)) * np.float32(density[0]) - np.float32(0.5)
        whole = self.bend is None and density == [1, 1] and np.allclose(self.matrix, np.rint(self.matrix))
        method = cv2.INTER_NEAREST if whole and self.scale < 1.001 else cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR
        planes = [
            cv2.remap(np.atleast_3d(layer)[..., at : at + 4], x, y, method)
            for at in range(0, np.atleast_3d(layer).shape[2], 4)
        ]
        return (planes[0] if len(planes) == 1 else np.dstack(planes)).reshape(*x.shape, *layer.shape[2:]), target


@dataclass(frozen=True)
class EditedObject:
    """An object's mask at full resolution, every place it goes to, and whether it also stays."""

    mask: np.ndarray
    warps: Sequence[Warp] = ()
    stays: bool = False


def onto_outline(subject: np.ndarray, outline: np.ndarray) -> Warp:
    """The smooth warp that takes one mask onto another. Where both outlines agree, nothing moves."""
    window = bounds(subject | outline, max(4, max(subject.shape) // 40))
    size = shape_of(subject[window])
    shape = shrunk_to(size, OUTLINE_SIDE)
    coverages = (resized(mask[window], shape) for mask in (subject, outline))
    old, new = (-signed_distance(each >= each.max() / 2) for each in coverages)
    grid = np.dstack([*np.indices(shape, np.float32)[::-1]])

    def seen(image: np.ndarray, bend: np.ndarray) -> np.ndarray:
        return cv2.remap(image, grid + bend, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    # Start from whichever fits better: as it is, or stretched from box to box.
    boxes = [np.array([[s.start, s.stop] for s in bounds(mask[window])[::-1]]) for mask in (subject, outline)]
    cell = np.divide(size, shape)[::-1]
    stretch = np.ptp(boxes[0], axis=1) / np.ptp(boxes[1], axis=1)
    stretched = (boxes[0][:, 0] / cell + (grid + 0.5 - boxes[1][:, 0] / cell) * stretch - 0.5 - grid).astype(np.float32)
    start = min((np.zeros_like(grid), stretched), key=lambda bend: ((seen(old, bend) < 0) != (new < 0)).sum())

    # Then push each point of the new outline along the old one's normal, and spread that inwards.
    rim, slope, push = np.abs(new) < 1.5, np.dstack(np.gradient(blurred(old, 1.5))[::-1]), np.zeros_like(grid)
    for smoothing in np.geomspace(10, 1.5, 14) if rim.any() else ():
        gap = seen(old, start + push) - new
        if np.abs(gap[rim]).max() < 1:
            break
        push = blurred(push_pull(push - gap[..., None] * seen(slope, start + push), rim), smoothing)
    # Fading the smallest shifts to none keeps what did not move identical, rather than resampled.
    bend = start + push * np.clip(np.linalg.norm(push, axis=2, keepdims=True) / 0.4 - 1, 0, 1)
    return Warp(np.eye(2, 3), (bend * cell).astype(np.float32), window)
