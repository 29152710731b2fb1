"""Tone in a cut-and-paste edit. Patches can join two rocks, but not two shades of one sky."""

import cv2
import numpy as np
from scipy import ndimage

from keepform.detail.resampling import blurred, distance_to, extended, grown, resized, scaled, shape_of
from keepform.detail.source import Source, shrunk_to, texture_of

SIDE = 224  # tone is worked out at this size
CALM = 0.3  # texture energy, of the square root so that shade does not pass for calm
COPIED = 0.012  # how closely a pasted piece matches the photo
LARGEST_STEP = 0.4  # between two calm places: a larger one is two things meeting
FAINT, ALIKE = 0.015, 0.12
JOIN = 8  # pixels: a seam itself is not calm, so this is how far its two sides are sought


def retoned(source: Source, edit: np.ndarray, changed: np.ndarray, painted: np.ndarray) -> np.ndarray:
    """`painted`, with its calm parts in the tone of their surroundings. Strokes of a brush keep their colour."""
    shape, colours = shrunk_to(shape_of(edit), SIDE), source.colours
    before, after, share = resized(edit, shape), resized(painted, shape)[..., :colours], resized(changed, shape)
    pasted = _pasted(source.at(scaled(source.shape, shape[0] / len(edit))), before, share > 0.999)
    wanted, known = _levelled(before[..., :colours], ~grown(share > 0, 1), pasted)
    calm, gap, strokes = _calm(after), wanted - after, grown((share > 0.999) & ~pasted, 2 * JOIN) & ~pasted
    if not (known := known & calm & ~strokes & (np.abs(gap).max(2) < LARGEST_STEP)).any():
        return painted
    change = blurred(extended(gap * known[..., None], known | strokes), 1)
    # A faint change is left out: it would only bring back a seam within a piece, which repainting has mended.
    needed = np.clip(blurred(np.abs(change).max(2), JOIN) / FAINT - 1, 0, 1)
    change *= (needed * blurred(grown(calm, 4), 1))[..., None]
    # Calm ends a few pixels short of an outline, so colour says what else belongs to it.
    full, result = shape_of(edit), painted.copy()
    unlike = np.square(painted[..., :colours] - resized(extended(after, calm), full)).mean(2, keepdims=True)
    result[..., :colours] += resized(change, full) / (1 + np.square(unlike / ALIKE**2))
    return result


def _levelled(edit: np.ndarray, unchanged: np.ndarray, pasted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edit with the photo's tone carried on over what is pasted in, and the calm places where that holds."""
    calm, levelled = _calm(edit), edit.copy()
    own, theirs = calm & unchanged, calm & pasted
    parts, count = ndimage.label(theirs)
    for part in (parts == index for index in range(1, count + 1)):
        levelled[part] += _step(edit, part, own)[part]
    # Streaks of cloud would still end where the two meet.
    alike = np.abs(extended(levelled, own) - extended(levelled, theirs)).max(2) < ALIKE
    joins = grown(own, JOIN) & grown(theirs, JOIN) & alike
    levelled[joins] = extended(levelled, (own | theirs) & ~joins)[joins]
    return levelled, own | theirs | joins


def _calm(image: np.ndarray) -> np.ndarray:
    energy = texture_of(np.sqrt(image.clip(0) + 0.02), image.shape[2])[..., 0]
    return ndimage.binary_opening(energy < CALM, np.ones((3, 3)))


def _step(image: np.ndarray, part: np.ndarray, around: np.ndarray) -> np.ndarray:
    """The smooth change after which `part` meets the calm `around` it, if that is the same thing in another tone."""
    shore = around & grown(part, JOIN)
    step = extended(image, shore) - extended(image, part)
    return extended(step, grown(shore, JOIN) & part & grown(~part, 1.5) & (np.abs(step).max(2) < LARGEST_STEP))


def _pasted(photo: np.ndarray, edit: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """The changes whose middle is found in the photo, more closely than a flat colour would be."""
    (parts, count), depth = ndimage.label(changed), distance_to(~np.pad(changed, 1))[1:-1, 1:-1]
    found = np.zeros(count + 1, bool)
    for index in range(1, count + 1):
        y, x = np.unravel_index((depth * (parts == index)).argmax(), depth.shape)
        if (half := min(int(depth[y, x] * 0.6), 16, (min(shape_of(photo)) - 1) // 2)) > 1:
            middle = edit[y - half : y + half + 1, x - half : x + half + 1]
            mean = middle.mean((0, 1))  # taken off both, since the sums are made in single precision
            error = np.sqrt(max(cv2.matchTemplate(photo - mean, middle - mean, cv2.TM_SQDIFF).min(), 0) / middle.size)
            contrast = middle.std((0, 1)).mean()
            found[index] = error < min(contrast, COPIED + 0.3 * contrast)
    return found[parts]
