"""Restoring in a Canny map, where a mark is a set of lines."""

import numpy as np
from PIL import Image

from keepform.imaging.resampling import blurred, dilated
from keepform.perception.edges import canny
from keepform.restoring.compositing import Placed, source_points
from keepform.restoring.layers import mostly_within
from keepform.restoring.warps import Warp, sampled_at


def edges_of(pixels: np.ndarray) -> np.ndarray:
    return canny(Image.fromarray(np.rint(255 * pixels.clip(0, 1)).astype(np.uint8)))


def edge_picture(edges: np.ndarray) -> np.ndarray:
    """The map as a drawing, in which the subject is looked for as in any picture."""
    return np.repeat(1 - np.minimum(1, 2 * blurred(edges, 1))[..., None], 3, 2)


def edge_change(edges: np.ndarray, photo: np.ndarray, warp: Warp, placed: Placed) -> tuple[np.ndarray, np.ndarray]:
    """The wrong lines and the true ones, in the mark's window. Lines that only pass by are not among them."""
    lines, close, zone = edges[placed.window], dilated(placed.ink, 2), placed.zone
    true = edges_of(sampled_at(photo, source_points(warp, placed.window), 1 / warp.scale, cubic=True)) & close
    return (mostly_within(lines, zone, 0.6) & zone) | (lines & close), true
