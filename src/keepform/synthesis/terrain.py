"""Moving a photo's land up and down until its skyline is a sketch's.

Each part of the land shows once, so nothing repeats, and the skyline keeps its own small shapes. Pixels only slide
along their columns, so trees stay upright. Heights are shares of the picture's, from 0 at the top.
"""

import cv2
import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter1d, map_coordinates, maximum_filter1d, minimum_filter1d
from scipy.sparse.linalg import spsolve

from keepform.imaging.remapping import remapped
from keepform.imaging.resampling import blurred, dilated, distance_to, mean_over, push_pull, resized, sampled, shape_of
from keepform.synthesis.source import shrunk_to

GRID_SIDE, MAP_SIDE = 110, 700  # at which the land's movement is solved, and at which it is inverted
OWN_SHAPES, STROKE = 0.03, 0.009  # of the width: the blurs of the photo's skyline, and of the change to it
# Weights of the energy, where that of stretching is 1. Shear costs more below the skyline, so near ground stays level.
SHEAR, SHEAR_BY_DEPTH, SKYLINE, COLOURS, REST = 0.25, 25, 30, 1.5, 6
BLURS = 0.08, 0.08, 0.05, 0.05, 0.03  # of a sketch's colours, coarse to fine
ROUGHNESS, CRAGS = 0.2, (0.003, 0.007, 0.016, 0.035)  # a stroke is straighter than any hill. Sizes by the width
MOVED = 0.05  # a skyline that moves this far is given all of its roughness, and loses all of its haze
MOST_SKY = 3  # times the sky above a place may be added by lowering it
HAZE = 0.04  # the depth to which a far skyline may fade into the sky


def skyline_of(sky: np.ndarray) -> np.ndarray:
    """For each column of a mask, the height at which it first ends."""
    return np.minimum.accumulate(sky).mean(0)


class Terrain:
    """The land under a mask of the `sky`, and its `lift` on a coarse grid towards the skyline that was `drawn`.

    The lift is an elastic sheet's, which `fixed` holds down. `colours` are the photo's land and a sketch's in CIELAB,
    which draw the borders within the land together, as in optical flow (Horn and Schunck, 1981).

    Two measures say whether it can be done. `strain` is the land's largest stretch or shear: at 1 it is twice as
    tall, or slopes by 45°. `raggedness` is the height of the skyline's spikes, where it moves.
    """

    def __init__(
        self, sky: np.ndarray, drawn: np.ndarray, fixed: np.ndarray, colours: tuple[np.ndarray, ...] = ()
    ) -> None:
        own, (rows, columns) = skyline_of(sky), shrunk_to(shape_of(sky), GRID_SIDE)
        level = gaussian_filter1d(own, OWN_SHAPES * len(own))
        # Land that the frame cuts has no top to bring down.
        lowest = -MOST_SKY * minimum_filter1d(own, 1 + round(2 * OWN_SHAPES * len(own)))
        self.rise = gaussian_filter1d(np.maximum(level - drawn, lowest) * (drawn != own), STROKE * len(own))
        moving = np.abs(self.rise) > MOVED / 2
        self.raggedness = float(np.quantile(np.abs(own - level) * moving, 0.97))
        self._rim = moving & dilated(sky, HAZE * len(sky)) & ~sky
        depth = _heights(rows) - _resampled(level, columns)
        land = depth > HAZE / 3  # what is above it moves as one, so that no edge is stretched

        down, across = (sparse.eye(size - 1, size, 1) - sparse.eye(size - 1, size) for size in (rows, columns))
        down, across = sparse.kron(down, sparse.eye(columns)), sparse.kron(sparse.eye(rows), across)
        shear = SHEAR * (1 + SHEAR_BY_DEPTH * depth.clip(0)) * land
        elastic = down.T @ down + across.T @ sparse.diags(shear[:, 1:].ravel()) @ across
        weights = np.where(land, REST / rows**2 + resized(fixed, (rows, columns)) ** 2, SKYLINE)
        weights[-1] += SKYLINE
        pulls = SKYLINE * ~land * _resampled(self.rise, columns)

        def solved(weights: np.ndarray, pulls: np.ndarray) -> np.ndarray:
            return spsolve((elastic + sparse.diags(weights.ravel())).tocsc(), pulls.ravel()).reshape(rows, columns)

        self.lift = solved(weights, pulls)
        self.strain = float(np.quantile(np.abs(np.gradient(self.lift)).max(0) * rows * land, 0.996))
        for blur in BLURS if colours else ():
            photo, sketch = (resized(x, (rows, columns)) for x in colours)
            photo, sketch = blurred(photo, blur * rows / 2), blurred(sketch, blur * rows)
            there = np.indices(sketch.shape, float)
            there[0] -= rows * self.lift[..., None]
            paint, slope = (
                map_coordinates(x, there, order=1, mode="nearest") for x in (sketch, np.gradient(sketch)[0])
            )
            trust = COLOURS * (depth / BLURS[0]).clip(0, 1) / (0.01 + np.square(paint - photo).sum(2))
            stiffness, force = (trust * (slope * x).sum(2) for x in (slope, (paint - photo) / rows))
            self.lift = solved(weights + stiffness, pulls + stiffness * self.lift + force)

    def share_of(self, mask: np.ndarray) -> float:
        """How much of the skyline that moves has some of the `mask` along it."""
        return float((self._rim & mask).any(0).sum() / max(1, self._rim.any(0).sum()))

    def moved(self, pixels: np.ndarray, sky: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
        """The photo with this `share` of the lift. `sky` is its matte, H x W x 1."""
        full, (rows, columns) = shape_of(pixels), shrunk_to(shape_of(pixels), MAP_SIDE)
        # Pale land can pass for sky, but not far below the skyline.
        lowest = maximum_filter1d(skyline_of(resized(sky, (rows, columns))[..., 0] > 0.5), 1 + round(HAZE * columns))
        depth = _heights(rows) - gaussian_filter1d(lowest, STROKE * columns)
        sky = sky * resized(np.float32(2 - depth / HAZE).clip(0, 1)[..., None], full)
        small, matte = resized(pixels, (rows, columns)), resized(sky, (rows, columns))[..., 0]
        rise, own, heights = _resampled(self.rise, columns), skyline_of(matte > 0.5), _heights(rows)
        amount = (share * gaussian_filter1d(np.abs(rise), STROKE * columns) / MOVED).clip(0, 1)

        # The sky stays where it is, and goes on smoothly behind the land.
        clear = ~dilated(matte < 0.9, 1 + columns / 250)
        behind = push_pull(small, clear if clear.any() else matte > 0.5)
        plate = resized(behind, full)
        plate += resized(~dilated(~clear, 1), full)[..., None] * (pixels - plate)

        # The haze along a far skyline would outline a hill like a halo. So that rim gets the tone of the land below
        # it, and a firm edge.
        rim = np.sqrt((1 - distance_to(matte > 0.5) / (HAZE * rows)).clip(0))
        tone = mean_over(small, (1 - matte) ** 2, columns / 300)
        haze = 0.6 * rim[..., None] * (push_pull(small, rim == 0) - tone)
        weight = resized(amount[None, :, None], full)
        firmer = weight * ((2.5 * sky - 0.5).clip(0, 1) - sky)
        pixels, sky = pixels + firmer * (plate - resized(tone, full)), sky + firmer
        pixels = (pixels + weight * (1 - sky) * resized(haze, full)).clip(0, 1)

        noise = (gaussian_filter1d(rng.standard_normal(columns), size * columns) for size in CRAGS)
        crags = ROUGHNESS * columns / rows * sum(size**0.9 * x / x.std() for size, x in zip(CRAGS, noise, strict=True))
        lift = share * resized(blurred(self.lift, 0.7), (rows, columns), cv2.INTER_CUBIC)
        lift += amount * crags * np.exp((gaussian_filter1d(own, OWN_SHAPES * columns) - heights).clip(max=0) / MOVED)
        lift -= lift.clip(-0.002, 0.002)  # so that land which hardly moves keeps its pixels
        targets = np.maximum.accumulate(heights - lift)
        drop = np.stack([np.interp(heights[:, 0], *column) for column in zip(targets.T, lift.T, strict=True)], 1)

        def origins(down: np.ndarray, across: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            places = (down + 0.5) * rows / full[0] - 0.5, (across + 0.5) * columns / full[1] - 0.5
            shift = full[0] * sampled(drop[..., None], *places)[..., 0]
            return down[:, None] + shift, np.broadcast_to(across, shift.shape)

        land, matte, carried = (remapped(x, full, origins) for x in (pixels, sky, plate))
        return (land + matte * (plate - carried)).clip(0, 1)


def _heights(rows: int) -> np.ndarray:
    return (np.arange(rows)[:, None] + 0.5) / rows


def _resampled(line: np.ndarray, count: int) -> np.ndarray:
    return resized(line[None], (1, count))[0]
