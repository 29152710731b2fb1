"""A rough, wide picture of a photo's land, which leads the draft of a wide or repeating canvas.

Each of its columns is one of the photo's, next to its neighbour, so patches can build every outline in it.
"""

import math

import numpy as np
from scipy.ndimage import gaussian_filter1d

from keepform.imaging.resampling import sampled

SLOWER = 1.45  # the way back, against the way there
VAGUE = 0.14  # of the photo's width: how far the way back is blurred


def panorama(photo: np.ndarray, widths: float, rng: np.random.Generator) -> np.ndarray:
    """A picture of so many `widths` that meets itself: it pans across the photo and back, at changing speeds."""
    trips = math.ceil(widths / 2.4)
    lengths = rng.uniform(0.8, 1, trips) * min(0.95, 0.45 * widths / trips)
    starts = rng.random(trips) * (1 - lengths)
    turns = np.append(np.c_[starts, starts + lengths], starts[0])
    times = np.r_[0, np.cumsum(np.abs(np.diff(turns)) * np.tile([1, SLOWER], trips))]
    phase = np.linspace(0, 1, max(2, round(widths * photo.shape[1])), endpoint=False) + rng.random()
    phase += 0.25 * np.sin(2 * np.pi * (3 * trips * phase + rng.random())) / (6 * np.pi * trips)
    columns = np.interp(phase % 1, times / times[-1], turns) * (photo.shape[1] - 1)
    picture = sampled(photo, np.arange(len(photo)), columns)
    # On the way back it keeps only the lie of the land, or it would be a mirror image.
    back = gaussian_filter1d(np.float32(np.roll(columns, -1) < columns), 0.02 * photo.shape[1], mode="wrap")[:, None]
    return picture + back * (gaussian_filter1d(picture, VAGUE * photo.shape[1], 1, mode="wrap") - picture)
