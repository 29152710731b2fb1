"""The per-pixel (x, y, mask) field that tells the network what belongs where: 3 x H x W, x and y from -1 to 1."""

from collections.abc import Sequence

import cv2
import numpy as np

from keepform.imaging.resampling import Shape, resized, shape_of
from keepform.objects.warps import EditedObject


def layout_of(subject: np.ndarray) -> np.ndarray:
    """The photo's own layout. `subject` is the share of each pixel that the mask covers."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in subject.shape), indexing="ij")
    return np.stack([x, y, subject > 0.5]).astype(np.float32)


def heights_layout(heights: np.ndarray, width: int) -> np.ndarray:
    """One that holds each row's y, and nothing else."""
    return (np.eye(3)[1, :, None, None] * heights[:, None] * np.ones(width)).astype(np.float32)


def edited_layout(objects: Sequence[EditedObject], shape: Shape) -> np.ndarray:
    """Each object's vectors go to its new places, and background vectors stay behind."""
    full = shape_of(objects[0].mask)
    masks = [resized(edited.mask, shape) for edited in objects]
    layout = layout_of(
        sum((mask for mask, edited in zip(masks, objects, strict=True) if edited.stays), np.zeros(shape))
    )
    rows, columns = ((np.arange(small) + 0.5) * large / small - 0.5 for small, large in zip(shape, full, strict=True))
    for mask, edited in zip(masks, objects, strict=True):
        for warp in edited.warps:
            x, y = warp.origins(rows, columns)
            x, y = (x + 0.5) * (shape[1] / full[1]) - 0.5, (y + 0.5) * (shape[0] / full[0]) - 0.5
            inside = cv2.remap(mask, x, y, cv2.INTER_LINEAR) > 0.5
            vectors = np.stack([2 * x / (shape[1] - 1) - 1, 2 * y / (shape[0] - 1) - 1, np.ones(shape)])
            layout[:, inside] = vectors[:, inside]
    return layout
