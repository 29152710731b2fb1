"""Seam features: what two shifted copies of the photo must agree on for a seam between them to be invisible."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import cv2
import numpy as np

from keepform.imaging.resampling import Shape, blurred, distance_to, shape_of
from keepform.synthesis.source import side_of

OUTLINE_SIDE = 90  # the size at which outline features are blurred by one pixel
CALM_OUTLINE = 0.15  # the outline term's weight between calm places, where Poisson blending hides a step
BORDER_OUTLINE = 1.5  # its extra weight at the photo's own border, which a step would give away
LOW_PASS = 1.2  # pixels


class Access(IntEnum):
    """Who may show a pixel of the photo: any label, or only one that has the same access."""

    ANY = 0
    NONE = 1
    IN_PLACE = 2  # the label that keeps the photo where it is
    GROUP = 3  # the label that carries the first group of things. Later groups take the next numbers


@dataclass(frozen=True)
class SeamWeights:
    """The weights of the pairwise term, where a colour channel's full range is 1."""

    # Of the features in the matching cost.
    height: float
    log_texture: float
    gradient: float
    horizon: float
    surface: float
    line: float
    outline: float
    # Of the cost of cutting at a pixel, however well the two sides match.
    any_cut: float
    salient_cut: float
    thing_cut: float


@dataclass(frozen=True, eq=False)
class SeamFeatures:
    """Arrays over the photo at one scale, already weighted. Each is H x W unless noted."""

    colour: np.ndarray  # H x W x C, with any alpha
    texture: np.ndarray  # texture energy
    height: np.ndarray  # the row, for the vertical prior: skies stay up, and floors down
    log_texture: np.ndarray  # in ratios, so that a faint wire differs from clear sky
    gradient: np.ndarray  # H x W x 2: across, and down
    horizon: np.ndarray  # each row's median vertical gradient: where it is large, even a small step shows
    surfaces: np.ndarray  # H x W x K, so that sky joins sky and road joins road
    lines: np.ndarray  # H x W x 2: a straight line that meets none like it would end in mid-air
    cut_cost: np.ndarray
    access: np.ndarray  # values of `Access`
    outline: np.ndarray  # H x W x K, blurred features whose difference counts squared. K is 0 without that term
    outline_weight: np.ndarray

    @property
    def shape(self) -> Shape:
        return shape_of(self.colour)

    @cached_property
    def appearance(self) -> np.ndarray:
        """Colour and texture energy: the channels of a draft."""
        return np.dstack([self.colour, self.texture])

    @cached_property
    def descriptor(self) -> np.ndarray:
        """What is compared with a guide."""
        return np.dstack([self.appearance, self.height])

    @cached_property
    def vectors(self) -> np.ndarray:
        """What is compared across a seam, packed for the kernels. It begins with the descriptor."""
        planes = self.colour, self.texture, self.height, self.log_texture, self.gradient, self.horizon
        return np.ascontiguousarray(np.dstack([*planes, self.surfaces, self.lines]), np.float32)

    @cached_property
    def unrestricted(self) -> np.ndarray:
        return self.access == Access.ANY

    @cached_property
    def without_vertical_prior(self) -> "SeamFeatures":
        return replace(self, height=np.zeros_like(self.height), horizon=np.zeros_like(self.horizon))

    @cached_property
    def low_passed(self) -> "SeamFeatures":
        """For judging how visible a seam is: fine texture raises the matching cost, but hides the seam."""
        names = "colour", "texture", "height", "log_texture", "gradient"
        cut_cost = np.where(self.unrestricted, self.cut_cost.clip(0, 0.3), np.float32(0.1))
        return replace(self, cut_cost=cut_cost, **{name: blurred(getattr(self, name), LOW_PASS) for name in names})

    @cached_property
    def edge_strength(self) -> np.ndarray:
        return np.linalg.norm(self.low_passed.gradient, axis=2)


def gradient_of(colour: np.ndarray) -> np.ndarray:
    """Of the square root of brightness, so that dark edges count too."""
    grey = blurred(np.sqrt(colour.mean(2) + 0.01), 0.6)
    return np.dstack([cv2.Sobel(grey, cv2.CV_32F, *axis) / 8 for axis in ((1, 0), (0, 1))])


def horizon_of(gradient: np.ndarray) -> np.ndarray:
    """H x 1: the vertical gradient that most of each row shares."""
    return np.median(blurred(gradient[..., 1], 1 + side_of(shape_of(gradient)) / 100), 1, keepdims=True)


def with_outlines(features: SeamFeatures, weight: float, original: np.ndarray) -> SeamFeatures:
    """Adds the outline term, by which one broken contour outweighs a long seam in texture.

    `original` is where the photo itself lies in a padded source.
    """
    sigma = max(1.0, side_of(features.shape) / OUTLINE_SIDE)
    outline = np.dstack([weight * np.sqrt(features.colour.clip(0) + 0.02), weight / 2 * features.log_texture])
    textured = np.clip((blurred(features.texture, sigma) - 0.25) / 0.05, CALM_OUTLINE, 1)
    at_border = np.exp(-(distance_to(original) + distance_to(~original)) / (4 * sigma))
    return replace(
        features, outline=blurred(outline, sigma), outline_weight=textured * (1 + BORDER_OUTLINE * at_border)
    )
