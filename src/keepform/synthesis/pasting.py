"""Tone correction for a cut-and-paste edit. Patch synthesis hides a seam in texture, but not in a smooth area.

Smooth background that was pasted gets a membrane offset, as in Poisson image editing (Pérez et al., 2003).
"""

import cv2
import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import (
    Shape,
    blurred,
    dilated,
    distance_to,
    push_pull,
    resized,
    resized_mask,
    scaled,
    shape_of,
)
from keepform.synthesis.source import Source, shrunk_to, texture_of

SIDE = 224  # tone is corrected at this size
SMOOTH, TEXTURED = 0.3, 0.36  # thresholds of texture energy
LOOSE_CUT = 0.4  # a region is loosely cut if more of its outline than this was smooth in the photo
COPY_ERROR = 0.012  # the RMS error within which a region is a copy of the photo
MAX_OFFSET = 0.4  # a larger step in tone is an edge between two objects
MIN_OFFSET = 0.015
SIMILAR = 0.12  # in colour
BAND = 8  # pixels: a seam itself is not smooth, so its two sides are sampled up to this far from it


def retoned(source: Source, edit: np.ndarray, changed: np.ndarray, corner: Shape, painted: np.ndarray) -> np.ndarray:
    """`painted`, with pasted background in the tone around it. `corner` is the photo's, on the edit's canvas."""
    shape, colours = shrunk_to(shape_of(edit), SIDE), source.colours
    before, after = resized(edit, shape), resized(painted, shape)[..., :colours]
    inside, touched = resized_mask(changed, shape, "all"), resized_mask(changed, shape, "any")
    scale = shape[0] / len(edit)
    photo = source.at(scaled(source.shape, scale))
    pasted, background = _loose_regions(photo, before, inside, np.rint(np.multiply(corner, scale)).astype(int))
    if not pasted.any():
        return painted
    wanted, known = _blended(before[..., :colours], ~dilated(touched, 1), background)
    smooth, gap, strokes = _smooth(after), wanted - after, dilated(inside & ~pasted, 2 * BAND) & ~pasted
    if not (known := known & smooth & ~strokes & (np.abs(gap).max(2) < MAX_OFFSET)).any():
        return painted
    change = blurred(push_pull(gap * known[..., None], known | strokes), 1)
    # A faint offset is dropped: it would only restore a seam within a region, which repainting has removed.
    needed = np.clip(blurred(np.abs(change).max(2), BAND) / MIN_OFFSET - 1, 0, 1)
    change *= (needed * blurred(dilated(smooth, 4), 1))[..., None]
    # The smooth mask stops a few pixels short of an edge, so colour similarity weights the offset there.
    full, result = shape_of(edit), painted.copy()
    unlike = np.square(painted[..., :colours] - resized(push_pull(after, smooth), full)).mean(2, keepdims=True)
    result[..., :colours] += resized(change, full) / (1 + np.square(unlike / SIMILAR**2))
    return result


def _blended(edit: np.ndarray, unchanged: np.ndarray, pasted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edit with the photo's tone continued over what is pasted, and the smooth pixels where that is valid."""
    smooth, blended = _smooth(edit), edit.copy()
    own, theirs = smooth & unchanged, smooth & pasted
    parts, count = ndimage.label(theirs)
    for part in (parts == index for index in range(1, count + 1)):
        blended[part] += _membrane(edit, part, own)[part]
    # A band along the seam is interpolated, or streaks of cloud would still end there.
    alike = np.abs(push_pull(blended, own) - push_pull(blended, theirs)).max(2) < SIMILAR
    seam = dilated(own, BAND) & dilated(theirs, BAND) & alike
    blended[seam] = push_pull(blended, (own | theirs) & ~seam)[seam]
    return blended, own | theirs | seam


def _smooth(image: np.ndarray) -> np.ndarray:
    return ndimage.binary_opening(_texture_energy(image) < SMOOTH, np.ones((3, 3)))


def _texture_energy(image: np.ndarray) -> np.ndarray:
    """Texture energy of the square root, so that dark areas do not count as smooth."""
    return texture_of(np.sqrt(image.clip(0) + 0.02), image.shape[2])[..., 0]


def _membrane(image: np.ndarray, part: np.ndarray, around: np.ndarray) -> np.ndarray:
    """The membrane that makes `part` meet the smooth area `around` it, where their tones are close enough."""
    boundary = around & dilated(part, BAND)
    step = push_pull(image, boundary) - push_pull(image, part)
    return push_pull(step, dilated(boundary, BAND) & part & dilated(~part, 1.5) & (np.abs(step).max(2) < MAX_OFFSET))


def _loose_regions(
    photo: np.ndarray, edit: np.ndarray, changed: np.ndarray, corner: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pasted regions that were cut loosely to move or cover an object, and the smooth background in them.

    Others keep their tone: a tight cut is an object, and smooth pasted on smooth is an edit of tone alone.
    """
    (parts, count), depth = ndimage.label(changed), distance_to(~np.pad(changed, 1))[1:-1, 1:-1]
    smooth, textured = _smooth(photo), _texture_energy(photo) > TEXTURED

    def at(mask: np.ndarray, places: np.ndarray) -> np.ndarray:
        return mask[*places.clip(0, np.subtract(mask.shape, 1)).T]

    found, plain = np.zeros_like(changed), np.zeros_like(changed)
    for part in (parts == index for index in range(1, count + 1)):
        if (shift := _shift_to_origin(photo, edit, depth * part)) is not None:
            rim, inside = np.argwhere(part & (depth < 1.5)), np.argwhere(part & (depth > 2))
            textured_share = max(at(textured, inside + shift).mean(), at(textured, inside - corner).mean())
            found |= part & (at(smooth, rim + shift).mean() > LOOSE_CUT and textured_share > 0.05)
            plain[part] = at(smooth, np.argwhere(part) + shift)
    return found, ndimage.binary_propagation(found & plain & (depth < 1.5), mask=plain)


def _shift_to_origin(photo: np.ndarray, edit: np.ndarray, depth: np.ndarray) -> np.ndarray | None:
    """The offset from a region's centre to its template match in the photo, if that beats a flat colour."""
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    if (half := min(int(depth[y, x] * 0.6), 16, (min(shape_of(photo)) - 1) // 2)) < 2:
        return None
    middle = edit[y - half : y + half + 1, x - half : x + half + 1]
    mean = middle.mean((0, 1))  # taken off both, since the sums are made in single precision
    errors = cv2.matchTemplate(photo - mean, middle - mean, cv2.TM_SQDIFF)
    error, contrast = np.sqrt(max(errors.min(), 0) / middle.size), middle.std((0, 1)).mean()
    if error >= min(contrast, COPY_ERROR + 0.3 * contrast):
        return None
    return np.subtract(np.unravel_index(errors.argmin(), errors.shape), (y - half, x - half))
