"""Which parts of a mask are objects."""

from collections.abc import Iterator

import numpy as np

from keepform.files.picture import Floats
from keepform.imaging.resampling import shape_of
from keepform.imaging.windows import Window, parts_of, thickness_of
from keepform.synthesis.source import side_of

# Shares of the photo's side.
SHORTEST = 0.07  # what is shorter is a blemish
THINNEST, BOLDEST = 0.01, 0.025  # radii: wires are thinner than the first, and lettering than the second
FLAT = 0.01  # the spread of colour within a letter


def objects_in(pixels: Floats, mask: np.ndarray) -> Iterator[tuple[Window, np.ndarray]]:
    """The parts that could have a shadow, or parts of their own: not specks, blemishes, wires or lettering."""
    side = side_of(shape_of(mask))
    for box, part in parts_of(mask):
        if max(part.shape) < SHORTEST * side or (radius := thickness_of(part)) < max(4, THINNEST * side):
            continue
        if radius < BOLDEST * side:
            colours = pixels[box][part]
            if np.median(np.abs(colours - np.median(colours, 0))) < FLAT:
                continue
        yield box, part
