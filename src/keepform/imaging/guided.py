"""The guided filter (He et al., 2010), which smooths within a picture's edges, and its fast upsampling."""

import numpy as np

from keepform.imaging.resampling import blurred, resized, shape_of


def guided(values: np.ndarray, guide: np.ndarray, sigma: float, full: np.ndarray | None = None) -> np.ndarray:
    """H x W x K `values`, as locally linear functions of the `guide`'s colours. `full` is that guide, but larger."""
    mean, colours, full = blurred(guide, sigma), guide.shape[2], guide if full is None else full

    def covariance(planes: np.ndarray) -> np.ndarray:
        products = (blurred(guide * one[..., None], sigma) - mean * blurred(one, sigma)[..., None] for one in planes)
        return np.stack(list(products), -1)

    spread = covariance(np.moveaxis(guide, 2, 0)) + np.float32(5e-4) * np.eye(colours, dtype=np.float32)
    slopes = np.linalg.solve(spread, covariance(np.moveaxis(values, 2, 0)))
    result = np.empty((*shape_of(full), values.shape[2]), np.float32)
    for index in range(values.shape[2]):
        offset = blurred(values[..., index], sigma) - (slopes[..., index] * mean).sum(2)
        line = resized(blurred(np.dstack([slopes[..., index], offset]), sigma / 2), shape_of(full))
        result[..., index] = np.einsum("yxc,yxc->yx", line[..., :-1], full) + line[..., -1]
    return result
