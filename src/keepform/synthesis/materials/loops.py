"""A texture closed into a loop from left to right: strips of it, each bent to meet the next along an elastic seam.

A loop is planned on a small copy, and can then be rendered from any map of the texture, at any size.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.interpolate import RBFInterpolator

from keepform.imaging.resampling import Shape, shape_of
from keepform.synthesis.materials.seams import Matcher, Seam, Zones

# Shares of the band's width:
WHOLE, LEEWAY = 0.85, 0.42  # the length that is wanted of a loop of one strip, and how far it may miss
STRIP, ZONE = 0.6, 0.36  # one of several strips, and the part of it where a seam lies
MARGIN = 0.01  # between a seam and the edge
SCALING = 0.15  # the most that a loop is stretched to reach a given length
JITTER = 0.15  # of that leeway: the noise in what is wanted, which makes seeds differ
SLANT, LEVEL_SLANT = 0.12, 0.03  # of the photo's side
UNLIKE = 0.12  # the correlation that rolling a strip may lose
KNOTS, MESH = 40, 50  # to the photo's side: the points of a seam that bend a strip, and those where that is evaluated
STIFFNESS = 1e-4  # the smoothing of that spline
RIM = 5  # pixels of a strip beyond its seams


@dataclass(frozen=True, eq=False)
class Strip:
    """Points are (x, y) in the loop's pixels. x may lie beyond either end of the loop."""

    seams: tuple[np.ndarray, np.ndarray]  # N x 2, on its left and right
    span: tuple[float, float]  # in x
    mesh: np.ndarray  # 2 x h x w, from corner to corner of the strip: its x and y in the texture, in shares


@dataclass(frozen=True, eq=False)
class Loop:
    strips: list[Strip]
    shape: Shape
    cyclic: bool  # whether its rows already were a loop


class Band(NamedTuple):
    """A texture to make a loop of."""

    pixels: np.ndarray
    side: float  # of the photo that it comes from
    cyclic: bool  # whether its rows already are a loop
    is_level: bool  # whether it has lines along an axis, which must stay so

    @property
    def slant(self) -> float:
        """The most by which a strip's two ends may differ in height."""
        return min((LEVEL_SLANT if self.is_level else SLANT) * self.side, len(self.pixels) / 6)


def closed(band: Band, length: int | None, rng: np.random.Generator) -> Loop:
    """The band in one strip, of this `length` or else of the one that suits it best."""
    width = band.pixels.shape[1]
    wanted, leeway = (length, SCALING * length) if length else (WHOLE * width, LEEWAY * width)
    tolerance = np.array([leeway, band.slant])
    shift = JITTER * tolerance * rng.uniform(-1, 1, 2) - (wanted, 0)
    zones = Zones((width / 2, (1 - MARGIN) * width), (MARGIN * width, width / 2), shift, tolerance)
    return _joined(band, [Matcher(band.pixels, band.side, band.cyclic).seam(zones)], np.zeros(1), length)


def shuffled(band: Band, length: int, rng: np.random.Generator) -> Loop:
    """Strips from all round a band that already is a loop."""
    width = band.pixels.shape[1]
    count, zone = max(1, round(length / width / STRIP)), min(ZONE * width, length / 2)
    span, rolls = length / count, _rolls(band.pixels, count, rng) if band.cyclic else np.zeros(count)
    # Steps of the golden ratio spread the strips evenly, and no two neighbours are alike.
    lefts = width * ((rng.random() + 0.382 * np.arange(count)) % 1)
    matcher, seams, excess = Matcher(np.tile(band.pixels, (1, 3, 1)), band.side, band.cyclic), [], 0.0
    tolerance = np.array([0.75 * zone, band.slant * span / band.side])
    for left, following, roll in zip(lefts, np.roll(lefts, -1), np.roll(rolls, -1) - rolls, strict=True):
        ends, wanted = (left + span, left + span + zone), following - left - span
        shift = np.array([wanted + np.clip(excess, -zone / 4, zone / 4), roll])
        seams.append(matcher.seam(Zones(ends, (following, following + zone), shift, tolerance)))
        excess += wanted - np.mean(seams[-1].starts[:, 0] - seams[-1].ends[:, 0])
    return _joined(band, seams, rolls, length)


def _joined(band: Band, seams: list[Seam], rolls: np.ndarray, length: int | None) -> Loop:
    """`seams` follow each strip, and `rolls` say how far down the band each one is taken."""
    shape, side, cyclic = shape_of(band.pixels), band.side, band.cyclic
    # In the loop, a seam lies midway between its two curves. The rows that lack either are left out.
    offsets = np.cumsum([0, *(np.mean(seam.ends[:, 0] - seam.starts[:, 0]) for seam in seams)])
    length = length or max(1, round(offsets[-1]))
    means = np.column_stack([offsets[:-1] + offsets[1:], -rolls - np.roll(rolls, -1)])
    curves = [(sum(seam) + mean) / 2 * (length / offsets[-1], 1) for seam, mean in zip(seams, means, strict=True)]
    drifts = np.abs([(seam.ends - seam.starts)[[0, -1], 1] for seam in seams]).max(0)
    top, bottom = (0, 0) if cyclic else np.rint(drifts / 2).astype(int)
    height, strips = int(shape[0] - top - bottom), []
    for number, seam in enumerate(seams):
        left, right = curves[number - 1] - (0 if number else length, top), curves[number] - (0, top)
        span = left[:, 0].min() - RIM, right[:, 0].max() + RIM
        x, y = (np.linspace(a, b, 2 + int(MESH * (b - a) / side)) for a, b in (span, (0, height)))
        pairs = np.hstack([left, seams[number - 1].starts]), np.hstack([right, seam.ends])
        spline = _spline(pairs, side, height * cyclic)
        mesh = spline(np.dstack(np.meshgrid(x, y)).reshape(-1, 2) / side) / shape[::-1]
        strips.append(Strip((left, right), span, mesh.T.reshape(2, len(y), len(x)).astype(np.float32)))
    return Loop(strips, (height, length), cyclic)


def _rolls(texture: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Random shifts down a tile, among those at which its far half is most like it, as a pattern's rows are."""
    spectrum = np.abs(np.fft.rfft2(texture - texture.mean((0, 1)), axes=(0, 1))) ** 2
    products, quarter = np.fft.irfft2(spectrum.sum(2), shape_of(texture)), texture.shape[1] // 4
    likeness = products[:, quarter : -1 - quarter].max(1)
    peaks = likeness == ndimage.maximum_filter1d(likeness, 5, mode="wrap")
    return rng.choice(np.flatnonzero(peaks & (likeness >= likeness.max() - UNLIKE * products[0, 0])), count)


def _spline(pairs: tuple[np.ndarray, ...], side: float, period: int) -> RBFInterpolator:
    """The thin-plate spline from the loop, in units of `side`, to the texture. `pairs` are N x 4: (x, y) in each."""
    counts = (np.clip(round(KNOTS * np.ptp(one[:, 1]) / side), 2, len(one)) for one in pairs)
    parts = (part for one, count in zip(pairs, counts, strict=True) for part in np.array_split(one, count))
    knots = np.array([part.mean(0) for part in parts])
    if period:
        laps = np.vstack([knots + lap * np.array([0, period, 0, period]) for lap in range(-2, 3)])
        knots = laps[np.abs(laps[:, 1] - period / 2) < period / 2 + min(0.3 * side, period)]
    return RBFInterpolator(knots[:, :2] / side, knots[:, 2:], smoothing=STIFFNESS)
