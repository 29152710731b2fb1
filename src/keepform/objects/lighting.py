"""Matching an object's exposure, white balance and contrast to a scene's.

Mean colours say little, since a green lawn is not a green lamp. What one photo's parts share is their white point,
the tint of their near-neutral highlights, and their black point (Xue et al., 2012). Each of these can also differ by
nature, so a gap counts as evidence with heavy tails, and the correction is the posterior mean.
"""

from dataclasses import dataclass

import numpy as np

from keepform.imaging.colour import as_rgb, from_linear, to_linear

# Log gains of red, green and blue for a unit of exposure, of warmth and of green tint.
AXES = np.array([[1, 1, 1], [1, 0, -1], [-1 / 3, 2 / 3, -1 / 3]], np.float32)
LIGHT_SIDE = 256  # light is measured at this size, where noise and sharpening no longer set the extremes
FLOOR = 0.004  # under each logarithm, so that noise in the shadows has no colour
CLIPPED = 0.985
NEUTRAL = 0.15  # the squared log chroma within which a colour may be a lit grey
# How far a pasted object's exposure, warmth, tint and black are usually off, at the default strength.
MISMATCH, USUAL_STRENGTH = np.array([0.6, 0.22, 0.06, 0.06]), 0.6
NATURAL = np.array([0.06, 0.04, 0.04, 0.04])  # and how far a neutral object's are in its own photo
# A scene may only lack anything white or grey, so its light is believed by this share, against a well-exposed one's.
SCENE_SHARE = 0.6
ODDS = 0.55  # of a mismatch, before any evidence
DECISIVE = 3  # sharpens the odds, so that an object which probably fits is left alone


@dataclass(frozen=True)
class Light:
    """What some pixels tell of their light. All but `black` are logarithms of linear values."""

    white: np.ndarray  # of each channel
    overexposure: float  # an estimate of what clipping hides
    tint: np.ndarray  # warmth and green
    black: float  # the dark channel, which haze and flare raise
    doubt: np.ndarray  # in each of the four measures, from the lack of neutral colours

    @classmethod
    def of(cls, colours: np.ndarray) -> "Light":
        """`colours` are N x 1 or N x 3."""
        values = as_rgb(colours[:: 1 + len(colours) // 20_000])
        logs = np.log(to_linear(values) + FLOOR)
        most, least, clipped = logs.max(1), logs.min(1), values.max(1) > CLIPPED
        chroma = logs @ np.linalg.inv(AXES)[:, 1:]
        squared = np.square(chroma).sum(1)
        bright = np.exp(2.5 * np.minimum(least - np.quantile(least, 0.99), 0))
        weights = (1.001 - clipped) * np.exp(-squared / NEUTRAL) * bright + 1e-9
        tint, offset = np.average(chroma, 0, weights), np.average(squared, weights=weights)
        chromatic = 0.2 * np.sqrt(2 * offset - tint @ tint)  # from how far those colours lie from grey and each other
        impurity = (most - least)[most >= np.quantile(most, 0.97)].mean()
        blown = (clipped * values.min(1)).mean()  # a pure colour clips at any exposure
        return cls(
            np.quantile(logs, 0.998, axis=0),
            float(0.5 * np.sqrt(blown) + 0.3 * blown),
            tint,
            float(np.quantile(values.min(1), 0.005)),
            np.array([0.2 * impurity, chromatic, chromatic, 0]),
        )


def relit(colours: np.ndarray, own: Light, scene: Light, strength: float, may_fit: bool = True) -> np.ndarray:
    """`colours`, which have the light `own`, in the scene's. More `strength` expects a larger and likelier mismatch."""
    spread, scale = MISMATCH * strength / USUAL_STRENGTH, np.hypot(NATURAL, own.doubt)

    def correction(gaps: np.ndarray, measures: slice) -> np.ndarray:
        shifts, evidence = _posterior(gaps, scale[measures], spread[measures])
        mismatched = (evidence.prod() * ODDS * strength / USUAL_STRENGTH) ** DECISIVE
        fitting = may_fit * ((1 - strength) / (1 - USUAL_STRENGTH)) ** DECISIVE
        return shifts * mismatched / (mismatched + fitting + 1e-12)

    cast = correction(SCENE_SHARE * scene.tint - own.tint, np.s_[1:3]) @ AXES[1:] * (colours.shape[-1] == 3)
    white = (own.white + cast).max() + own.overexposure
    exposure = float(correction(np.array([SCENE_SHARE * scene.white.max() - white]), np.s_[:1])[0])
    # An object may lack anything black, but it cannot be blacker than the haze in front of it.
    black = from_linear(to_linear(np.array([own.black])) * np.exp(exposure))
    lift = correction(np.maximum(scene.black - black, 0), np.s_[3:]).clip(0)
    # A blown highlight was brighter than it shows and has no tint, so it must not turn a flat or coloured grey.
    light = to_linear(colours)
    blown = min(1.0, 5 * own.overexposure) * light.min(-1, keepdims=True) ** 3
    hidden = min(own.overexposure, max(-exposure, 0)) / 2
    gains = exposure + hidden * light**6 + (1 - blown) * cast[: colours.shape[-1]].astype(np.float32)
    exposed = from_linear(light * np.exp(gains))
    return exposed + lift.astype(np.float32) * (1 - exposed) ** 3


def _posterior(gaps: np.ndarray, scales: np.ndarray, spreads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each gap is a normal shift plus Student's t. Gives the shifts' means, and their Bayes factors against none."""
    deviates = np.linspace(-3, 3, 121)
    prior, shifts = np.exp(-(deviates**2) / 2), spreads[:, None] * deviates
    likelihood = (1 + np.square((gaps[:, None] - shifts) / scales[:, None]) / 2) ** -1.5
    evidence = np.average(likelihood, 1, prior)
    return np.average(likelihood * shifts, 1, prior) / evidence, evidence / likelihood[:, len(deviates) // 2]
