"""One arrangement applied to any picture of a set, at full resolution."""

import numpy as np

from keepform.imaging.resampling import resized, sampled
from keepform.synthesis.materials.arrangement import Arrangement
from keepform.synthesis.materials.straightening import Straightening
from keepform.synthesis.shiftmap.blend import pieces_of
from keepform.synthesis.shiftmap.tone import poisson_correction


def rendered(arrangement: Arrangement, straightening: Straightening, photo: np.ndarray, is_colour: bool) -> np.ndarray:
    """The pieces are feathered. Only colour is also Poisson blended, since a map's values are measurements."""
    shift_map, shape = arrangement.shift_map, straightening.tile
    pieces, level = list(pieces_of(shift_map, {})), shift_map.level.shape
    if is_colour:
        picture = resized(poisson_correction(shift_map, pieces)[..., : photo.shape[2]], shape).copy()
    else:
        picture = np.zeros((*shape, photo.shape[2]), np.float32)
    for piece in pieces:
        targets, places, origins = [], [], []
        for axis in (0, 1):
            scale, own = level[axis] / shape[axis], np.flatnonzero(piece.weight.any(1 - axis))
            place = ((np.arange(shape[axis]) + 0.5) * scale - 0.5).clip(0, level[axis] - 1) - piece.corner[axis]
            targets.append(at := np.flatnonzero(np.isin(np.floor(place), own) | np.isin(np.ceil(place), own)))
            places.append(place[at])
            wraps = (at + 0.5) * scale < shift_map.label_set.starts[piece.label, axis]
            origins.append(at + arrangement.shifts[piece.label][axis] + shape[axis] * wraps)
        picture[np.ix_(*targets)] += sampled(piece.weight[..., None], *places) * straightening.read(photo, *origins)
    return picture
