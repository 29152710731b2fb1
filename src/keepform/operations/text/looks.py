"""The light, weather, seasons and palettes that words can ask for.

A text model's gradient would make these with noise, at its own small size. As colour changes they are clean at any.
"""

from dataclasses import dataclass

Colour = tuple[float, float, float]  # sRGB, to 255
Gains = tuple[float, float, float]  # in linear light


@dataclass(frozen=True)
class Sky:
    zenith: Colour
    horizon: Colour
    contrast: Gains = (0.7, 0.7, 0.7)  # exponents of the old sky's contrast
    clouds: Colour | None = None  # of new ones, where the old sky is blank
    overcast: float = 0  # the contrast of a closed layer of cloud
    stars: bool = False


@dataclass(frozen=True)
class Sun:
    glow: Colour  # added to the sky around it
    glare: float  # and the share of that which spills over the land


@dataclass(frozen=True)
class Look:
    name: str
    words: str  # a regular expression
    sky: Sky | None = None
    sun: Sun | None = None
    shadows: Gains = (1, 1, 1)
    highlights: Gains = (1, 1, 1)
    saturation: float = 1
    contrast: float = 0  # added to the exponent of each pixel's ratio to its surroundings
    lamps: float = 0  # how far the warm colours of buildings and people are lit as by lamps
    reflection: float = 0.7  # how far water takes the sky's new colours
    backlight: float = 0  # how much darker what is far stands against the sky
    haze: float = 0  # the optical depth of the air up to the horizon
    falling: str = ""  # "snow" or "rain"
    turning: bool = False  # whether leaves take autumn's colours
    needs: tuple[str, ...] = ()  # kinds of surface, without any of which it would not show or make no sense


OUTDOORS = "sky", "water", "plants", "ground", "rock"
SEASONS = (
    Look(
        "snow",
        r"snow\w*|winter\w*|wintry|frost\w*|frozen|icy|blizzard|christmas|december|january|february",
        Sky((165, 182, 208), (222, 228, 238), (0.4, 0.4, 0.35)),
        shadows=(0.85, 1, 1.35),
        highlights=(0.93, 1, 1.1),
        saturation=0.6,
        haze=0.4,
        falling="snow",
        needs=OUTDOORS,
    ),
    Look("autumn", r"autumn\w*|fall|october|november", highlights=(1.08, 1, 0.88), turning=True, needs=("plants",)),
)
WEATHER = (
    Look(
        "fog",
        r"fog\w*|mist[ys]?|haz[ey]|smog\w*",
        Sky((186, 197, 208), (214, 221, 227), (0.1, 0.1, 0.1), overcast=0.04),
        shadows=(0.6, 0.68, 0.75),
        highlights=(0.55, 0.6, 0.66),
        saturation=0.75,
        haze=3,
        needs=OUTDOORS,
    ),
    Look(
        "storm",
        r"(thunder)?storm\w*|thunder|hurricane|tempest|gloomy|rain(y|ing|fall)?|drizzl\w+",
        Sky((40, 48, 62), (126, 138, 146), (0.8, 0.8, 0.7), overcast=0.6),
        shadows=(0.4, 0.5, 0.6),
        highlights=(0.38, 0.45, 0.52),
        saturation=0.65,
        contrast=0.1,
        backlight=0.5,
        haze=0.3,
        falling="rain",
        needs=OUTDOORS,
    ),
    Look(
        "overcast",
        r"overcast|cloudy|dull|gr[ae]y (day|sky|weather)",
        Sky((150, 156, 166), (205, 208, 211), (0.4, 0.4, 0.4), overcast=0.25),
        shadows=(0.9, 0.96, 1.05),
        highlights=(0.62, 0.66, 0.72),
        saturation=0.7,
        haze=0.3,
        needs=("sky",),
    ),
)
LIGHT = (
    Look(
        "night",
        r"(mid)?night(time)?|moon(lit|light)?|starry|nightfall|after dark",
        Sky((8, 15, 40), (44, 70, 118), (0.9, 0.9, 0.7), stars=True),
        shadows=(0.07, 0.15, 0.34),
        highlights=(0.13, 0.24, 0.46),
        saturation=0.3,
        contrast=0.1,
        lamps=0.3,
        backlight=0.7,
    ),
    Look(
        "sunset",
        r"sun ?sets?|sundown|setting sun|twilight|dusk",
        Sky((70, 76, 128), (250, 128, 52), (1.1, 0.65, 0.15), (250, 128, 92)),
        Sun((255, 176, 84), 0.7),
        shadows=(0.45, 0.3, 0.38),
        highlights=(1.45, 0.66, 0.24),
        saturation=0.8,
        backlight=0.6,
        haze=0.05,
        needs=("sky",),
    ),
    Look(
        "dawn",
        r"dawn|sunrise|daybreak|first light|early morning",
        Sky((118, 138, 204), (252, 178, 164), (0.7, 0.4, 0.25), (255, 176, 176)),
        Sun((255, 192, 136), 0.6),
        shadows=(0.3, 0.38, 0.72),
        highlights=(1.3, 0.8, 0.66),
        saturation=0.85,
        contrast=0.15,
        backlight=0.5,
        haze=0.16,
        needs=("sky",),
    ),
    Look(
        "golden hour",
        r"golden (hour|light|sun\w*)|evening|late afternoon|warm (sun)?light",
        Sky((128, 152, 186), (255, 200, 116), (0.8, 0.55, 0.2), (255, 218, 160)),
        Sun((255, 204, 104), 0.65),
        shadows=(0.8, 0.62, 0.48),
        highlights=(1.6, 0.98, 0.36),
        contrast=0.1,
        reflection=0.5,
        backlight=0.3,
        haze=0.06,
        needs=("sky",),
    ),
)


@dataclass(frozen=True)
class Palette:
    """A gradient map (black, middle grey and white take these colours), under some of the picture's own chroma."""

    name: str
    words: str
    tones: tuple[Colour, Colour, Colour] = ((0, 0, 0), (128, 128, 128), (255, 255, 255))
    saturation: float = 0
    contrast: float = 0  # the share of an S-curve
    film: float = 0  # how much of an old camera's vignette and grain it has


PALETTES = (
    Palette("film noir", r"noir", ((0, 0, 0), (100, 100, 100), (255, 255, 255)), contrast=1, film=0.8),
    Palette("black and white", r"black (and|&) white|b&w|monochrom\w*|gr[ae]yscale", contrast=0.4),
    Palette("sepia", r"sepia|antique|victorian", ((30, 18, 10), (156, 122, 86), (250, 238, 212)), contrast=0.2),
    Palette("cyanotype", r"cyanotype|blueprint", ((6, 26, 66), (46, 116, 176), (240, 246, 246)), contrast=0.4),
    Palette(
        "faded film",
        r"vintage|retro|faded|polaroid|old",
        ((40, 34, 44), (172, 150, 116), (250, 238, 204)),
        0.35,
        0.3,
        1,
    ),
    Palette(
        "teal and orange",
        r"cinematic|teal( and orange)?",
        ((0, 16, 28), (88, 112, 120), (255, 226, 180)),
        0.6,
        0.9,
        0.6,
    ),
    Palette("neon", r"neon|cyberpunk|\w+wave", ((10, 4, 48), (176, 44, 168), (130, 250, 255)), 0.25, 0.5),
    Palette("pastel colours", r"pastel|dreamy", ((84, 78, 104), (190, 178, 192), (255, 250, 244)), 0.7),
    Palette("vivid colours", r"vivid|vibrant|saturated|colou?rful", saturation=1.5, contrast=0.3),
    Palette("warm colours", r"warm(er)?", ((8, 2, 0), (148, 126, 100), (255, 246, 226)), 1),
    Palette("cool colours", r"cool(er)?|cold(er)?", ((0, 4, 12), (108, 128, 152), (234, 246, 255)), 0.9),
)
