"""Saliency and a guess at the subject, without any pretrained model.

Both cues take the photo's border to be backdrop: contrast with the border's colours (Wei et al., 2012), and the minimum
barrier distance from it (Zhang et al., 2015).
"""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import blurred, dilated, hull_of, shape_of

BORDER = 4  # pixels at the border that are taken to be backdrop
LEAST_CONTRAST = 1.85  # a subject is this many times more salient than its surroundings
CLOSING = 10  # gaps in a subject up to twice this wide are part of it
LARGEST_SUBJECT = 0.6


class Survey:
    """Of a small copy of a photo: `features` as in `Source`, about 80 px a side."""

    def __init__(self, features: np.ndarray, colours: int, slenderness: np.ndarray) -> None:
        rgb = np.ascontiguousarray(np.broadcast_to(features[..., :colours], (*shape_of(features), 3)))
        lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab) / (100, 70, 70)
        descriptor = cv2.medianBlur(np.dstack([lab, np.log(features[..., -1] - 0.21) / 5]).astype(np.float32), 3)
        self.rarity = _border_contrast(np.dstack([descriptor, blurred(descriptor, 2), features[..., colours:-1]]))
        self.subject = _subject(self.rarity, np.linalg.norm(_barrier_distance(descriptor), axis=2), slenderness > 0.15)


def _border_contrast(descriptor: np.ndarray) -> np.ndarray:
    """Each pixel's distance from its five nearest neighbours among those along the border."""
    inner = np.zeros(shape_of(descriptor), bool)
    inner[BORDER:-BORDER, BORDER:-BORDER] = True
    border = np.ascontiguousarray(descriptor[~inner][::2])
    squared = cv2.batchDistance(descriptor.reshape(inner.size, -1), border, cv2.CV_32F, normType=cv2.NORM_L2SQR, K=5)[0]
    return np.sqrt(squared.mean(1)).reshape(inner.shape)


def _barrier_distance(descriptor: np.ndarray) -> np.ndarray:
    """The minimum barrier distance: the least range of values on any path from the edge, by raster scans."""
    state = np.stack([descriptor, descriptor, descriptor, np.full_like(descriptor, np.inf)], 2)
    state[[0, -1], :, 3] = state[:, [0, -1], 3] = 0
    for turn in range(8):
        rows = np.rot90(state, turn)
        for above, row in itertools.pairwise(rows):
            low, high = np.minimum(above[:, 1], row[:, 0]), np.maximum(above[:, 2], row[:, 0])
            np.copyto(row[:, 1:], np.stack([low, high, high - low], 1), where=(high - low < row[:, 3])[:, None])
    return state[:, :, 3]


def _subject(contrast: np.ndarray, barrier: np.ndarray, slender: np.ndarray) -> np.ndarray | None:
    """The one clearly salient region, if there is one. It errs on the large side, so that nothing is cut."""
    if np.quantile(barrier, 0.97) < 0.05:
        return None
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in contrast.shape), indexing="ij")
    cues = sum(cue / max(np.quantile(cue, 0.97), 1e-3) for cue in (contrast, barrier))
    score = blurred(cues * np.exp(-(x**2 + y**2)), 1)
    score /= max(np.quantile(score, 0.98), 1e-6)
    if score.max() < 1:
        return None
    parts, _ = ndimage.label(ndimage.binary_fill_holes(dilated(score > 0.5, 1)))
    core = parts == np.bincount(parts.ravel(), score.ravel())[1:].argmax() + 1
    around = dilated(core, 6) & ~dilated(core, 1)
    if not around.any() or contrast[core].mean() < LEAST_CONTRAST * contrast[around].mean():
        return None
    attached = (score > 0.35) & dilated(core, 6) | (contrast > 0.2) & dilated(core, 16)
    extent = ndimage.binary_fill_holes(dilated(ndimage.binary_propagation(core, mask=core | attached), 1))
    if extent.any(0).mean() > 0.9:
        return None  # a horizon
    subjects = (_closed(option, slender) for option in [*_wider_extents(extent, barrier, slender), extent])
    return next((subject for subject in subjects if subject.mean() < LARGEST_SUBJECT), None)


def _wider_extents(extent: np.ndarray, barrier: np.ndarray, slender: np.ndarray) -> Iterator[np.ndarray]:
    """Wider extents, by barrier distance: a white bowl has little contrast, but a plain backdrop ends at it."""
    outer = np.ones_like(extent)
    outer[3 * BORDER : -3 * BORDER, 3 * BORDER : -3 * BORDER] = False
    enclosed = ndimage.binary_opening(barrier > max(0.15, 3 * float(np.median(barrier[outer]))))
    joined = ndimage.binary_propagation(extent, mask=extent | enclosed & dilated(extent, 28)) & ~extent
    wider = ndimage.binary_fill_holes(dilated(joined, 1) | extent)
    added, beyond = wider & ~dilated(extent, 1), dilated(wider, 3) & ~wider
    if not added.any() or not beyond.any():
        return
    low, middle, high = np.quantile(barrier[added], (0.25, 0.5, 0.75))
    if high - low > 0.6 * middle:
        return  # a glow, which fades
    if np.quantile(barrier[beyond], 0.6) < 0.45 * middle and wider.any(0).mean() < 0.85:
        yield wider
    # A handle or a spout, with what lies between.
    joined &= ~outer
    thin = ndimage.binary_propagation(slender & joined, mask=slender & dilated(joined, 2))
    parts, _ = ndimage.label(thin)
    thin &= (np.bincount(parts.ravel()) >= 40)[parts]
    yield extent | dilated(thin, 1) | joined & dilated(thin, 8)


def _closed(extent: np.ndarray, slender: np.ndarray) -> np.ndarray:
    """The extent, morphologically closed within its convex hull."""
    subject = hull_of(extent) & ~dilated(~dilated(extent, CLOSING), CLOSING - 1) | extent
    # A slender upright thing that it overlaps is included whole, or a seam would have to cut it.
    upright = np.array([[0, 1, 0]] * 3, bool)
    return subject | dilated(ndimage.binary_propagation(subject & slender, upright, mask=slender), 1)
