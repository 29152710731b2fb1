"""A made-up shadow for an object that brings none, as under a studio's soft light."""

import numpy as np
from scipy import ndimage

from keepform.files.picture import Picture
from keepform.imaging.resampling import resized, shape_of
from keepform.imaging.windows import Window, bounds
from keepform.objects.matting import Cutout
from keepform.synthesis.source import shrunk_to

SIDE = 320
# Ambient occlusion: the higher a part is off the ground, the wider and fainter its shade. Each row has the height of
# the parts, their blur down and across, all as shares of the object's size, and then the opacity.
LAYERS = (0.05, 0.005, 0.008, 0.42), (0.13, 0.014, 0.03, 0.26), (0.26, 0.028, 0.075, 0.2)


def contact_shadow(matte: np.ndarray, window: Window, lean: float, canvas: Picture) -> Cutout:
    """Translucent black in the channels of `canvas`, so that it shows on a clear one too. It leans by -1 to 1."""
    small = resized(matte, shrunk_to(shape_of(matte), SIDE))
    rows, columns = bounds(small >= small.max() / 2)
    size = min(columns.stop - columns.start, 1.5 * (rows.stop - rows.start))
    margin = round(0.4 * size) + 4
    small = np.pad(small, margin)
    above = np.maximum(rows.stop + margin - np.arange(len(small), dtype=np.float32), 0)[:, None] / size
    light = np.ones_like(small)
    for height, down, across, opacity in LAYERS:
        # Seen from low down, the ground under a raised part lies well below it in the picture.
        low = ndimage.shift(
            small * np.exp(-np.square(above / height)), (down * size + 1, lean * across * size), order=1
        )
        shade = ndimage.gaussian_filter(low, (down * size + 0.5, across * size + 0.5))
        light *= 1 - opacity * np.tanh(1.6 * shade / max(shade.max(), 1e-6))
    layer = np.zeros((*light.shape, canvas.pixels.shape[2] + 1), np.float32)
    layer[..., canvas.colours :] = np.maximum(0.998 - light, 0)[..., None]
    reach = [
        round(margin * (span.stop - span.start) / (cells - 2 * margin))
        for span, cells in zip(window, light.shape, strict=True)
    ]
    rows, columns = (slice(span.start - extra, span.stop + extra) for span, extra in zip(window, reach, strict=True))
    return Cutout(layer, (rows, columns))
