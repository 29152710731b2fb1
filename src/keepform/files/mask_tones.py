"""What the tones of a drawn mask select: its bright parts, and dim labels, but not soft edges or JPEG ringing."""

import cv2
import numpy as np
from scipy import ndimage

from keepform.files.picture import Picture

NOISE_FLOOR = 24 / 255  # a JPEG of black can hold values up to about here
MOST_LABELS = 128  # more levels than this are a ramp
LEAST_PLATEAU = 36  # pixels
RINGING = 16  # pixels: a JPEG block, with subsampled colour


def tone_strength(picture: Picture) -> np.ndarray:
    """How firmly each pixel is selected, from 0 to 1."""
    channels, floor = cv2.split(picture.pixels)[: picture.colours], NOISE_FLOOR * picture.peak
    levels, whiteness = np.maximum.reduce(channels), np.minimum.reduce(channels)
    # With no black to stand on, a colour is told from white by its darkest channel.
    on_white = levels.min() > floor and (whiteness > picture.peak - floor).mean() > 0.3
    levels = whiteness if on_white else levels
    low, high = int(levels.min()), int(levels.max())
    if low == high:
        return np.full(levels.shape, high > picture.peak / 2 or high == 1, np.float32)
    if low > picture.peak - floor:
        return np.ones(levels.shape, np.float32)
    counts = np.bincount(levels.ravel())
    if high < floor:  # labels such as 0 and 1 have few values; noise on black has many
        return ((levels > 0) & (np.count_nonzero(counts) <= 8 or _is_label_map(levels, counts))).astype(np.float32)
    strength = (levels - np.float32(low)) / np.float32(high - low)
    if on_white or np.count_nonzero(counts) == 2:
        return strength
    if _is_label_map(levels, counts):
        return (levels > low).astype(np.float32)
    grey = np.rint(strength * 255).astype(np.uint8)
    strength[_dim_labels(grey) | _faint_labels(grey)] = 1
    return strength


def _is_label_map(levels: np.ndarray, counts: np.ndarray) -> bool:
    """Whether its levels fill areas, where those of a soft edge or of noise lie scattered."""
    present = np.flatnonzero(counts)[1:]
    if len(present) > MOST_LABELS:
        return False
    flat = np.bincount(levels[_local_range(levels, 3) == 0], minlength=len(counts))
    if (flat[present] >= 0.2 * counts[present]).mean() >= 0.8:
        return True
    # Labels too thin to have an inside still differ from a soft edge, which touches what is bright.
    bright = levels > present[-1] / 2
    dim = (levels >= present[0]) & ~bright
    return len(present) <= 3 and dim.mean() < 0.05 and not (dim & _dilated(bright, 1)).any()


def _dim_labels(grey: np.ndarray) -> np.ndarray:
    """Labels below half in a resized or compressed mask: peaks in the histogram of its flat parts."""
    flat = _local_range(grey, 5) <= 12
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
    level = patches & (_local_range(grey, 3) == 0)
    # A matte's haze has many levels, or leads up to the object.
    clean = patches.sum() > 0.9 * faint.sum() and level.sum() > 0.6 * patches.sum()
    parts = ndimage.label(grey > ground)[0]
    detached = np.setdiff1d(parts[patches], parts[grey > NOISE_FLOOR * 255])
    return np.isin(parts, detached) & clean


def _local_range(levels: np.ndarray, side: int) -> np.ndarray:
    return cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))


def _dilated(mask: np.ndarray, reach: int) -> np.ndarray:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)) > 0
