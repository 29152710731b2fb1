"""Tone in a cut-and-paste edit. Patches can join two rocks, but not two shades of one sky."""

import cv2
import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import Shape, blurred, distance_to, extended, grown, resized, scaled, shape_of
from keepform.synthesis.source import Source, shrunk_to, texture_of

SIDE = 224  # tone is worked out at this size
CALM, THING = 0.3, 0.36  # texture energy
LOOSE = 0.4  # the share of a piece's outline that was cut through calm
COPIED = 0.012  # how closely a pasted piece matches the photo
LARGEST_STEP = 0.4  # of tone that is levelled
FAINT, ALIKE = 0.015, 0.12
JOIN = 8  # pixels: a seam itself is not calm, so this is how far its two sides are sought


def retoned(source: Source, edit: np.ndarray, changed: np.ndarray, corner: Shape, painted: np.ndarray) -> np.ndarray:
    """`painted`, with pasted backdrop in the tone around it. `corner` is the photo's, on the edit's canvas."""
    shape, colours = shrunk_to(shape_of(edit), SIDE), source.colours
    before, after, share = resized(edit, shape), resized(painted, shape)[..., :colours], resized(changed, shape)
    scale = shape[0] / len(edit)
    photo = source.at(scaled(source.shape, scale))
    pasted, backdrop = _loose_pieces(photo, before, share > 0.999, np.rint(np.multiply(corner, scale)).astype(int))
    if not pasted.any():
        return painted
    wanted, known = _levelled(before[..., :colours], ~grown(share > 0, 1), backdrop)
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
    return ndimage.binary_opening(_energy(image) < CALM, np.ones((3, 3)))


def _energy(image: np.ndarray) -> np.ndarray:
    """Of the square root, so that shade does not pass for calm."""
    return texture_of(np.sqrt(image.clip(0) + 0.02), image.shape[2])[..., 0]


def _step(image: np.ndarray, part: np.ndarray, around: np.ndarray) -> np.ndarray:
    """The smooth change after which `part` meets the calm `around` it, if that is the same thing in another tone."""
    shore = around & grown(part, JOIN)
    step = extended(image, shore) - extended(image, part)
    return extended(step, grown(shore, JOIN) & part & grown(~part, 1.5) & (np.abs(step).max(2) < LARGEST_STEP))


def _loose_pieces(
    photo: np.ndarray, edit: np.ndarray, changed: np.ndarray, corner: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pieces whose tone is an accident, cut loosely to move a thing or to cover one, and the backdrop in them.

    A piece cut along its outline is an object, and where plain is pasted on plain the tone is the whole edit.
    """
    (parts, count), depth = ndimage.label(changed), distance_to(~np.pad(changed, 1))[1:-1, 1:-1]
    calm, things = _calm(photo), _energy(photo) > THING

    def at(mask: np.ndarray, places: np.ndarray) -> np.ndarray:
        return mask[*places.clip(0, np.subtract(mask.shape, 1)).T]

    found, plain = np.zeros_like(changed), np.zeros_like(changed)
    for part in (parts == index for index in range(1, count + 1)):
        if (shift := _shift_to_origin(photo, edit, depth * part)) is not None:
            rim, inside = np.argwhere(part & (depth < 1.5)), np.argwhere(part & (depth > 2))
            holds = max(at(things, inside + shift).mean(), at(things, inside - corner).mean())
            found |= part & (at(calm, rim + shift).mean() > LOOSE and holds > 0.05)
            plain[part] = at(calm, np.argwhere(part) + shift)
    return found, ndimage.binary_propagation(found & plain & (depth < 1.5), mask=plain)


def _shift_to_origin(photo: np.ndarray, edit: np.ndarray, depth: np.ndarray) -> np.ndarray | None:
    """From a change to where its middle is found in the photo, if more closely than a flat colour would be."""
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    if (half := min(int(depth[y, x] * 0.6), 16, (min(shape_of(photo)) - 1) // 2)) < 2:
        return None
    middle = edit[y - half : y + half + 1, x - half : x + half + 1]
    mean = middle.mean((0, 1))  # taken off both, since the sums are made in single precision
    errors = cv2.matchTemplate(photo - mean, middle - mean, cv2.TM_SQDIFF)
    error, contrast = np.sqrt(max(errors.min(), 0) / middle.size), middle.std((0, 1)).mean()
    if error >= min(contrast, COPIED + 0.3 * contrast):
        return None
    return np.subtract(np.unravel_index(errors.argmin(), errors.shape), (y - half, x - half))
