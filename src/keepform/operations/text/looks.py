"""The kinds of light, weather and season that words can ask for, and how each recolours a picture.

A text model's gradient would make these with noise, at its own small size. As colour changes they are clean at any.
"""

import re
from dataclasses import dataclass

Colour = tuple[float, float, float]  # sRGB, to 255
Gains = tuple[float, float, float]  # in linear light


@dataclass(frozen=True)
class Sky:
    zenith: Colour
    horizon: Colour
    clouds: Gains = (0.7, 0.7, 0.7)  # exponents of the old sky's contrast
    glow: Colour = (0, 0, 0)  # added around a low sun
    overcast: float = 0  # the contrast of further clouds
    stars: bool = False


@dataclass(frozen=True)
class Look:
    words: str  # a regular expression
    sky: Sky | None = None
    shadows: Gains = (1, 1, 1)
    highlights: Gains = (1, 1, 1)
    saturation: float = 1
    reflection: float = 0  # how far water takes the sky's new colours
    haze: tuple[float, float] = (0, 0)  # the share of the horizon's colour in what is near, and in what is far
    leaves: tuple[Colour, Colour, Colour] | None = None  # the hues of plants, from the darkest to the lightest
    leaf_gain: float = 1
    snow: bool = False


SEASONS = (
    Look(
        r"snow\w*|winter\w*|wintry|frost\w*|frozen|icy|blizzard|christmas|december|january|february",
        Sky((165, 182, 208), (222, 228, 238), (0.4, 0.4, 0.35)),
        shadows=(0.9, 1, 1.25),
        highlights=(0.95, 1, 1.08),
        saturation=0.5,
        reflection=0.6,
        haze=(0, 0.18),
        snow=True,
    ),
    Look(
        r"autumn\w*|fall|october|november",
        highlights=(1.08, 0.98, 0.85),
        leaves=((140, 72, 42), (192, 118, 48), (205, 168, 62)),
        leaf_gain=1.25,
    ),
    Look(
        r"drought|arid|parched|dry|dusty|heat ?wave",
        Sky((170, 182, 190), (232, 215, 182), (0.35, 0.35, 0.35)),
        shadows=(1.3, 1.15, 0.9),
        highlights=(1.15, 1.02, 0.78),
        saturation=0.75,
        reflection=0.3,
        haze=(0.02, 0.25),
        leaves=((128, 102, 72), (168, 140, 92), (205, 182, 130)),
        leaf_gain=1.5,
    ),
    Look(
        r"spring(time)?|april|lush|verdant",
        shadows=(1.15, 1.2, 1.1),
        leaves=((62, 130, 50), (115, 175, 55), (175, 205, 95)),
        leaf_gain=1.6,
    ),
)
WEATHER = (
    Look(
        r"fog\w*|mist[ys]?|haz[ey]|smog\w*",
        Sky((200, 204, 208), (208, 211, 213), (0.06, 0.06, 0.06)),
        highlights=(0.7, 0.72, 0.75),
        saturation=0.7,
        haze=(0.14, 0.9),
    ),
    Look(
        r"(thunder)?storm\w*|thunder|hurricane|tempest|gloomy",
        Sky((48, 55, 66), (118, 126, 132), (0.8, 0.8, 0.7), overcast=0.55),
        shadows=(0.55, 0.62, 0.68),
        highlights=(0.36, 0.41, 0.45),
        saturation=0.6,
        reflection=0.7,
        haze=(0, 0.1),
    ),
    Look(
        r"overcast|cloudy|rain(y|ing|fall)?|drizzl\w+|dull|gr[ae]y (day|sky|weather)",
        Sky((165, 170, 178), (205, 208, 211), (0.4, 0.4, 0.4), overcast=0.18),
        shadows=(1.05, 1.1, 1.15),
        highlights=(0.62, 0.66, 0.7),
        saturation=0.7,
        reflection=0.6,
        haze=(0.02, 0.25),
    ),
)
LIGHT = (
    Look(
        r"(mid)?night(time)?|moon(lit|light)?|starry|after dark",
        Sky((8, 14, 34), (28, 44, 80), (0.9, 0.9, 0.7), stars=True),
        shadows=(0.07, 0.12, 0.24),
        highlights=(0.07, 0.115, 0.22),
        saturation=0.35,
        reflection=0.5,
    ),
    Look(
        r"sun ?sets?|sundown|setting sun",
        Sky((92, 82, 125), (250, 140, 62), (1.1, 0.65, 0.15), glow=(255, 200, 95)),
        shadows=(0.6, 0.42, 0.45),
        highlights=(1.05, 0.52, 0.2),
        saturation=0.85,
        reflection=0.8,
        haze=(0, 0.1),
    ),
    Look(
        r"twilight|dusk|blue hour|nightfall",
        Sky((20, 52, 122), (92, 132, 200), (0.7, 0.6, 0.4), glow=(135, 100, 60)),
        shadows=(0.25, 0.36, 0.75),
        highlights=(0.2, 0.28, 0.58),
        saturation=0.65,
        reflection=0.7,
    ),
    Look(
        r"dawn|sunrise|daybreak|first light|early morning",
        Sky((150, 162, 212), (250, 190, 182), (0.7, 0.4, 0.25), glow=(170, 165, 115)),
        shadows=(0.75, 0.72, 0.95),
        highlights=(0.92, 0.64, 0.66),
        saturation=0.75,
        reflection=0.7,
        haze=(0.02, 0.25),
    ),
    Look(
        r"golden (hour|light|sun\w*)|evening|late afternoon|warm (sun)?light",
        Sky((140, 160, 190), (255, 208, 135), (0.8, 0.55, 0.2), glow=(230, 205, 140)),
        shadows=(0.95, 0.8, 0.65),
        highlights=(1.35, 0.92, 0.45),
        reflection=0.4,
        haze=(0, 0.1),
    ),
    Look(
        r"sunny|sunshine|sunlit|summer\w*|noon|midday|(clear|blue) (day|sky|skies)",
        Sky((48, 120, 222), (165, 208, 245), (1, 0.5, 0.1)),
        shadows=(1.3, 1.35, 1.3),
        highlights=(1.3, 1.26, 1.1),
        saturation=1.25,
    ),
)
# Words that ask for more than colour can give.
CONTENT = (
    r"paint(ing|ed)s?|draw(ing|n)|sketch|water ?colou?r|oil|style|art(work)?|illustration|cartoon|anime|comic|mosaic"
    r"|\w+ism|impressionist|van gogh|monet|by(?! (the|a|an|night|day|moonlight)\b)|fire|flames?|lava|made of"
)


def looks_in(words: str) -> list[Look]:
    """At most a season, a weather and a light, in the order in which they apply. None if the words ask for more."""
    words = re.sub(r"\b(no|not|without) (a |any )?\w+", "", words.lower())

    def named(pattern: str) -> bool:
        return bool(re.search(rf"\b({pattern})\b", words))

    found = [next((look for look in kind if named(look.words)), None) for kind in (SEASONS, WEATHER, LIGHT)]
    return [] if named(CONTENT) else [look for look in found if look]
