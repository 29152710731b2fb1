"""What an object's mask missed, which would stay behind: thin parts, and the rim along its outline."""

import cv2
import numpy as np
from scipy import ndimage

from keepform.files.picture import Floats
from keepform.imaging.resampling import blurred, dilated, distance_to, resized, resized_mask, scaled, shape_of
from keepform.imaging.windows import bounds, parts_of, thickness_of, widened, within
from keepform.objects.matting import DOUBT
from keepform.objects.parts import objects_in
from keepform.synthesis.source import side_of

THICKEST = 0.08, 0.25  # of the photo's side, and of the object's
REACH = 32  # pixels, to which that is shrunk
LARGEST = 0.25  # of the mask's area. With more, a part of the object was selected on purpose
SURE = 0.65
PLAINER = 3.0  # a remnant differs this many times more from what is around it than from the object beside it
JOIN = 0.25  # the step where it joins the object is under this share of that along the rest of the outline
RIM_EDGE = 1.3  # an outline runs along an edge if the slope across it is this many times that further out
BIN = (4, 3, 3)  # of lightness and the two colour axes


def with_rim(pixels: Floats, mask: np.ndarray) -> np.ndarray:
    """The mask, a little wider where an edge runs just outside its outline: blur, fur, a halo or a line of contact."""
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
            whole[window] |= (away <= widest) & edged.any()
    return whole


def completed(pixels: Floats, colours: int, mask: np.ndarray) -> np.ndarray:
    """The mask, with what has an object's own colours, joins it without an edge, and ends at a plain one."""
    whole = mask.copy()
    for box, part in objects_in(pixels, mask):
        reach = min(THICKEST[0] * side_of(shape_of(mask)), THICKEST[1] * max(part.shape))
        window = widened(box, 3 * reach, shape_of(mask))
        shape = scaled(shape_of(mask[window]), scale := min(1, REACH / reach))
        colour = resized(pixels[window][..., :colours], shape)
        lab = cv2.cvtColor(np.ascontiguousarray(np.broadcast_to(colour, (*shape, 3))), cv2.COLOR_RGB2Lab)
        if (found := _remnants(lab, resized_mask(within(window, box, part), shape), reach * scale)).any():
            whole[window] |= resized_mask(found, shape_of(mask[window]))
    return whole


def _remnants(lab: np.ndarray, inside: np.ndarray, reach: float) -> np.ndarray:
    away, core = distance_to(inside), ~dilated(~inside, 1)
    if not core.any() or not (backdrop := (away > reach) & (away < 3 * reach)).any():
        return np.zeros_like(inside)
    own, other = (_density(lab, sample) for sample in (core, backdrop))
    alike = (blurred(own / (own + other + 1e-5), 0.6) > SURE) & ~inside
    # The rim that every mask leaves is the matte's business, and would join the parts to each other.
    thick = alike & dilated(alike & (away > 2), 2)
    parts, _ = ndimage.label(dilated(thick, 2) & ~inside, np.ones((3, 3)))  # a fringe counts as one
    step = np.linalg.norm(cv2.morphologyEx(lab, cv2.MORPH_GRADIENT, np.ones((3, 3))), axis=2)
    outline, beyond, nearby = inside & ~core, (away > 3) & (away < 8), cv2.dilate(step, np.ones((3, 3)))
    if (plain := np.median(nearby[outline])) < RIM_EDGE * np.median(nearby[beyond]):
        return np.zeros_like(inside)  # a loose mask follows no edge, and has missed nothing
    rows, found = bounds(inside)[0], np.zeros_like(inside)
    for index, box in enumerate(ndimage.find_objects(parts), 1):
        window = tuple(slice(max(span.start - 6, 0), span.stop + 6) for span in box)
        part = (parts[window] == index) & thick[window]
        if part.sum() < 20 or away[window][part].min() > 2 or away[window][part].max() > reach:
            continue
        near = distance_to(part)
        joined, around = inside[window] & (near < 5), ~inside[window] & ~alike[window] & (near > 1) & (near < 5)
        if not (join := outline[window] & (near < 1.5)).any() or np.quantile(step[window][join], 0.25) > JOIN * plain:
            continue
        if around.any():
            colour, beside = (np.median(lab[window][where], 0) for where in (part, joined))
            contrast = np.median(np.linalg.norm(lab[window][around] - colour, axis=1))
            low = box[0].start > (rows.start + rows.stop) / 2
            if low and colour[0] < np.median(lab[window][around, 0]):
                continue  # a shadow
            if contrast < PLAINER * max(float(np.linalg.norm(colour - beside)), 5):
                continue
        found[window] |= part
    if found.any():  # a mask that missed a fringe has gaps in it too
        found |= alike & ndimage.binary_fill_holes(dilated(inside, 1)) & ~dilated(inside, 1)
    if not 20 < found.sum() <= LARGEST * inside.sum():
        return np.zeros_like(inside)
    gaps = ~dilated(~dilated(found | inside, 2), 2) & dilated(found, 3)
    gaps |= ndimage.binary_fill_holes(found | gaps)
    return found | gaps


def _density(lab: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """How common each pixel's colour is in the sample."""
    bins = np.moveaxis(((lab - lab.min((0, 1))) / BIN).astype(int), 2, 0)
    sizes = bins.max((1, 2)) + 1
    cells = np.ravel_multi_index(tuple(bins), sizes)
    counts = np.bincount(cells[sample], minlength=sizes.prod()).reshape(sizes) / sample.sum()
    return ndimage.gaussian_filter(counts, 0.8).ravel()[cells]
