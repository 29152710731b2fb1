"""Tone correction for a cut-and-paste edit. Patch synthesis hides a seam in texture, but not in a smooth area."""

import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import blurred, dilated, push_pull, resized, resized_mask, shape_of
from keepform.synthesis.source import shrunk_to, texture_of

SIDE = 224  # tone is corrected at this size
SMOOTH = 0.3  # in texture energy
MAX_OFFSET = 0.4  # a larger step in tone is an edge between two objects
REACH = 16  # pixels: how far repainting may have carried a pasted part's tone
SIMILAR = 0.12  # in colour


def retoned(edit: np.ndarray, pasted: np.ndarray, painted: np.ndarray) -> np.ndarray:
    """`painted`, with the smooth background that was `pasted` into the `edit` in the tone around it.

    The steps along its seam are spread over it as a membrane, as in Poisson image editing (Pérez et al., 2003).
    """
    shape, full = shrunk_to(shape_of(edit), SIDE), shape_of(edit)
    before, after = resized(edit, shape), resized(painted, shape)
    sides = resized_mask(pasted, shape, "all"), ~resized_mask(pasted, shape, "any")
    inside, outside = (side & _smooth(push_pull(before, side)) for side in sides)  # each without the seam
    step = push_pull(before, outside) - push_pull(before, inside)
    seam = inside & dilated(outside, 2.5) & (np.abs(step).max(2) < MAX_OFFSET)
    ground, smooth = ndimage.binary_propagation(seam, mask=inside), _smooth(after)
    gap = before + ground[..., None] * push_pull(step, seam) - after
    known = (ground | outside) & smooth & (np.abs(gap).max(2) < MAX_OFFSET)
    known &= ~(dilated(sides[0], REACH / 4) & dilated(sides[1], REACH / 4))  # or what is left of the seam comes back
    if not (known & ground).any():
        return painted
    change = blurred(push_pull(gap, known), 2) * blurred(dilated(smooth, 4) & dilated(ground, REACH), 1)[..., None]
    # The smooth mask stops a few pixels short of an edge, so likeness in colour weights the change there.
    unlike = np.square(painted - resized(push_pull(after, known), full)).mean(2, keepdims=True)
    return painted + resized(change, full) / (1 + np.square(unlike / SIMILAR**2))


def _smooth(image: np.ndarray) -> np.ndarray:
    """By the texture energy of the square root, so that dark areas do not count as smooth."""
    energy = texture_of(np.sqrt(image.clip(0) + 0.02), image.shape[2])[..., 0]
    return ndimage.binary_opening(energy < SMOOTH, np.ones((3, 3)))
