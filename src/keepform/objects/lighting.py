"""Matching an object's exposure, white balance and black level to the light of its scene.

Mean colours say little, since a green lawn is not a green lamp. What a photo's parts share is their white point, the
tint of their near-neutral highlights and of skin, and their black point (Xue et al., 2012). Each also differs by
nature, so the gaps together give the odds that the object is in another light, and only then are they closed.

The beliefs, natural gaps and weights of evidence are rounded from a fit to objects that were relit or recoloured in
their own photos, or left as they were.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from keepform.files.picture import Picture
from keepform.imaging.colour import as_rgb, from_linear, to_linear
from keepform.imaging.resampling import dilated, distance_to, mean_over, resized, shape_of
from keepform.perception.analysis.analyst import Analyst
from keepform.perception.probe import KINDS
from keepform.synthesis.source import shrunk_to

# Log gains of red, green and blue for a unit of exposure, of warmth and of green tint.
AXES = np.array([[1, 1, 1], [1, 0, -1], [-1 / 3, 2 / 3, -1 / 3]], np.float32)
SIDE = 256  # light is measured at this size, where noise and sharpening no longer set the extremes
FLOOR = 0.004  # under each logarithm, so that noise in the shadows has no colour
CLIPPED = 0.985
NEUTRAL = 0.15  # the squared log chroma within which a colour may be a lit grey
PLAIN_STEP, PLAIN_SHARE = 0.014, 0.88
LEAST_SKIN = 25  # pixels
USUAL_STRENGTH = 0.6

# Rows of four are for exposure, warmth, tint and black.
# A scene or an object may only lack anything white, grey or black, so each one's measures are believed in part.
SCENE_BELIEF, OBJECT_BELIEF = np.array([0.75, 0.5, 0.32, 0.3]), np.array([0.92, 0.9, 0.7, 0.45])
USUAL_GAP = np.array([-0.02, 0.025, 0, 0])
BLOWN = 0.65  # the exposure that clipping hides
GLINT = 0.35  # the share of a loss of light that pure white escapes
OWN_COLOUR = 0.25  # with this much doubt, highlights show a surface's own colour as much as the light's
SKY, LEAVES = -0.73, 0.48  # what a scene's white must allow for: haze under the sky, and the darkness of leaves
NATURAL = np.array([0.2, 0.055, 0.033, 0.045])  # the gaps that a neutral object shows in its own photo
EVIDENCE = np.array([5.2, 5.4, 5.2, 1.4])  # each gap's weight in the log odds of another light
# A small object lies in the light around it. A camera exposes for a large one, whose surroundings are a mere backdrop.
SIZES, PRIOR_ODDS = (0.26, 0.4), (-7, -10)
VARIETY = 0.3, 0.7  # the deviation of broad log brightness. A single surface is a backdrop too
AMBIENT, BACKDROP = np.array([0.7, 1.3, 0.6, 1]), np.array([0.8, 1, 0.8, 1])
DAYLIGHT = np.array([-0.55, 0.06, 0.01])  # on ordinary ground
FULL = np.array([0.45, 0.5, 0.35])  # how far full strength goes on towards the mean colour around the object


@dataclass(frozen=True)
class Light:
    """What some pixels tell of their light. All but black are logarithms of linear values."""

    measures: np.ndarray  # white, the warmth and tint of near-neutral highlights, and black
    mean: np.ndarray  # exposure, warmth and tint
    middle: float  # the median brightness
    doubt: float  # how far those highlights lie from each other, and from grey
    skin: np.ndarray | None  # its warmth and tint
    size: float = 0  # of the object, as a share of the scene's side


def shown_in(picture: Picture) -> np.ndarray:
    """Returns a mask of the pixels that transparency does not hide."""
    alpha = picture.pixels[..., -1]
    return alpha > alpha.max() / 2 if picture.has_alpha else np.ones(alpha.shape, bool)


def object_light(colours: np.ndarray, mask: np.ndarray, analyst: Analyst | None = None) -> Light:
    """The `analyst` of the same picture, if it has its models, tells which pixels are skin."""
    colours, cover, kinds = _shrunk(colours, mask, analyst)
    inner = ~dilated(cover < 0.99, 1)  # the outline's pixels are mixed
    weights = 1.0 * (inner if inner.sum() > 50 else cover >= cover.max())
    light = _light(colours, weights, weights, weights, kinds["skin"])
    blown = np.average((colours.max(2) > CLIPPED) * colours.min(2), weights=weights)  # a pure colour always clips
    return replace(light, measures=light.measures + np.array([BLOWN * np.sqrt(blown), 0, 0, 0]))


def scene_light(colours: np.ndarray, shown: np.ndarray, at: np.ndarray, analyst: Analyst | None) -> Light | None:
    """The light on the pixels `shown`, for an object at the mask `at`. None for a plain backdrop."""
    step = max(shape_of(colours)) // 128 + 1  # single pixels show a surface's grain
    samples = np.where(shown[::step, ::step, None], colours[::step, ::step], np.nan)
    steps = np.maximum(np.abs(np.diff(samples, axis=0))[:, 1:], np.abs(np.diff(samples, axis=1))[1:]).max(2)
    if (steps >= PLAIN_STEP).sum() <= (1 - PLAIN_SHARE) * np.isfinite(steps).sum():
        return None
    colours, cover, kinds = _shrunk(colours, shown, analyst)
    at, cover = resized(at, shape_of(cover)) > 0, cover >= 0.99 * cover.max()
    lit = cover * (1.01 - (2 * kinds["sky"]).clip(0, 1))  # the sky is a lamp, and not lit by one
    near = lit * (np.exp(-distance_to(at) / (0.5 * np.sqrt(at.sum()) + 8)) + 0.02)
    others = kinds["skin"] * ~dilated(at, 16)  # the object's own skin spills over its outline
    light = _light(colours, lit, lit * (1.02 - kinds["plants"] - kinds["water"]), near, others)
    leafy = np.average(kinds["plants"] + kinds["ground"] * (colours.argmax(2) == 1), weights=near)
    allowance = np.array([SKY * np.sqrt(kinds["sky"][cover].mean()) + LEAVES * leafy, 0, 0, 0])
    size, measures = float(np.sqrt(at.mean())), light.measures + allowance
    variety = np.log(to_linear(mean_over(colours, cover, 2)[cover].mean(1)) + FLOOR).std()
    share = np.interp(size, SIZES, (1, 0)) * np.interp(variety, VARIETY, (0, 1))
    backdrop = BACKDROP * measures / (1 + (light.doubt / OWN_COLOUR) ** 2)
    return replace(light, measures=backdrop + share * (measures + _ambient(colours, near, leafy) - backdrop), size=size)


def _ambient(colours: np.ndarray, near: np.ndarray, leafy: float) -> np.ndarray:
    """How much dimmer, more coloured and hazier than clear daylight the pixels `near` an object are."""
    logs = np.log(to_linear(colours) + FLOOR)
    level = _quantile(logs.max(2), (0.6, 0.8, 0.95), near) + LEAVES * leafy
    cast = np.average(logs @ np.linalg.inv(AXES)[:, 1:], (0, 1), np.sqrt(near) * np.exp(logs.max(2)))
    cast = np.tanh((1 - leafy) * (cast - DAYLIGHT[1:]))
    dimness = np.clip(level - DAYLIGHT[0], -0.9, 0) - abs(cast[0]) / 2  # a coloured light lacks the other colours
    return AMBIENT * [dimness, *cast, min(_quantile(colours.min(2), 0.01, near), 0.15)]


@dataclass(frozen=True)
class Relighting:
    gains: np.ndarray  # exposure, warmth and tint
    lift: float  # of black

    def __call__(self, colours: np.ndarray) -> np.ndarray:
        """A gain over 1 rolls off, so that nothing clips, and one under 1 spares highlights, which would turn dull."""
        gains = np.exp(self.gains @ AXES if colours.shape[-1] == 3 else self.gains[:1], dtype=np.float32)
        light = to_linear(colours)
        gains = gains ** np.where(gains < 1, 1 - GLINT * light.min(-1, keepdims=True) ** 3, 1)
        exposed = from_linear(gains * light / (1 + np.maximum(gains**6 - 1, 0) * light**6) ** (1 / 6))
        return (exposed + np.float32(self.lift) * (1 - exposed) ** 2).clip(0, 1)

    def report(self) -> list[str]:
        """Returns a sentence on the changes that can be seen, if there are any."""
        (exposure, warmth, tint), lift = self.gains, 255 * self.lift
        said = {
            f"{abs(exposure) / np.log(2):.1f} stops {'brighter' if exposure > 0 else 'darker'}": abs(exposure) > 0.04,
            "warmer" if warmth > 0 else "cooler": abs(warmth) > 0.015,
            "greener" if tint > 0 else "less green": abs(tint) > 0.015,
            f"blacks {abs(lift):.0f} levels {'lighter' if lift > 0 else 'deeper'}": abs(lift) > 1,
        }
        changes = ", ".join(words for words, shows in said.items() if shows)
        return [f"Matched the object's light: {changes}."] if changes else []


def relighting(own: Light, scene: Light | None, strength: float, may_fit: bool = True) -> Relighting:
    """Up to the usual `strength` it gives a share of the estimate. Beyond it, the surroundings' own colour counts."""
    if scene is None:
        return Relighting(np.zeros(3), 0)
    share, extra = min(1, strength / USUAL_STRENGTH), max(0, strength - USUAL_STRENGTH) / (1 - USUAL_STRENGTH)
    gaps = USUAL_GAP + SCENE_BELIEF * scene.measures - OBJECT_BELIEF * own.measures
    if own.skin is not None and scene.skin is not None:
        gaps[1:3] = (gaps[1:3] + scene.skin - own.skin) / 2
    # A small, dark object may be dark by nature, and a colourful one may have no white or grey.
    darkness = 0.1 - 5 * scene.size - 0.7 * own.middle + 5 * own.doubt if gaps[0] > 0 else 0
    squares = np.square(gaps / NATURAL / np.exp([darkness, 5 * own.doubt, 5 * own.doubt, 0]))
    odds = np.interp(scene.size, SIZES, PRIOR_ODDS) + EVIDENCE @ np.log1p(squares)
    chance = max(expit(odds), extra) if may_fit else 1
    gains, (lift,) = np.split(chance * gaps * squares / (squares + 0.5), [3])
    gains += extra * gains / 3 + extra * FULL * (scene.mean - own.mean - gains).clip(-1.5, 1.5)
    return Relighting(share * gains, share * lift)


def _shrunk(
    colours: np.ndarray, mask: np.ndarray, analyst: Analyst | None
) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    shape = shrunk_to(shape_of(mask), SIDE)
    kinds = analyst.kinds if analyst else {}
    shares = {kind: resized(kinds.get(kind, np.zeros((1, 1))), shape) for kind in KINDS}
    return as_rgb(resized(colours, shape)), resized(mask, shape), shares


def _light(colours: np.ndarray, lit: np.ndarray, neutral: np.ndarray, near: np.ndarray, skin: np.ndarray) -> Light:
    """Pixels are weighted by `lit`, for the cast by `neutral`, and for the mean by `near`."""
    colours, neutral, near, skin, lit = (x[lit > 0] for x in (colours, neutral, near, skin > 0.6, lit))
    logs = np.log(to_linear(colours) + FLOOR)
    axes, least = logs @ np.linalg.inv(AXES), logs.min(1)

    squared, bright = np.square(axes[:, 1:]).sum(1), np.minimum(least - _quantile(least, 0.99, lit), 0)
    weights = neutral * (1.01 - (colours.max(1) > CLIPPED)) * np.exp(2.5 * bright - squared / NEUTRAL) + 1e-9
    tint = np.average(axes[:, 1:], 0, weights)
    doubt = float(np.sqrt(np.average(squared, weights=weights) - 0.75 * tint @ tint))
    tint /= 1 + (doubt / OWN_COLOUR) ** 2
    white = _quantile(logs.max(1), 0.995, lit) - abs(tint[0])
    black = min(_quantile(colours.min(1), 0.005, lit), 0.25)  # anything lighter is no black
    return Light(
        np.array([white, *tint, black]),
        np.average(axes, 0, near),
        _quantile(logs.max(1), 0.5, lit),
        doubt,
        np.median(axes[skin, 1:], 0) if skin.sum() > LEAST_SKIN else None,
    )


def _quantile(values: np.ndarray, shares: float | tuple[float, ...], weights: np.ndarray) -> float:
    return float(np.quantile(values, shares, weights=weights, method="inverted_cdf").mean())
