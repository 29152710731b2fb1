"""Telling fur from a hard edge, along an outline whose signed distance is `depth`."""

import cv2
import numpy as np

from keepform.imaging.resampling import blurred, mean_over
from keepform.objects.colour_models import Mixture, Points

FUR = 3.5  # times the doubt: how far hairs may reach beyond the outline
COAT, TUFTS = 0.0035, 0.12  # fur begins at this grain within the outline, with this roughness beyond it
GAPS = 0.6  # and at this roughness of the background that shows within it


def softness(mixture: Mixture, image: np.ndarray, depth: np.ndarray, doubt: float) -> np.ndarray:
    """H x W x 2, for each stretch of the outline: how many pixels' worth of hair lie beyond it, and its blur."""
    beyond, spilt = (depth < -1) & (depth > -(FUR + 2) * doubt), np.zeros_like(depth)
    share, trust = mixture.share(image[beyond], depth[beyond], Points(beyond))
    spilt[beyond] = share * trust**2
    near = beyond & (depth > -FUR * doubt)
    # Less what a cluttered background gives by itself, further out.
    width, rough = (
        _per_length(near * (each - 1.5 * mean_over(each[..., None], beyond & ~near, 3 * doubt)[..., 0]), depth, doubt)
        for each in (spilt, _roughness(spilt, depth))
    )
    grey = image.mean(2)
    grain = blurred(np.abs(blurred(grey, 0.6) - blurred(grey, 1.4)) / (grey + 0.1), 1)
    coat = _typical(grain + 1e-4, (depth > 3) & (depth < 3 + 1.5 * doubt), doubt)
    tufts = _typical(rough + 1e-3, np.abs(depth) < 1, 4 * doubt)
    furry = np.clip(np.minimum(coat / COAT - 1, 2 * (tufts / TUFTS - 1)), 0, 1)
    fur = furry * np.maximum(np.minimum(width, 2 * rough) + rough - 0.05, 0)
    # About the width of a ramp whose foot would spill the rest.
    return np.dstack([fur, 9 * np.sqrt(np.clip(width - 0.03 - fur, 0, 0.5))])


def enclosed_fur(mixture: Mixture, image: np.ndarray, depth: np.ndarray, doubt: float) -> np.ndarray:
    """How far the outline has to move in, where it runs round the hairs' tips and not through their roots."""
    within, gaps = (depth > 1) & (depth < 2 * doubt), np.zeros_like(depth)
    share, trust = mixture.share(image[within], depth[within] + 2, Points(within))
    gaps[within] = (1 - share) * trust**2
    rough = _per_length(_roughness(gaps, depth) * (depth < 2 * doubt - 1.5), depth, doubt)
    rough = _typical(rough + 1e-3, np.abs(depth) < 1, 4 * doubt)
    return np.clip(2 * (rough - GAPS), 0, 1) * np.minimum(5 * _per_length(gaps, depth, doubt), 1.5 * doubt)


def _roughness(values: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Their change along the outline. Hairs have much, where blur, glow and a shaded rim have none."""
    (down, across), (below, beside) = (
        [cv2.Sobel(each, -1, *axis) / 8 for axis in ((0, 1), (1, 0))] for each in (blurred(depth, 2), values)
    )
    return 10 * np.abs(beside * down - below * across) * (np.abs(depth) > 2.2)


def _per_length(values: np.ndarray, depth: np.ndarray, doubt: float) -> np.ndarray:
    """Their typical sum across the outline."""
    line = np.abs(depth) < 1
    sums = np.maximum(blurred(values, doubt), 0) / np.maximum(blurred(line, doubt) / 2, 1e-6)
    return _typical(sums + 0.01, line, doubt)


def _typical(values: np.ndarray, where: np.ndarray, doubt: float) -> np.ndarray:
    """A geometric mean, since fur runs all along, and a stray mark does not. Next to nothing, far from `where`."""
    return np.exp(mean_over(np.log(values)[..., None] + 9, where, 5 * doubt)[..., 0] - 9)
