"""Giving a picture a look, by changes of colour that are smooth within each surface. Its detail stays its own."""

from collections.abc import Sequence

import numpy as np

from keepform.files.picture import LUMA
from keepform.imaging.colour import from_linear, to_linear
from keepform.imaging.guided import guided
from keepform.imaging.resampling import blurred, push_pull, resized, scaled, shape_of
from keepform.operations.text import air
from keepform.operations.text.looks import WEATHER, Colour, Look, Palette, Sky, Sun
from keepform.operations.text.scenery import Scenery, ramp
from keepform.synthesis.source import side_of

SNOW = np.array([0.86, 0.9, 0.97], np.float32)
LEAVES = (138, 84, 56), (178, 108, 54), (200, 142, 56), (204, 166, 68), (194, 154, 78)  # from shade to light
LAWN = 0.55  # the share of its green that grass keeps in autumn
LAMP = np.array([0.8, 0.66, 0.5], np.float32)
DAYLIGHT = np.array(
    [0.12, 0.45]
)  # the land's median and bright parts in a well-exposed photo, for which the looks' gains are set


class Recolouring:
    def __init__(self, colours: np.ndarray, scenery: Scenery, rng: np.random.Generator) -> None:
        self.colours, self.shape, self.small = colours, shape_of(colours), shape_of(scenery.water)
        self.scenery, self.rng, self.shrunk = scenery, rng, resized(colours, self.small)
        rows, columns = np.indices(self.small, np.float32)[..., None]
        self.y, self.x = rows / self.small[0], columns / self.small[1]
        self.open = resized(scenery.sky, self.small)

    def applied(self, looks: Sequence[Look]) -> np.ndarray:
        light = to_linear(self.colours)
        daylight = self._daylight(resized(light, self.small))
        for look in looks:
            land = self._in_autumn(light) if look.turning else light
            land = self._with_snow(land) if look.falling == "snow" else land
            glow = self._glow(look.sun) if look.sun and self.open.any() else np.zeros((*self.small, 3), np.float32)
            sky = self._sky(light, look.sky, glow) if look.sky and self.open.any() else light
            if look.sky and look.falling != "snow":
                land, daylight = _brightened(land, daylight), np.ones(3, np.float32)
            land = self._lit(land, look, glow)
            light = land + self.scenery.sky * (sky - land)
        canvas = scaled(self.shape, air.SIDE / side_of(self.shape))
        for falling in filter(None, (look.falling for look in looks)):
            light = _mixed(light, SNOW, self._full(air.FALLING[falling](canvas, self.rng)))
        return from_linear(light)

    def _full(self, small: np.ndarray) -> np.ndarray:
        return resized(small, self.shape)

    def _outlined(self, small: np.ndarray) -> np.ndarray:
        """A map from 0 to 1 at full size, with the picture's own edges."""
        return guided(small, self.shrunk, 1.5, self.colours).clip(0, 1)

    def _daylight(self, light: np.ndarray) -> np.ndarray:
        """Gains that take out part of the land's own exposure and cast, which would otherwise hide the new light."""
        land, grey = 1.001 - self.open, _grey(light)
        levels = np.quantile(grey, (0.5, 0.95), weights=land, method="inverted_cdf")
        exposure = np.prod(DAYLIGHT / (levels + 0.01)) ** 0.33
        cast = (light * grey * land * (1.05 - self.scenery.plants) * (1.05 - self.scenery.water)).sum((0, 1)) + 1e-3
        return float(np.clip(exposure, 0.8, 3)) * (cast @ LUMA / cast).clip(0.6, 1.8) ** 0.4

    def _foliage(self) -> np.ndarray:
        """What is green in plants and on the ground, and plainly green in the water that reflects them."""
        scenery, (red, green, blue) = self.scenery, np.split(blurred(self.colours, 0.8), 3, 2)
        growing = np.maximum(scenery.plants, np.maximum(scenery.ground, scenery.water))
        # Shaded leaves are dull, whereas what is pale is sky, sand or a fence.
        lead = (green - blue) / (green + 0.03) + self._full(scenery.plants) * (0.55 - 1.3 * blue).clip(-0.2, 0.4)
        lead -= self._full(0.12 * scenery.water) + self._full(0.3 * scenery.ground) * ramp(blue, 0.35, 0.7)
        greenness = ramp(lead, 0.08, 0.24) * ramp(red / (green + 0.03) - self._full(0.05 * scenery.plants), 1.14, 1.02)
        within = self._outlined(ramp(blurred(growing, 1.5), 0.05, 0.5) * (1 - scenery.made))
        # A thing's rough outline takes in some leaves, which would stay as a green fringe.
        beside = self._full(ramp(blurred(scenery.plants, side_of(self.small) / 40), 0.05, 0.25))
        return greenness * np.maximum(within, beside * ramp(green - np.maximum(red, blue), 0.01, 0.05))

    def _in_autumn(self, light: np.ndarray) -> np.ndarray:
        """Each crown has its own hue, and is lighter in hue where it is lit. Grass only yellows."""
        grey, side = _grey(light), side_of(self.shape)
        crowns = 0.6 + blurred(self.scenery.plants, 2) * (0.22 * air.fractal(self.small, 9, self.rng) - 1.05)
        level = self._full(crowns) + blurred(0.12 * _relative(grey) + 1.4 * np.sqrt(grey), side / 500)
        hues = np.stack([_linear(hue) / (_linear(hue) @ LUMA) for hue in LEAVES])
        stops = np.linspace(-0.6, 0.65, len(hues))
        hue = np.dstack([np.interp(level[..., 0], stops, channel).astype(np.float32) for channel in hues.T])
        turned = self._foliage() * self._outlined(1 - LAWN * self.scenery.ground)
        return light + turned * (_brightened(grey, 1.4) * hue - light)

    def _with_snow(self, light: np.ndarray) -> np.ndarray:
        """Snow lies on the lit side of plants and rocks, and all over open ground."""
        scenery, grey = self.scenery, _grey(light)
        plants, ground, rock = (self._outlined(share) for share in (scenery.plants, scenery.ground, scenery.rock))
        plants, relative = np.maximum(self._foliage(), plants), _relative(grey)
        cover = np.maximum(plants * ramp(relative, -0.8, 0.5), rock * ramp(relative, -0.2, 0.6))
        cover = np.maximum(cover, ground * ramp(relative, -2.2, -0.3)) * ramp(grey, -0.003, 0.015)
        daylight = 0.6 + 0.4 * ramp(blurred(grey, side_of(self.shape) / 25), 0, 0.1)
        snow = SNOW * np.minimum(0.76 * np.exp((0.4 - 0.15 * ground) * relative), 1) * daylight
        return _mixed(light + 0.75 * plants * (grey - light), snow, cover)

    def _lit(self, light: np.ndarray, look: Look, glow: np.ndarray) -> np.ndarray:
        grey, scenery = _grey(light), self.scenery
        shadows, highlights = np.array([look.shadows, look.highlights], np.float32)
        share, relative = np.sqrt(grey.clip(0, 1)), _relative(grey)
        if look.sun:  # it lights what is near it and what faces it, and the sky lights the rest
            share = (share * self._full(0.55 + np.sqrt(_grey(glow))) + 0.15 * relative).clip(0, 1)
        gains = (shadows + share * (highlights - shadows)) * np.exp(look.contrast * relative.clip(-1.5, 1))
        lit = _brightened((grey + look.saturation * (light - grey)).clip(0), gains)
        if look.lamps:
            red, _, blue = np.split(blurred(self.colours, 1), 3, 2)
            lit += look.lamps * ramp(red - blue, 0.02, 0.4) * self._outlined(scenery.made) * (LAMP * light - lit)
        if not look.sky:
            return lit
        zenith, horizon, distance = _linear(look.sky.zenith), _linear(look.sky.horizon), scenery.distance
        if scenery.water.any():
            mirrored = zenith + (0.15 + 0.7 * distance**2) * (horizon - zenith) + 0.5 * glow
            share = look.reflection * self._outlined(scenery.water) * ramp(grey, 0.9, 0.3)  # not foam
            share *= ramp(grey, 0, 0.08)  # nor the banks' images
            lit += share * (_grey(lit) * self._full(mirrored / _grey(mirrored)) - lit)
        if self.open.any() or scenery.water.any():
            lit *= self._outlined(1 - look.backlight * distance**2)
        if look.haze and (self.open.any() or scenery.water.any() or look in WEATHER):  # or nothing is far away
            banks = np.exp(0.32 * air.fractal(self.small, 1.8, self.rng, 3))
            depth = look.haze * (0.03 + distance**2.2) * banks
            lit = _mixed(lit, horizon, 0.93 * self._outlined(1 - np.exp(-depth)))
        if look.sun:
            lit += (1 - lit) * self._full(look.sun.glare * (glow**1.5 * _linear(look.sun.glow) ** 0.3).clip(0, 1))
        return lit

    def _glow(self, sun: Sun) -> np.ndarray:
        """The sun stands on the skyline, where the sky is open and bright."""
        side, low = side_of(self.small), np.minimum(self.y / self.scenery.horizon, 1) ** 3
        weight = blurred(self.open * low * _clouds(self.shrunk), side / 16) * np.sin(np.pi * self.x) ** 0.3
        row, column = np.unravel_index(weight.argmax(), weight.shape)[:2]
        row = (self.open[:, column] > 0.5).sum().clip(row, len(weight) - 1)
        way = self.x * self.small[1] - column + 1j * (self.y * self.small[0] - row)
        return _linear(sun.glow) * air.sunlight((way / side).astype(np.complex64), self.rng)

    def _sky(self, light: np.ndarray, sky: Sky, glow: np.ndarray) -> np.ndarray:
        """The new gradient, times the old sky's contrast with its own. A wire across it stays dark."""
        height, old = np.minimum(self.y / self.scenery.horizon, 1), _clouds(resized(light, self.small))
        top, bottom = np.array([sky.zenith, sky.horizon], np.float32) / 255
        shade = to_linear(top + height**1.4 * (bottom - top))
        old = blurred(push_pull(old, self.open[..., 0] > 0.9), side_of(self.small) / 8)
        contrast = np.log((_clouds(light) + 0.01) / (self._full(old) + 0.01))
        layer = air.cloud_layer(height, self.x, self.rng)
        if sky.clouds:
            blank = ramp(np.average(np.abs(resized(contrast, self.small)), weights=self.open**4 + 1e-9), 0.25, 0.08)
            shade += 0.75 * blank * ramp(layer, 0.1, 1.6) * (_linear(sky.clouds) - shade)
        shade = shade * np.exp(sky.overcast * layer) + glow
        clouds = contrast.clip(-0.7, 1)
        exponent = clouds * np.array(sky.contrast, np.float32) + np.minimum(contrast - clouds, 0) * max(sky.contrast)
        new = self._full(shade) * np.exp(exponent)
        if sky.stars:
            new += air.stars(self.shape, self.rng) * self._full(1 - height) * ramp(contrast, 0.4, 0)
        return new


def in_palette(colours: np.ndarray, palette: Palette, rng: np.random.Generator) -> np.ndarray:
    if palette.film:
        y, x = (np.linspace(-1, 1, side, dtype=np.float32) for side in shape_of(colours))
        grain = 0.02 * rng.standard_normal((len(y), len(x), 1), np.float32)
        colours = (
            colours * (1 - 0.24 * palette.film * (y[:, None] ** 2 + x**2)[..., None]) + palette.film**2 * grain
        ).clip(0, 1)
    grey = _grey(colours)
    tone = grey + palette.contrast * (grey**2 * (3 - 2 * grey) - grey)
    black, middle, white = np.array(palette.tones, np.float32) / 255
    mapped = black + tone * (white - black) + tone * (1 - tone) * (4 * middle - 2 * black - 2 * white)
    return (mapped + palette.saturation * (colours - grey)).clip(0, 1)


def _linear(colour: Colour) -> np.ndarray:
    return to_linear(np.array(colour, np.float32) / 255)


def _grey(light: np.ndarray) -> np.ndarray:
    return (light @ LUMA)[..., None]


def _relative(grey: np.ndarray) -> np.ndarray:
    """The log ratio of each pixel to its surroundings."""
    return np.log((grey + 0.004) / (blurred(grey, side_of(shape_of(grey)) / 25) + 0.004))


def _clouds(light: np.ndarray) -> np.ndarray:
    """Red tells a cloud from blue sky best."""
    return (light @ np.array([0.6, 0.3, 0.1], np.float32))[..., None]


def _mixed(light: np.ndarray, other: np.ndarray, share: np.ndarray) -> np.ndarray:
    """As the eye weighs them. In linear light, the least white would wash out a shadow."""
    return np.square(np.sqrt(light.clip(0)) * (1 - share) + np.sqrt(other) * share)


def _brightened(light: np.ndarray, gains: np.ndarray | float) -> np.ndarray:
    """A gain over 1 rolls off, so that white stays white and nothing clips."""
    return light * gains / (1 + np.maximum(np.subtract(gains, 1, dtype=np.float32), 0) * light)
