"""Drawing one aligned mark into the picture: its old ink goes, and the photo's comes in the picture's light."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from keepform.files.picture import LUMA
from keepform.imaging.focus import edge_blur
from keepform.imaging.resampling import blurred, dilated, distance_to, mean_over, shape_of
from keepform.imaging.windows import Window, thickness_of
from keepform.restoring.layers import closed, ground_of, length_of, mostly_within, split
from keepform.restoring.marks import Mark
from keepform.restoring.warps import Warp, corner_of, grid_of, sampled_at, window_around

BLACK = 0.03  # added before colours are divided
MUSH = 0.9  # pixels by which garbled letters are softer than the picture that they are in
# Of a mark's size: how far from the true ink the wrong ink may lie, if it is a garbled copy and if it is not.
STRAY, STRAY_OTHER = 0.45, 1.4


@dataclass(frozen=True)
class Placed:
    """A mark as a warp lays it on a window of the picture."""

    window: Window
    photo: np.ndarray
    colour: np.ndarray  # of the ink, multiplied by `alpha`
    alpha: np.ndarray
    ground: np.ndarray  # the photo's
    ink: np.ndarray
    foreign: np.ndarray  # what the photo shows beside it
    size: float
    solid: bool
    follows_ink: bool  # whether it was aligned to the wrong ink, or only to the surface

    @classmethod
    def of(
        cls, photo: np.ndarray, mark: Mark, warp: Warp, shape: tuple[int, int], follows_ink: bool = True
    ) -> "Placed":
        size = mark.size * warp.scale
        margin = (1 + (STRAY if follows_ink else STRAY_OTHER)) * size + 4
        window = window_around(warp(mark.points[:: len(mark.points) // 2000 + 1]), margin, shape)
        points = source_points(warp, window) - corner_of(mark.window)
        colour, alpha = _matte(photo[mark.window], mark)
        layers = photo[mark.window], colour, alpha, mark.ground, mark.ink, mark.foreign
        seen, colour, alpha, ground, ink, foreign = (
            sampled_at(it, points, 1 / warp.scale, cubic=True) for it in layers
        )
        alpha = alpha.clip(0, 1)[..., None]
        return cls(window, seen, colour, alpha, ground, ink > 0.25, foreign > 0.5, size, mark.solid, follows_ink)

    @cached_property
    def zone(self) -> np.ndarray:
        return dilated(
            closed(self.ink, self.size), (STRAY if self.follows_ink or self.solid else STRAY_OTHER) * self.size + 1
        )


@dataclass(frozen=True)
class Repaint:
    window: Window
    ground: np.ndarray  # the picture's, with its grain
    weight: np.ndarray  # from 0 to 1: how far it replaces the picture
    old: np.ndarray  # the picture's contrast with its ground, without what is foreign
    new: np.ndarray  # and the same of the true mark
    hidden: float  # the share of the true ink that something covers


def source_points(warp: Warp, window: Window) -> np.ndarray:
    """Where in the photo each pixel of the window comes from. The warp is smooth, so every fourth is enough."""
    rows, columns = window
    sparse = warp.inverse(grid_of((slice(rows.start, rows.stop + 4), slice(columns.start, columns.stop + 4)), 4))
    at = ((grid_of(window) - corner_of(window)) / 4).astype(np.float32)
    return cv2.remap(sparse.astype(np.float32), at, None, cv2.INTER_LINEAR)


def repaint(picture: np.ndarray, placed: Placed, neighbours: Sequence[Placed], rng: np.random.Generator) -> Repaint:
    pixels, size, zone = picture[placed.window], placed.size, placed.zone
    others, zones = np.zeros_like(zone), zone.copy()
    for other in neighbours:
        others |= _moved(other.ink, other.window, placed.window)
        zones |= _moved(other.zone, other.window, placed.window)

    # 1. The picture's own ground, its wrong ink, and what is neither.
    bare = zone & ~dilated(placed.ink | others, 0.1 * size + 1)
    ground, marked = ground_of(pixels, bare, placed.ink, size)
    lit = (ground + BLACK) / (placed.ground + BLACK)
    expected = ((placed.colour + (1 - placed.alpha) * placed.ground + BLACK) * lit - BLACK)[placed.ink]
    palette = np.concatenate([expected, (expected + ground[placed.ink]) / 2])  # thin strokes blend with the ground
    if placed.solid:  # a badge shines more than its ground does
        palette = np.concatenate([palette, (1.6 * expected).clip(0, 1), (2.2 * expected).clip(0, 1)])
    layers = split(pixels, ground, marked, zones, palette, size, None if placed.solid else thickness_of(placed.ink))
    nearer = distance_to(placed.ink) <= distance_to(others)
    wrong = layers.ink & nearer & dilated(zone, 0.5 * size)
    beside = distance_to(placed.foreign) + 1 < distance_to(placed.ink)
    wrong &= ~(beside if placed.solid else mostly_within(wrong, beside, 0.9))  # a dial's ticks, say
    kept = marked & ~wrong & (layers.foreign | ~dilated(placed.ink, 1))
    shown = np.clip(distance_to(layers.foreign) / 1.5, 0, 1)[..., None]
    free = np.clip(distance_to(kept) / 2, 0, 1)[..., None]
    region = dilated(wrong | placed.ink, 3 + 0.04 * size)

    # 2. The true ink in that light and focus, over that ground and grain.
    old = (pixels - ground) * region[..., None] * free
    new = _relit(placed, ground, old, free * region[..., None])
    theirs, ours = (edge_blur(length_of(each), region) for each in (old, new * free))
    if (defocus := np.sqrt(np.clip(theirs**2 - ours**2 - MUSH**2, 0, (size / 10) ** 2))) > 0.3:
        new = blurred(new, defocus)
    plain = ~dilated(marked, 2)
    fine = (pixels - mean_over(pixels, plain, 2))[plain] if plain.any() else np.zeros((1, 3), np.float32)
    most = 3 * np.median(np.abs(fine))  # beyond it lie edges, not grain
    grain = fine[rng.integers(len(fine), size=zone.shape)].clip(-most, most)
    weight = np.clip(2 * blurred(region, 1) - 1, 0, 1)[..., None] * region[..., None] * free
    hidden = float((layers.foreign & placed.ink).sum() / placed.ink.sum())
    return Repaint(placed.window, ground + grain, weight, old, new * shown, hidden)


def _matte(pixels: np.ndarray, mark: Mark) -> tuple[np.ndarray, np.ndarray]:
    """The ink's premultiplied colour and its alpha, such that over the ground they give the photo exactly."""
    support = (dilated(mark.ink, 2) & (distance_to(mark.ink) < distance_to(mark.foreign)))[..., None]
    contrast = (pixels - mark.ground) * support
    strength = length_of(contrast)
    alpha = strength / np.maximum(cv2.dilate(strength, np.ones((7, 7), np.uint8)), np.median(strength[mark.ink]) + 1e-3)
    if mark.solid:
        alpha = np.maximum(alpha, (distance_to(~mark.ink) > 1.5) * np.clip(strength / 0.1 - 1, 0, 1))
    return contrast + alpha[..., None] * mark.ground, alpha


def _relit(placed: Placed, ground: np.ndarray, old: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The true ink's contrast with the picture's ground.

    The ground tells the light. The ink then gets a gain and an offset in each channel, fitted to the wrong ink under
    a blur that hides the difference between their shapes. Smeared strokes have lost contrast, so they count less.
    """
    lit = (ground + BLACK) / (placed.ground + BLACK)
    shade = ((ground @ LUMA + BLACK) / (placed.ground @ LUMA + BLACK))[..., None]
    if not placed.solid:  # a badge is of another stuff than its ground, whose colour generators often change
        shade = np.sqrt(shade * lit)
    colour, covered = placed.colour * shade, placed.alpha * ground
    sigma = 0.3 * placed.size
    terms = [
        blurred(term * weight, sigma).reshape(-1, 3) for term in (colour, np.broadcast_to(placed.alpha, colour.shape))
    ]
    missing = blurred(old + (covered - colour) * weight, sigma).reshape(-1, 3)
    for channel in range(3) if placed.follows_ink else ():
        design = np.column_stack([term[:, channel] for term in terms])
        ridge = (design[:, 1] ** 2).sum() * np.array((0.01, 0.3) if placed.solid else (0.1, 3)) + 1e-9
        gain, offset = np.linalg.solve(design.T @ design + np.diag(ridge), design.T @ missing[:, channel])
        colour[..., channel] = colour[..., channel] * (1 + gain.clip(-0.5, 1)) + offset * placed.alpha[..., 0]
    return np.clip(colour, 0, placed.alpha) - covered


def _moved(mask: np.ndarray, source: Window, target: Window) -> np.ndarray:
    shift = np.column_stack([np.eye(2), corner_of(source) - corner_of(target)])
    return cv2.warpAffine(mask.astype(np.uint8), shift, shape_of(grid_of(target))[::-1]).view(bool)
