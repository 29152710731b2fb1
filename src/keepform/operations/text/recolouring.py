"""Giving a picture a look, by changes of colour that are smooth within each surface. Its detail stays its own."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from keepform.files.picture import LUMA
from keepform.imaging.colour import as_rgb, from_linear, to_linear
from keepform.imaging.guided import guided
from keepform.imaging.resampling import blurred, push_pull, resized, scaled, shape_of
from keepform.operations.text.looks import Colour, Look, Sky
from keepform.operations.text.scenery import Scenery
from keepform.synthesis.source import side_of

SNOW = np.array([0.86, 0.9, 0.97], np.float32)
LEAST_SKY = 0.01  # of the picture
STARS = 500


class Recolouring:
    """`tileable` makes a small map's ends meet, on a canvas that repeats."""

    def __init__(
        self,
        colours: np.ndarray,
        scenery: Scenery,
        tileable: Callable[[np.ndarray], np.ndarray],
        rng: np.random.Generator,
    ) -> None:
        self.colours, self.shape, self.small = as_rgb(colours), shape_of(colours), shape_of(scenery.sky)
        self.tileable, self.rng, shrunk = tileable, rng, resized(self.colours, self.small)
        self.y, self.x = (np.linspace(0, 1, size, dtype=np.float32) for size in self.small)
        self.y = self.y[:, None]
        # Sky also shows between branches, in gaps too small for a surface of their own.
        among_trees = blurred(scenery.plants, 2) * _ramp(self.y, 0.5, 0.3)
        self.rough_sky = np.maximum(scenery.sky, among_trees * _skyish(shrunk)[..., 0])
        rough = tileable(np.dstack([self.rough_sky, scenery.water, scenery.plants, scenery.ground]))
        sky, self.water, self.plants, self.ground = np.split(guided(rough, shrunk, 3, self.colours).clip(0, 1), 4, 2)
        # Near a bright sky, whatever has its colour is more of it, so that no rim of it is left round a mast.
        sure = blurred(self.rough_sky, 1.5) > 0.9
        behind = push_pull(shrunk, sure)
        unlike = np.linalg.norm(self.colours - self.full(behind), axis=2, keepdims=True)
        near = _ramp(blurred(sure, side_of(self.small) / 20), 0, 0.12) * (1 - scenery.water)
        near *= _ramp(behind.mean(2), 0.6, 0.8)
        gaps = np.maximum(self.full(near) * _ramp(unlike, 0.18, 0.04), self.full(among_trees) * _skyish(self.colours))
        self.sky = np.maximum(_ramp(sky, 0.08, 0.92), gaps)
        self.level = blurred(scenery.water + scenery.ground + scenery.sky, side_of(self.small) / 12)
        rows = np.nonzero(self.rough_sky > 0.5)[0]
        self.has_sky = len(rows) > LEAST_SKY * scenery.sky.size
        self.horizon = max(0.3, np.quantile(rows, 0.99) / self.small[0]) if self.has_sky else 0.3

    def full(self, small: np.ndarray) -> np.ndarray:
        """A smooth map as H x W x C."""
        small = np.broadcast_to(small, self.small)[..., None] if small.ndim < 3 else small
        return resized(self.tileable(np.ascontiguousarray(small, np.float32)), self.shape)

    def applied(self, looks: Sequence[Look]) -> np.ndarray:
        light = to_linear(self.colours)
        for look in looks:
            land = self._lit(self._in_season(light, look), look)
            light = land + self.sky * ((self._sky(light, look.sky) if look.sky else light) - land)
        return from_linear(light)

    def _in_season(self, light: np.ndarray, look: Look) -> np.ndarray:
        if not look.leaves and not look.snow:
            return light
        grey, side = _grey(light), side_of(self.shape)
        red, green, blue = np.split(blurred(self.colours, 1), 3, 2)
        greenness = _ramp((green - blue) / (green + 0.03), 0.02, 0.16) * _ramp(
            (green - red) / (green + 0.03), -0.16, -0.02
        )
        leaves = greenness * (self.plants + self.ground + 0.8 * self.water).clip(0, 1)  # water reflects them
        relative = np.log((grey + 0.004) / (blurred(grey, side / 25) + 0.004))
        if look.leaves:
            level = 0.45 * blurred(relative, side / 400) + 0.5 * self.full(self._noise(10, 1))
            hues = np.stack([_linear(hue) / (_linear(hue) @ LUMA) for hue in look.leaves])
            hue = np.dstack([np.interp(level[..., 0], (-1, 0, 1), stops).astype(np.float32) for stops in hues.T])
            return light + leaves * (_brightened(grey, look.leaf_gain) * hue - light)
        # Snow lies on the lit side of plants, and all over open ground.
        # Cars and people often pass for ground, and have more edges than it has.
        edges = blurred(np.abs(grey - blurred(grey, side / 300)) / (grey + 0.01), side / 25)
        nearby = self.full(_ramp(self.y, self.horizon, self.horizon + 0.2))
        on_ground = self.ground * nearby * _ramp(edges, 0.3, 0.15) * _ramp(relative, -1.8, 0) * _ramp(grey, 0.004, 0.04)
        cover = np.maximum(np.maximum(leaves, 0.7 * self.plants) * _ramp(relative, -0.7, 0.6), on_ground)
        daylight = 0.55 + 0.45 * _ramp(blurred(grey, side / 25), 0, 0.12)
        snow = SNOW * np.minimum(0.66 * np.exp(0.45 * relative), 1) * daylight
        return _mixed(light + 0.8 * leaves * (grey - light), snow, cover)

    def _lit(self, light: np.ndarray, look: Look) -> np.ndarray:
        grey = _grey(light)
        shadows, highlights = np.array([look.shadows, look.highlights], np.float32)
        gains = shadows + np.sqrt(grey.clip(0, 1)) * (highlights - shadows)
        lit = _brightened((grey + look.saturation * (light - grey)).clip(0), gains)
        if not look.sky:
            return lit
        zenith, horizon = _linear(look.sky.zenith), _linear(look.sky.horizon)
        far = np.clip((1 - self.y) / (1.001 - self.horizon), 0, 1)
        if look.reflection:
            mirrored = zenith + self.full(0.15 + 0.75 * far**2)[..., :1] * (horizon - zenith)
            blueness = _ramp(light[..., 2:] / (light[..., :1] + 0.01), 0.7, 1.3) * _ramp(grey, 0.9, 0.3)  # not foam
            hue = mirrored / _grey(mirrored)
            lit += look.reflection * self.water * blueness * (_grey(lit) * hue - lit)
        near, most = look.haze
        # What stands upright is no further at its top than at its foot.
        distance = far**2 * (3 - 2 * far) * (0.65 + 0.35 * self.level)
        return _mixed(lit, horizon, self.full(near + (most - near) * distance**1.5))

    def _sky(self, light: np.ndarray, sky: Sky) -> np.ndarray:
        """The new gradient, times the old sky's contrast with its own. A wire across it stays dark."""
        height = np.clip(self.y / self.horizon, 0, 1)
        zenith, horizon = np.array([sky.zenith, sky.horizon], np.float32) / 255
        shade = to_linear(zenith + np.broadcast_to(height**1.4, self.small)[..., None] * (horizon - zenith))
        old = _clouds(resized(light, self.small))
        old = blurred(push_pull(old, self.rough_sky > 0.5), side_of(self.small) / 8) if self.has_sky else old * 0 + 0.7
        low = np.maximum(self.rough_sky - 0.5, 0) * height**4 + 1e-6
        sun = self.x[blurred(low * _grey(resized(light, self.small))[..., 0], 12).sum(0).argmax()]
        glow = np.exp(-np.hypot((self.x - sun) / 0.3, (self.y - self.horizon) / (0.35 * self.horizon)))
        shade += glow[..., None] * _linear(sky.glow)
        if sky.overcast:
            shade *= np.exp(sky.overcast * self._noise(3, 2.5) * (1 - 0.6 * height))[..., None]
        contrast = np.log((_clouds(light) + 0.01) / (self.full(old) + 0.01))
        clouds = contrast.clip(-0.7, 1)
        new = self.full(shade) * np.exp(
            clouds * np.array(sky.clouds, np.float32) + np.minimum(contrast - clouds, 0) * max(sky.clouds)
        )
        return new + self._stars() * self.full(1 - height) * _ramp(contrast, 0.4, 0) if sky.stars else new

    def _noise(self, cells: float, stretch: float) -> np.ndarray:
        """Fractal, with a deviation of 1, from this many cells a side."""
        total = np.zeros(self.small, np.float32)
        for octave in range(5):
            rows, columns = scaled(self.small, cells * 2**octave / side_of(self.small))
            noise = self.rng.standard_normal((round(rows * stretch) + 1, columns + 1))
            total += 0.55**octave * resized(noise, self.small, cv2.INTER_CUBIC)
        return (total - total.mean()) / total.std()

    def _stars(self) -> np.ndarray:
        stars, sigma = np.zeros((*self.shape, 1), np.float32), max(0.5, side_of(self.shape) / 1500)
        stars[*self.rng.integers(self.shape, size=(STARS, 2)).T, 0] = 4 * sigma**2 * self.rng.random(STARS) ** 5
        return blurred(stars, sigma)


def _linear(colour: Colour) -> np.ndarray:
    return to_linear(np.array(colour, np.float32) / 255)


def _grey(light: np.ndarray) -> np.ndarray:
    return (light @ LUMA)[..., None]


def _clouds(light: np.ndarray) -> np.ndarray:
    """Red tells a cloud from blue sky best."""
    return (light @ np.array([0.6, 0.3, 0.1], np.float32))[..., None]


def _skyish(colours: np.ndarray) -> np.ndarray:
    """Bright, and at least as blue as it is green, which no leaf is."""
    return _ramp(colours[..., 2:], 0.5, 0.8) * _ramp(colours[..., 2:] - colours[..., 1:2], -0.08, -0.01)


def _mixed(light: np.ndarray, other: np.ndarray, share: np.ndarray) -> np.ndarray:
    """As the eye weighs them. In linear light, the least white would wash out a shadow."""
    return np.square(np.sqrt(light.clip(0)) * (1 - share) + np.sqrt(other) * share)


def _ramp(values: np.ndarray, zero: float, one: float) -> np.ndarray:
    return np.clip((values - zero) / (one - zero), 0, 1)


def _brightened(light: np.ndarray, gains: np.ndarray | float) -> np.ndarray:
    """A gain over 1 rolls off, so that white stays white and nothing clips."""
    return light * gains / (1 + np.maximum(np.subtract(gains, 1, dtype=np.float32), 0) * light)
