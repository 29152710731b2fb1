"""Colour grading for a prompt: a greedy search over gradient maps, one for each region.

Gradient ascent on a text model finds adversarial colours. A search among a few natural ramps does not.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.cluster.vq import kmeans2

from keepform.imaging.resampling import blurred, resized, shape_of

# Shadow, midtone and highlight.
RAMPS = np.array(
    [
        [(55, 62, 75), (212, 218, 228), (255, 255, 255)],  # white
        [(25, 25, 28), (105, 106, 110), (200, 200, 204)],  # grey
        [(2, 3, 10), (14, 22, 52), (70, 95, 150)],  # night
        [(14, 6, 4), (150, 50, 18), (255, 205, 90)],  # flame
        [(40, 18, 8), (175, 92, 28), (240, 195, 80)],  # rust
        [(95, 62, 35), (205, 165, 110), (245, 225, 180)],  # sand
        [(70, 40, 85), (235, 125, 80), (255, 220, 140)],  # dusk
        [(10, 30, 10), (65, 125, 45), (185, 220, 120)],  # leaf
        [(8, 30, 45), (50, 115, 135), (180, 220, 225)],  # water
        [(20, 28, 60), (85, 110, 150), (235, 225, 175)],  # twilight
        [(70, 30, 60), (215, 130, 175), (255, 225, 238)],  # blossom
    ],
    np.float32,
) / np.float32(255)
REGIONS = 3
MIN_GAIN = 0.003  # in score, for each region that is recoloured


@dataclass(frozen=True)
class Grading:
    """Gives each region a ramp (-1 for its own colours), by brightness within the region and among them."""

    regions: np.ndarray  # soft, at a small size
    ramps: tuple[int, ...]
    amount: float

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        grey, result = picture.mean(2), picture.copy()
        small = resized(grey, shape_of(self.regions))
        for share, ramp in zip(np.moveaxis(self.regions, 2, 0), self.ramps, strict=True):
            if ramp >= 0 and share.sum() > 1:
                mean = np.average(small, weights=share)
                spread = np.sqrt(np.average((small - mean) ** 2, weights=share))
                level = (grey - np.float32(mean)) / np.float32(2 * spread + 0.06) + np.float32(mean - small.mean())
                colour = np.dstack(
                    [np.interp(level, (-1.2, 0, 1.2), stops).astype(np.float32) for stops in RAMPS[ramp].T]
                )
                colour = colour if picture.shape[2] == 3 else colour.mean(2, keepdims=True)
                result += self.amount * resized(share, shape_of(picture))[..., None] * (colour - picture)
        return result


def best_grading(picture: np.ndarray, score: Callable[[list[np.ndarray]], np.ndarray], amount: float) -> Grading:
    """Tries every ramp on the whole picture, then the best few on each region in turn."""
    regions, plain = _regions(picture), (-1,) * REGIONS
    scores: dict[tuple[int, ...], float] = {}

    def best_of(options: list[tuple[int, ...]]) -> tuple[int, ...]:
        if fresh := [option for option in options if option not in scores]:
            scores.update(
                zip(fresh, score([Grading(regions, option, amount)(picture) for option in fresh]), strict=True)
            )
        return max(options, key=lambda option: scores[option] - MIN_GAIN * sum(ramp >= 0 for ramp in option))

    best = best_of([plain, *((ramp,) * REGIONS for ramp in range(len(RAMPS)))])
    likely = sorted(range(len(RAMPS)), key=lambda ramp: -scores[(ramp,) * REGIONS])[:3]
    for region in range(REGIONS):
        best = best_of([best, *((*best[:region], ramp, *best[region + 1 :]) for ramp in [-1, *likely])])
    return Grading(regions, best, amount)


def _regions(picture: np.ndarray) -> np.ndarray:
    """Soft k-means on colour and height, which tends to separate sky, land and objects."""
    smooth = cv2.bilateralFilter(picture, 9, 0.15, 4).reshape(picture.shape)
    height = np.broadcast_to(np.linspace(0, 0.4, len(picture))[:, None], shape_of(picture))
    points = np.dstack([smooth, height])
    flat = points.reshape(-1, points.shape[2])[::7]
    start = np.stack(
        [part.mean(0) for part in np.array_split(flat[np.argsort(flat[:, :-1].sum(1), kind="stable")], REGIONS)]
    )
    distances = np.square(points[:, :, None] - kmeans2(flat, start, minit="matrix")[0]).sum(3)
    shares = np.exp((distances.min(2, keepdims=True) - distances) / 0.02)
    return blurred(shares / shares.sum(2, keepdims=True), 0.6)
