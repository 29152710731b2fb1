"""Which parts of a mask are objects."""

from collections.abc import Iterator

import numpy as np

from keepform.imaging.resampling import shape_of
from keepform.imaging.windows import Window, parts_of, thickness_of
from keepform.synthesis.source import side_of

THINNEST = 0.007  # of the photo's side: specks, wires and lettering are thinner than any object


def objects_in(mask: np.ndarray) -> Iterator[tuple[Window, np.ndarray]]:
    """The parts that are solid enough to have a shadow, or parts of their own."""
    least = max(4, THINNEST * side_of(shape_of(mask)))
    return ((box, part) for box, part in parts_of(mask) if min(part.shape) > least and thickness_of(part) >= least)
