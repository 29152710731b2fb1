"""The thin parts of an object that its mask missed, which would stay behind as fragments."""

import cv2
import numpy as np
from scipy import ndimage

from keepform.detail.resampling import blurred, distance_to, grown, resized
from keepform.detail.source import Source, shrunk_to, side_of
from keepform.objects.warps import bounds

SIDE = 400
THICKEST = 0.08  # of the photo's side
LARGEST = 0.25  # of the mask's area. With more, a part of the object was selected on purpose
SURE = 0.65
PLAINER = 3.0  # a remnant differs this many times more from what is around it than from the object beside it
BIN = (4, 3, 3)  # of lightness and the two colour axes


def completed(source: Source, mask: np.ndarray) -> np.ndarray:
    """The mask, with what has the object's own colours, joins it without an edge, and ends at a plain one."""
    shape = shrunk_to(source.shape, SIDE)
    inside, reach = resized(mask, shape) > 0.5, THICKEST * side_of(shape)
    rgb = np.ascontiguousarray(np.broadcast_to(source.at(shape)[..., : source.colours], (*shape, 3)))
    lab, away, core = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab), distance_to(inside), ~grown(~inside, 1)
    if not core.any() or not (backdrop := (away > reach) & (away < 3 * reach)).any():
        return mask
    own, other = (_density(lab, sample) for sample in (core, backdrop))
    alike = (blurred(own / (own + other + 1e-5), 0.6) > SURE) & ~inside
    # The rim that every mask leaves is the matte's business, and would join the parts to each other.
    thick = alike & grown(alike & (away > 2), 2)
    parts, _ = ndimage.label(grown(thick, 2) & ~inside, np.ones((3, 3)))  # a fringe counts as one
    rows, found = bounds(inside)[0], alike & ndimage.binary_fill_holes(grown(inside, 1)) & ~grown(inside, 1)
    for index, box in enumerate(ndimage.find_objects(parts), 1):
        window = tuple(slice(max(span.start - 6, 0), span.stop + 6) for span in box)
        part = (parts[window] == index) & thick[window]
        if part.sum() < 20 or away[window][part].min() > 2 or away[window][part].max() > reach:
            continue
        near = distance_to(part)
        joined, around = inside[window] & (near < 5), ~inside[window] & ~alike[window] & (near > 1) & (near < 5)
        if around.any():
            colour, beside = (np.median(lab[window][where], 0) for where in (part, joined))
            contrast = np.median(np.linalg.norm(lab[window][around] - colour, axis=1))
            low = box[0].start > (rows.start + rows.stop) / 2
            if low and colour[0] < np.median(lab[window][around, 0]):
                continue  # a shadow
            if contrast < PLAINER * max(float(np.linalg.norm(colour - beside)), 5):
                continue
        found[window] |= part
    if not 20 < found.sum() <= LARGEST * inside.sum():
        return mask
    gaps = ~grown(~grown(found | inside, 2), 2) & grown(found, 3)
    gaps |= ndimage.binary_fill_holes(found | gaps)
    return mask | (resized(found | gaps, source.shape) > 0.3)


def _density(lab: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """How common each pixel's colour is in the sample."""
    bins = np.moveaxis(((lab - lab.min((0, 1))) / BIN).astype(int), 2, 0)
    sizes = bins.max((1, 2)) + 1
    cells = np.ravel_multi_index(tuple(bins), sizes)
    counts = np.bincount(cells[sample], minlength=sizes.prod()).reshape(sizes) / sample.sum()
    return ndimage.gaussian_filter(counts, 0.8).ravel()[cells]
