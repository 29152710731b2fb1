"""Giving a fill the focus of the background on either side of it."""

import cv2
import numpy as np

from keepform.detail.resampling import blurred, resized, scaled, shape_of
from keepform.detail.source import Source, shrunk_to
from keepform.objects.bridging import Bridge
from keepform.objects.warps import bounds

SIDE = 64
FINE = 1.2  # pixels of the photo
MOST_GAIN = 1.8
FLOOR = (0.3 / 255) ** 2


def refocus(filled: np.ndarray, source: Source, bridge: Bridge) -> None:
    """Seams come cheapest in soft parts of the photo, so pieces tend to come from there. This sharpens those."""
    shape = shrunk_to(source.shape, SIDE)
    around = np.log(resized(np.square(_fine(source.pixels, source.colours)), shape) + FLOOR)[..., None]
    wanted = bridge.across(around, calm=1)[0][..., 0]
    share = resized(bridge.hidden(shrunk_to(source.shape, 4 * SIDE)), source.shape)
    window = bounds(share > 0, 4)
    fine = _fine(filled[window], source.colours)
    small = scaled(shape_of(fine), shape[0] / source.shape[0])
    lack = resized(resized(wanted, source.shape)[window], small) - blurred(np.log(resized(fine**2, small) + FLOOR), 1)
    gain = np.exp(lack / 2).clip(1, MOST_GAIN)
    filled[window][..., : source.colours] += (resized(gain - 1, shape_of(fine)) * share[window] * fine)[..., None]


def _fine(pixels: np.ndarray, colours: int) -> np.ndarray:
    grey = cv2.transform(pixels, (np.arange(pixels.shape[2]) < colours)[None] / colours)
    return grey - blurred(grey, FINE)
