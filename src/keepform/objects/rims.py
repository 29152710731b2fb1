"""The rim that a mask leaves along its object's outline, which would stay behind."""

import cv2
import numpy as np

from keepform.files.picture import Floats
from keepform.imaging.resampling import distance_to, shape_of
from keepform.imaging.windows import parts_of, thickness_of, widened, within
from keepform.objects.matting import DOUBT
from keepform.synthesis.source import side_of

RIM_EDGE = 1.3  # an outline runs along an edge if the slope across it is this many times that further out


def with_rim(pixels: Floats, mask: np.ndarray, always: bool = False) -> np.ndarray:
    """The mask, wider where an edge runs just outside it, such as blur, fur or a halo. If `always`, a little anyway."""
    whole, doubt = mask.copy(), 1.5 * DOUBT * side_of(shape_of(mask))
    for box, part in parts_of(mask):
        widest = round(max(2, min(doubt, thickness_of(part) / 5)))
        window = widened(box, 2 * widest + 4, shape_of(mask))
        away = distance_to(within(window, box, part))
        near = np.array(np.nonzero((away > 0) & (away <= 2 * widest + 2) & ~mask[window]))
        # Each pixel is compared with the next one outwards, so nothing within the mask plays a part.
        outwards = np.rint([cv2.Sobel(away, cv2.CV_32F, *axis)[*near] / 8 for axis in ((0, 1), (1, 0))]).astype(int)
        beyond = (near + outwards).T.clip(0, np.subtract(away.shape, 1)).T
        near, beyond = np.array([near, beyond])[..., ~mask[window][*beyond] & (away[*beyond] > away[*near])]
        corner = np.array([[window[0].start], [window[1].start]])
        slopes = np.abs(pixels[*near + corner] - pixels[*beyond + corner]).mean(1)
        rings = np.rint(away[*near]).astype(int)
        if (outer := rings > widest).any():
            counts = np.maximum(np.bincount(rings)[1 : widest + 1], 1)
            chance = 2 * slopes[outer].std() / np.sqrt(counts) + 0.5 / 255
            edged = np.bincount(rings, slopes)[1 : widest + 1] / counts > RIM_EDGE * slopes[outer].mean() + chance
            whole[window] |= away <= (widest if edged.any() else always * max(2, widest / 3))
    return whole
