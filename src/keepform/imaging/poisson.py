"""The screened Poisson equation, on which gradient-domain blending rests (Perez et al., 2003; Bhat et al., 2008)."""

import numpy as np
import scipy.fft

from keepform.imaging.resampling import Wrap


def solve_poisson(right: np.ndarray, screening: float, wrap: Wrap, vertical: float = 1.0) -> np.ndarray:
    """u in (screening - laplacian) u = right. Edges repeat where `wrap` says so, and otherwise reflect.

    `vertical` weighs the Laplacian's vertical part.
    """
    spectrum, eigenvalues = right, []
    for axis in (0, 1):
        size = right.shape[axis]
        eigenvalues.append(2 - 2 * np.cos((1 + wrap[axis]) * np.pi * np.arange(size, dtype=np.float32) / size))
        spectrum = (scipy.fft.fft if wrap[axis] else scipy.fft.dct)(spectrum, axis=axis)
    spectrum /= (screening + vertical * eigenvalues[0][:, None] + eigenvalues[1])[..., None]
    for axis in (0, 1):
        spectrum = (scipy.fft.ifft if wrap[axis] else scipy.fft.idct)(spectrum, axis=axis)
    return np.ascontiguousarray(spectrum.real, np.float32)
