"""What occurs once in a photo and stands out, whether or not the analysis has a name for it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.spatial.distance import cdist

from keepform.imaging.resampling import Shape, dilated, hull_of, resized, shape_of
from keepform.imaging.windows import parts_of
from keepform.scene.scene import Scene
from keepform.scene.structures import BESIDE, kinds_of
from keepform.synthesis import patchmatch
from keepform.synthesis.source import Source, shrunk_to, side_of
from keepform.synthesis.voting.fields import PATCH

SIDE = 64  # at which patches are compared
USUAL, USUAL_COLOUR = 0.03, 0.13  # added to the median distance, or anything in a plain photo would be rare
JOINED = 0.11  # of the side. Rare places within twice this of each other are one shape
EXTENT = 0.78  # what is unique reaches as far as this share of its rarity


def rarity_of(source: Source, shape: Shape) -> np.ndarray:
    """How far each patch is from its nearest elsewhere in the photo, over what is usual (Boiman and Irani, 2007)."""
    small = np.ascontiguousarray(source.features(shrunk_to(source.shape, SIDE)))
    if min(shape_of(small)) < 3 * PATCH:
        return np.zeros(shape, np.float32)
    penalty, rng = np.ones(patchmatch.field_shape(small, PATCH), np.float32), np.random.default_rng(0)
    field, avoided = patchmatch.random_field(shape_of(penalty), penalty, rng), (0, 0, PATCH)
    patchmatch.improve(field, small, small, penalty, rng, 6, max(penalty.shape), None, avoided, patchmatch.Priors(0))
    patches = sliding_window_view(small, (PATCH, PATCH), (0, 1))
    errors = np.sqrt(np.square(patches - patches[field[..., 0], field[..., 1]]).mean((2, 3, 4)))
    rarity = resized(np.pad(errors, PATCH // 2, "edge") / (np.median(errors) + USUAL), shape)
    # What is too small for a patch to notice stands out by a colour that the rows around it lack.
    colours = source.at(shape)[..., : source.colours]
    for row, pixels in enumerate(colours):
        near = colours[max(0, row - 6) : row + 7 : 2].reshape(-1, source.colours)
        gaps = np.partition(cdist(pixels, near), len(near) // 40, 1)[:, len(near) // 40]
        rarity[row] = np.maximum(rarity[row], gaps / (USUAL_COLOUR + np.median(gaps)))
    return rarity


def unique_in(scene: Scene, rarity: np.ndarray, least: float = 1.8) -> np.ndarray:
    """A mask of the parts that have this `rarity`, which patches could only copy or break."""
    rare = ndimage.binary_propagation(rarity > least, mask=rarity > EXTENT * least)
    side, large, unique = side_of(shape_of(rare)), ndimage.binary_opening(rare, iterations=2), np.zeros_like(rare)
    # An outline is rare in places. Those that are near each other belong to one shape.
    for box, part in parts_of(dilated(rare & large, JOINED * side) | rare):
        unique[box] |= hull_of(part & rare[box])
    kinds = kinds_of(scene, shape_of(rare))
    return dilated(rare | unique & (kinds is None or kinds["sky"] < 0.9), BESIDE * side)
