"""Tangent-space normal maps: vectors, not colours."""

from collections.abc import Callable

import numpy as np

from keepform.imaging.resampling import blurred
from keepform.synthesis.materials.perspective import View


def is_normal_map(pixels: np.ndarray) -> bool:
    """Whether floats in [0, 1] stand for vectors that mostly face the viewer: of about unit length, or without a z."""
    if pixels.shape[2] < 3:
        return False
    vectors = 2 * pixels[..., :3].reshape(-1, 3) - 1
    x, y, z = np.median(vectors, 0)
    if _lacks_z(pixels):  # slopes centre on level, which a packed map of roughness and metal does only by chance
        return bool(max(abs(x), abs(y)) < 0.1 and np.percentile(np.linalg.norm(vectors[:, :2], axis=1), 99) < 1.05)
    return bool(abs(np.median(np.linalg.norm(vectors, axis=1)) - 1) < 0.12 and max(abs(x), abs(y)) < 0.25 and z > 0.5)


def carried_normals(pixels: np.ndarray, carry: Callable[[np.ndarray], np.ndarray], view: View) -> np.ndarray:
    """The map after `carry` has resampled it in this `view`.

    Blending shortens vectors, so their lengths travel apart. Unit normals stay so, and a filtered map keeps its short
    ones, from which some shaders read roughness (Toksvig, 2005).
    """
    down = np.array([1, 1 if _green_points_down(pixels[:512, :512]) else -1], np.float32)
    flat, blue, vectors = _lacks_z(pixels), pixels[0, 0, 2], 2 * pixels[..., :3] - 1
    slopes = down * view.turned(down * vectors[..., :2])
    pixels = carry(np.dstack([(slopes + 1) / 2, pixels[..., 2:], np.linalg.norm(vectors, axis=2)]))
    vectors = 2 * pixels[..., :3] - 1
    if flat:
        vectors[..., 2] = 2 * blue - 1
    else:
        vectors *= pixels[..., -1:] / np.maximum(np.linalg.norm(vectors, axis=2, keepdims=True), 1e-6)
    return np.dstack([(vectors + 1) / 2, pixels[..., 3:-1]])


def _lacks_z(pixels: np.ndarray) -> bool:
    """Two-channel maps, as for BC5 compression, have a constant blue, and leave z to the shader."""
    return not np.ptp(pixels[..., 2])


def _green_points_down(pixels: np.ndarray) -> bool:
    """As in DirectX; in OpenGL it points up. Read the right way, a surface's slopes have no curl."""
    x, y = np.moveaxis(blurred(pixels[..., :2], 1), 2, 0)
    return bool((np.gradient(x, axis=0) * np.gradient(y, axis=1)).sum() > 0)
