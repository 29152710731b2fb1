"""A photo's grain, as the histograms of its small patches along their principal axes.

It is imposed by histogram matching, as in Heeger and Bergen's texture synthesis (1995), with those axes for filters.
"""

import itertools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from keepform.imaging.histograms import matching_moves

SIZE = 5
AXES, ROTATED = 40, 16  # how many axes are matched, and how many of the first are rotated at random between rounds
SAMPLE = 12_000
GRAINED_PIXELS = 400_000  # the largest picture for `imposed`, which takes about a kilobyte a pixel
OVERSHOOT = 1.3  # overlapping patches disagree, so their mean falls short


class Grain:
    """Patches count without their mean colour, so imposing a grain leaves the palette alone."""

    def __init__(self, photo: np.ndarray) -> None:
        windows = _windows(photo)
        every = max(1, round((windows.shape[0] * windows.shape[1] / SAMPLE) ** 0.5))
        patches = windows[::every, ::every].reshape(-1, SIZE**2, photo.shape[2])
        self._patches = (patches - patches.mean(1, keepdims=True)).reshape(len(patches), -1)
        # The mean colours get negative eigenvalues, so that they are dropped even for a flat photo.
        means = np.tile(np.eye(photo.shape[2]), SIZE**2)
        axes = np.linalg.eigh(self._patches.T @ self._patches / len(patches) - means.T @ means)[1]
        self._axes = axes[:, : photo.shape[2] - 1 : -1][:, :AXES].astype(np.float32)

    def imposed(
        self, picture: np.ndarray, rounds: int, rng: np.random.Generator, where: np.ndarray | None = None
    ) -> np.ndarray:
        """The picture, changed little, with this grain. With `where`, the histograms are those of that part."""
        margin, (height, width, channels) = SIZE - 1, picture.shape
        counted = np.s_[:] if where is None else np.pad(where, margin // 2).ravel()
        for index in range(rounds):
            axes = self._axes.copy()
            if index % 2:
                axes[:, :ROTATED] = axes[:, :ROTATED] @ np.linalg.qr(rng.normal(size=(ROTATED, ROTATED)))[0]
            padded = np.pad(picture, [(margin, margin)] * 2 + [(0, 0)], "reflect").astype(np.float32)
            ours = _windows(padded).reshape(-1, len(axes)) @ axes
            moves = matching_moves(ours, ours[counted], self._patches @ axes)
            picture, taps = picture.copy(), axes.reshape(SIZE, SIZE, channels, -1) * (OVERSHOOT / SIZE**2)
            for y, x in itertools.product(range(SIZE), repeat=2):
                change = (moves @ taps[y, x].T).reshape(height + margin, width + margin, channels)
                picture += change[margin - y :, margin - x :][:height, :width]
        return picture


def _windows(image: np.ndarray) -> np.ndarray:
    return np.moveaxis(sliding_window_view(image, (SIZE, SIZE), (0, 1)), 2, -1)
