"""What the tones of a drawn mask select: its bright parts, and dim labels, but not soft edges or JPEG ringing."""

from functools import reduce

import cv2
import numpy as np
from scipy import ndimage

from keepform.files.picture import Picture

NOISE_FLOOR = 24 / 255  # a JPEG of black can hold values up to about here
MOST_LABELS = 128  # more levels than this are a ramp
LEAST_PLATEAU = 36  # pixels
RINGING = 16  # pixels: a JPEG block, with subsampled colour


class Tones:
    """Each pixel's brightest and darkest channel. Of a grey picture, both are its own pixels, uncopied."""

    def __init__(self, picture: Picture) -> None:
        channels = [picture.pixels[..., 0]] if picture.colours == 1 else cv2.split(picture.pixels)[:3]
        self.brightest: np.ndarray = reduce(cv2.max, channels)
        self.darkest: np.ndarray = reduce(cv2.min, channels)
        self.peak, self.floor = picture.peak, round(NOISE_FLOOR * picture.peak)

    def whiteness(self) -> float:
        return share(self.darkest >= self.peak - self.floor)

    def are_black_and_white(self) -> bool:
        """With little between them."""
        black, white = share(self.brightest <= self.floor), self.whiteness()
        return 1 - black - white < min(0.02, black, white)


def share(mask: np.ndarray) -> float:
    return int(np.count_nonzero(mask)) / max(mask.size, 1)  # `mean` takes ten times as long


def is_two_valued(levels: np.ndarray) -> bool:
    return bool(np.count_nonzero(levels > levels.min()) == np.count_nonzero(levels == levels.max()))


def stretched(levels: np.ndarray) -> np.ndarray:
    """Scales levels to 0 to 1. Returns booleans if there are only two, which spares a float copy."""
    low = levels.min()
    return levels > low if is_two_valued(levels) else (levels - np.float32(low)) / np.float32(levels.max() - low)


def tone_strength(tones: Tones) -> np.ndarray:
    """How firmly each pixel is selected: from 0 to 1, or booleans where that is certain."""
    # With no black to stand on, a colour is told from white by its darkest channel.
    on_white = tones.brightest.min() > tones.floor and tones.whiteness() > 0.3
    levels = tones.darkest if on_white else tones.brightest
    low, high = int(levels.min()), int(levels.max())
    if low == high:
        return np.full(levels.shape, high > tones.peak / 2 or high == 1)
    if low > tones.peak - tones.floor:
        return np.ones(levels.shape, bool)
    strength = stretched(levels)
    if high < tones.floor:  # labels such as 0 and 1 have few values; noise on black has many
        few = strength.dtype == bool or np.count_nonzero(np.bincount(levels.ravel())) <= 8
        return levels > 0 if few or _is_label_map(levels, tones.floor) else np.zeros(levels.shape, bool)
    if on_white or strength.dtype == bool:
        return strength
    if _is_label_map(levels, tones.floor):
        return levels > low
    grey = np.rint(strength * 255).astype(np.uint8)
    strength[_dim_labels(grey) | _faint_labels(grey)] = 1
    return strength


def _is_label_map(levels: np.ndarray, floor: int) -> bool:
    """Whether a mask's three or more levels fill areas. Those of a soft edge or of noise lie scattered."""
    counts = np.bincount(levels.ravel())
    present = np.flatnonzero(counts)[1:]
    if len(present) > MOST_LABELS:
        return False
    flat = np.bincount(levels[local_range(levels, 3) == 0], minlength=len(counts))
    fills, lower = flat[present] >= 0.2 * counts[present], present[:-1]
    if max(fills.mean(), fills[:-1].mean()) >= 0.8:  # the highest can be a thin border around the others, as in VOC
        return True
    # Labels too thin to have an inside still differ from a soft edge, which touches what is bright and leads up to it.
    leaps = lower[-1] < floor <= present[-1] / 2
    if leaps and flat[lower].sum() > 0.5 * counts[lower].sum():
        return True
    bright = levels > present[-1] / 2
    dim = (levels >= present[0]) & ~bright
    return len(present) <= 3 and share(dim) < 0.05 and bool(leaps or not (dim & _dilated(bright, 1)).any())


def _dim_labels(grey: np.ndarray) -> np.ndarray:
    """Labels below half in a resized or compressed mask: peaks in the histogram of its flat parts."""
    flat = local_range(grey, 5) <= 12
    counts = np.bincount(grey[flat], minlength=256)
    near, wide = (np.convolve(counts, np.ones(width), "same") for width in (5, 25))
    found = np.zeros(grey.shape, bool)
    for level in range(round(NOISE_FLOOR * 255), 140):
        highest = counts[level] == counts[level - 2 : level + 3].max()
        if highest and near[level] >= max(LEAST_PLATEAU, 0.75 * wide[level]):
            plateau = flat & (cv2.absdiff(grey, np.full_like(grey, level)) <= 6)
            found |= _dilated(plateau, 5) & (grey > level / 2)
    return found


def _faint_labels(grey: np.ndarray) -> np.ndarray:
    """Labels below the noise floor, such as 1 beside 255: level patches on an otherwise clean ground."""
    away = ~_dilated(grey > NOISE_FLOOR * 255, RINGING)
    ground = np.bincount(grey[away], minlength=1).argmax()
    faint = away & (grey > ground)
    if faint.sum() < LEAST_PLATEAU:
        return np.zeros_like(faint)
    patches = cv2.morphologyEx(faint.astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)) > 0
    level = patches & (local_range(grey, 3) == 0)
    # A matte's haze has many levels, or leads up to the object.
    clean = patches.sum() > 0.9 * faint.sum() and level.sum() > 0.6 * patches.sum()
    parts = ndimage.label(grey > ground)[0]
    detached = np.setdiff1d(parts[patches], parts[grey > NOISE_FLOOR * 255])
    return np.isin(parts, detached) & clean


def local_range(levels: np.ndarray, side: int) -> np.ndarray:
    return cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))


def _dilated(mask: np.ndarray, reach: int) -> np.ndarray:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)) > 0
