"""Taking the broad shading out of a sky before its patches are matched.

The photo may show an outline against only one part of its sky, whose tone would follow that outline as a halo. So the
shading is put back afterwards, through a matte that is voted along with the colours.
"""

import numpy as np

from keepform.imaging.guided import guided
from keepform.imaging.resampling import blurred, dilated, push_pull, resized, shape_of
from keepform.synthesis.sketching.reading import Labelled
from keepform.synthesis.source import Source, side_of

MATTE_WEIGHT = 0.1  # beside the colours
SMOOTH = 0.3  # in texture energy


def smoothest(source: Source, labels: Labelled) -> int | None:
    """The label of the sky, or of a wall or a backdrop that is as smooth."""
    energy = resized(source.texture[..., 0], shape_of(labels.photo))
    large = [label for label in np.unique(labels.canvas) if (labels.photo == label).mean() > 0.05]
    energies = {int(label): float(np.median(energy[labels.photo == label])) for label in large}
    return min((label for label in energies if energies[label] < SMOOTH), key=energies.__getitem__, default=None)


def shading_of(image: np.ndarray, where: np.ndarray) -> np.ndarray:
    inner = ~dilated(~where, 2)
    shading = blurred(push_pull(image, inner if inner.any() else where), side_of(shape_of(image)) / 20)
    return shading - shading[where].mean(0)


def unshaded(image: np.ndarray, where: np.ndarray, shading: np.ndarray) -> np.ndarray:
    """With the matte as a further channel."""
    matte = guided(where[..., None].astype(np.float32), resized(image, shape_of(where)), 2, image).clip(0, 1)
    return np.dstack([image - matte * resized(shading, shape_of(image)), MATTE_WEIGHT * matte])
