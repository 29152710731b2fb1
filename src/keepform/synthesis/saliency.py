"""What stands out in a photo, judged without any pretrained model."""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import blurred, grown, hull_of, shape_of

RIM = 4  # pixels of the survey that are taken to be backdrop
STANDS_OUT = 1.85  # a subject is this many times rarer than its surroundings
BRIDGED = 10  # gaps in a subject up to twice this wide are part of it
LARGEST_SUBJECT = 0.6


class Survey:
    """Looks at a small copy of a photo: `features` as in `Source`, about 80 px a side."""

    def __init__(self, features: np.ndarray, colours: int, slenderness: np.ndarray) -> None:
        rgb = np.ascontiguousarray(np.broadcast_to(features[..., :colours], (*shape_of(features), 3)))
        lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab) / (100, 70, 70)
        look = cv2.medianBlur(np.dstack([lab, np.log(features[..., -1] - 0.21) / 5]).astype(np.float32), 3)
        self.rarity = _distance_to_rim(np.dstack([look, blurred(look, 2), features[..., colours:-1]]))
        self.subject = _subject(self.rarity, np.linalg.norm(_barrier(look), axis=2), slenderness > 0.15)


def _distance_to_rim(look: np.ndarray) -> np.ndarray:
    """How unlike anything along the photo's edge each pixel is."""
    inner = np.zeros(shape_of(look), bool)
    inner[RIM:-RIM, RIM:-RIM] = True
    rim = np.ascontiguousarray(look[~inner][::2])
    squared = cv2.batchDistance(look.reshape(inner.size, -1), rim, cv2.CV_32F, normType=cv2.NORM_L2SQR, K=5)[0]
    return np.sqrt(squared.mean(1)).reshape(inner.shape)


def _barrier(look: np.ndarray) -> np.ndarray:
    """The minimum barrier distance: the least range of values on any path from the edge, by raster scans."""
    state = np.stack([look, look, look, np.full_like(look, np.inf)], 2)
    state[[0, -1], :, 3] = state[:, [0, -1], 3] = 0
    for turn in range(8):
        rows = np.rot90(state, turn)
        for above, row in itertools.pairwise(rows):
            low, high = np.minimum(above[:, 1], row[:, 0]), np.maximum(above[:, 2], row[:, 0])
            np.copyto(row[:, 1:], np.stack([low, high, high - low], 1), where=(high - low < row[:, 3])[:, None])
    return state[:, :, 3]


def _subject(rarity: np.ndarray, enclosure: np.ndarray, slender: np.ndarray) -> np.ndarray | None:
    """The one thing that clearly stands out, if there is one. Too much is safer than too little."""
    if np.quantile(enclosure, 0.97) < 0.05:
        return None
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in rarity.shape), indexing="ij")
    cues = sum(cue / max(np.quantile(cue, 0.97), 1e-3) for cue in (rarity, enclosure))
    score = blurred(cues * np.exp(-(x**2 + y**2)), 1)
    score /= max(np.quantile(score, 0.98), 1e-6)
    if score.max() < 1:
        return None
    parts, _ = ndimage.label(ndimage.binary_fill_holes(grown(score > 0.5, 1)))
    core = parts == np.bincount(parts.ravel(), score.ravel())[1:].argmax() + 1
    around = grown(core, 6) & ~grown(core, 1)
    if not around.any() or rarity[core].mean() < STANDS_OUT * rarity[around].mean():
        return None
    attached = (score > 0.35) & grown(core, 6) | (rarity > 0.2) & grown(core, 16)
    extent = ndimage.binary_fill_holes(grown(ndimage.binary_propagation(core, mask=core | attached), 1))
    if extent.any(0).mean() > 0.9:
        return None  # a horizon
    subjects = (_closed(option, slender) for option in [*_fenced(extent, enclosure, slender), extent])
    return next((subject for subject in subjects if subject.mean() < LARGEST_SUBJECT), None)


def _fenced(extent: np.ndarray, enclosure: np.ndarray, slender: np.ndarray) -> Iterator[np.ndarray]:
    """Wider extents. A dark side or a white bowl does not stand out, but a plain backdrop clearly ends at it."""
    outer = np.ones_like(extent)
    outer[3 * RIM : -3 * RIM, 3 * RIM : -3 * RIM] = False
    fenced = ndimage.binary_opening(enclosure > max(0.15, 3 * float(np.median(enclosure[outer]))))
    joined = ndimage.binary_propagation(extent, mask=extent | fenced & grown(extent, 28)) & ~extent
    wider = ndimage.binary_fill_holes(grown(joined, 1) | extent)
    added, beyond = wider & ~grown(extent, 1), grown(wider, 3) & ~wider
    if not added.any() or not beyond.any():
        return
    low, middle, high = np.quantile(enclosure[added], (0.25, 0.5, 0.75))
    if high - low > 0.6 * middle:
        return  # a glow, which fades
    if np.quantile(enclosure[beyond], 0.6) < 0.45 * middle and wider.any(0).mean() < 0.85:
        yield wider
    # A handle or a spout, with what lies between.
    joined &= ~outer
    thin = ndimage.binary_propagation(slender & joined, mask=slender & grown(joined, 2))
    parts, _ = ndimage.label(thin)
    thin &= (np.bincount(parts.ravel()) >= 40)[parts]
    yield extent | grown(thin, 1) | joined & grown(thin, 8)


def _closed(extent: np.ndarray, slender: np.ndarray) -> np.ndarray:
    subject = hull_of(extent) & ~grown(~grown(extent, BRIDGED), BRIDGED - 1) | extent
    # Whatever thin thing it holds a part of comes along, up and down, or that would have to be cut.
    upright = np.array([[0, 1, 0]] * 3, bool)
    return subject | grown(ndimage.binary_propagation(subject & slender, upright, mask=slender), 1)
