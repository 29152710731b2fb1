"""The ground around an object, as it would look without the object's shadow."""

from functools import cached_property

import numpy as np

from keepform.imaging.resampling import (
    blurred,
    dilated,
    distance_to,
    mean_over,
    resized,
    resized_mask,
    scaled,
    shape_of,
)
from keepform.imaging.windows import bounds

SIZE = 160  # the object's longer side is shrunk to this. Other lengths in pixels are at that scale
FLARE = 0.04  # added before taking logs: no shadow is black, and the noise in one must not count as texture
SMOOTHINGS = 1, 2, 3.5  # the least of these that calms the ground's texture is used
CALM = 0.06
STRIDE = 3  # the light is fitted to a sample of the pixels
SAME = 0.18  # in log brightness and in log colour ratios: this near the ground's colour, a pixel is lit ground


def log_of(pixels: np.ndarray) -> np.ndarray:
    return np.log(pixels + np.float32(FLARE))


class Ground:
    """`colour`, `subject` and `hidden`, which is every selected object, cover the subject's surroundings."""

    def __init__(self, colour: np.ndarray, subject: np.ndarray, hidden: np.ndarray) -> None:
        longest = max(span.stop - span.start for span in bounds(subject))
        shape = scaled(shape_of(subject), min(1, SIZE / longest))
        self.colour, self.subject = resized(colour, shape), resized_mask(subject, shape, "any")
        self.visible = ~dilated(resized_mask(hidden, shape, "any"), 1)
        rows, columns = bounds(self.subject)
        self.height = rows.stop - rows.start
        self.size = max(self.height, columns.stop - columns.start)
        self.rise = (rows.stop - np.arange(shape[0]))[:, None] / self.height  # above the base, in the object's heights
        self.from_feet = distance_to(self.subject & (self.rise <= 0.25) & ~np.roll(self.subject, -1, 0))
        self.near = self.visible & (self.from_feet < 0.45 * self.size) & (self.rise < 0.12)
        self.lit = self.ratio = np.zeros_like(self.colour)  # the ground's log colour, and the photo's less that
        self.smoothing, self.roughness = 1.0, 0.0
        for smoothing in SMOOTHINGS if self.near.any() else ():
            self._fit(smoothing)
            if self.roughness < CALM:
                break

    def _fit(self, smoothing: float) -> None:
        self.smoothing, seen = smoothing, log_of(mean_over(self.colour, self.visible, smoothing))
        brightness = (near := seen[self.near]).mean(1)
        low, high = np.quantile(brightness, (0.45, 0.85), method="nearest")  # the darker part may be the shadow
        usual = lit = np.median(near[(brightness >= low) & (brightness <= high)], 0)
        few, visible = seen[::STRIDE, ::STRIDE], self.visible[::STRIDE, ::STRIDE]
        for _ in range(3):  # follows light that changes slowly across the ground
            alike = visible & (np.abs((few - lit).mean(2)) < SAME) & (np.hypot(*_tints(few - lit)) < SAME)
            weight = blurred(alike, sigma := self.size / 6 / STRIDE)[..., None]
            lit = (blurred(few * alike[..., None], sigma) + 0.02 * usual) / (weight + 0.02)
        self.lit = resized(lit, shape_of(seen))
        self.ratio = seen - self.lit
        brightness = self.ratio[self.near].mean(1)
        self.roughness = 1.48 * float(np.median(brightness[brightness > 0])) if (brightness > 0).any() else 0.0

    @cached_property
    def darkness(self) -> np.ndarray:
        """The log of the light that is lost, if the pixel is ground."""
        return -self.ratio.mean(2)

    @cached_property
    def same_surface(self) -> np.ndarray:
        """Where the colour is the ground's in some light.

        Shade is lit by the sky, so it may be bluer. A strong colour also tints its shade, by the light it bounces.
        """
        (blue, green), depth = _tints(self.ratio), np.abs(self.darkness)
        slack = 0.1 + 0.3 * np.hypot(*_tints(self.lit)) * np.minimum(depth + 0.2, 1)
        tinted = (np.abs(green) > slack + 0.12 * depth) | (blue > slack + 0.5 * depth) | (blue < -slack - 0.2 * depth)
        return self.visible & ~tinted & (self.darkness > -max(0.25, 2 * self.roughness))

    @cached_property
    def texture(self) -> np.ndarray:
        """The contrast of fine detail, which a change of light leaves about as it is."""
        brightness = log_of(self.colour.mean(2, keepdims=True))
        return np.abs(brightness - mean_over(brightness, self.visible, 1))[..., 0]


def _tints(ratio: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two axes of log colour that are at right angles to brightness."""
    red, green, blue = np.moveaxis(np.broadcast_to(ratio, (*shape_of(ratio), 3)), 2, 0)
    return (blue - red) / 2**0.5, (2 * green - red - blue) / 6**0.5
