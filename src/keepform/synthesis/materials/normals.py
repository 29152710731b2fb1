"""Tangent-space normal maps: vectors, not colours."""

import math
from collections.abc import Callable

import numpy as np

from keepform.imaging.resampling import blurred


def is_normal_map(pixels: np.ndarray) -> bool:
    """Whether floats in [0, 1] stand for vectors of about unit length that mostly face the viewer."""
    if pixels.shape[2] < 3:
        return False
    vectors = 2 * pixels[..., :3].reshape(-1, 3) - 1
    x, y, z = np.median(vectors, 0)
    return bool(abs(np.median(np.linalg.norm(vectors, axis=1)) - 1) < 0.12 and max(abs(x), abs(y)) < 0.25 and z > 0.5)


def carried_normals(pixels: np.ndarray, carry: Callable[[np.ndarray], np.ndarray], turn: float) -> np.ndarray:
    """The map after `carry` has resampled it, and turned it clockwise by `turn` radians.

    Blending shortens vectors, so their lengths travel apart. Unit normals stay so, and a filtered map keeps its short
    ones, from which some shaders read roughness (Toksvig, 2005).
    """
    turn *= 1 if _green_points_down(pixels[:512, :512]) else -1
    pixels = carry(np.dstack([pixels, np.linalg.norm(2 * pixels[..., :3] - 1, axis=2)]))
    vectors = 2 * pixels[..., :3] - 1
    if turn:
        cos, sin = math.cos(turn), math.sin(turn)
        vectors[..., :2] = vectors[..., :2] @ np.array([[cos, sin], [-sin, cos]], np.float32)
    vectors *= pixels[..., -1:] / np.maximum(np.linalg.norm(vectors, axis=2, keepdims=True), 1e-6)
    return np.dstack([(vectors + 1) / 2, pixels[..., 3:-1]])


def _green_points_down(pixels: np.ndarray) -> bool:
    """As in DirectX; in OpenGL it points up. Read the right way, a surface's slopes have no curl."""
    x, y = np.moveaxis(blurred(pixels[..., :2], 1), 2, 0)
    return bool((np.gradient(x, axis=0) * np.gradient(y, axis=1)).sum() > 0)
