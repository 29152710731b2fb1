"""Drawing a picture in an artist's medium, by filters that follow its edges and so can add no object.

Each takes RGB, a map from 0 to 1 of where the surface must stay calm, as skin must, and a generator.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from keepform.files.picture import LUMA
from keepform.imaging.colour import lab_of
from keepform.imaging.resampling import Shape, blurred, resized, scaled, shape_of
from keepform.imaging.smoothing import smoothed

PAPER = np.array([0.985, 0.97, 0.94], np.float32)
BRUSHES = (22, 0), (13, 0.06), (7, 0.11), (3, 0.26)  # each one's width, and the least error that it paints over
SWIRLING_BRUSHES = (11, 0), (7, 0), (6, 0.05), (3, 0.3)


def watercolour(colours: np.ndarray, calm: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Flat washes whose pigment pools at their edges and in the paper's grain (Bousseau et al., 2006)."""
    shape, loose = shape_of(colours), 1 - 0.75 * calm
    washes = _washes(0.08 + 0.92 * colours ** np.float32(0.68), calm, 7, 0.02)
    wobble = np.dstack([1.1 * _noise(shape, 6, rng) + 0.5 * _noise(shape, 2.5, rng) for _ in "xy"])
    washes = _sampled(washes, _grid(shape) + loose * wobble)
    flow = sum(_noise(shape, size, rng) for size in (140, 60, 24)) / 1.7
    grey = _grey(washes) + 0.02 * loose * flow
    washes = (washes + 0.85 * loose * (_stepped(grey, 6, 9) - grey) + 0.12 * (washes - _grey(washes))).clip(0, 1)
    pooled = np.tanh(14 * (blurred(_grey(washes), 2.2) - _grey(washes))).clip(0)
    grain = _noise(shape, 2.2, rng)
    density = 0.9 + loose * (1.3 * pooled + 0.15 * flow + 0.09 * grain)
    washes *= 1 - 0.22 * np.tanh(25 * _ridges(_grey(colours), 1, rng)).clip(0)  # the drawing under the paint
    return PAPER * (washes * (1 - (1 - washes) * (density - 1)) * 1.09).clip(0, 1) + 0.006 * grain


def oil_paint(colours: np.ndarray, calm: np.ndarray, rng: np.random.Generator, swirl: float = 0) -> np.ndarray:
    """Curved strokes from ever finer brushes, lit as a relief (Hertzmann, 1998 and 2002).

    With a `swirl` of 1 they are narrow, broken into blues and yellows, and eddy wherever the picture is plain.
    """
    shape, colours = shape_of(colours), (0.04 + colours + (0.3 + 0.35 * swirl) * (colours - _grey(colours))).clip(0, 1)
    flow = _tangents(colours + 0.25 * swirl * (1 - calm) * _noise(shape, 130, rng), 5 + 5 * swirl, rng)
    canvas = (255 * np.dstack([blurred(colours, 4), np.full(shape, 0.5)])).astype(np.uint8)  # colour and height
    for width, least in SWIRLING_BRUSHES if swirl else BRUSHES:
        goal, cells = blurred(colours, width / 4), scaled(shape, 1 / width)
        error = resized(np.linalg.norm(goal - canvas[..., :3] / np.float32(255), axis=2, keepdims=True), cells)
        seeds = rng.permutation(np.argwhere((error * (1 + 4 * resized(calm, cells)))[..., 0] >= least))
        seeds = (seeds + rng.random(seeds.shape))[:, ::-1] * np.divide(shape, cells)[::-1]
        paint, loose = _at(goal, seeds), 1 - 0.7 * _at(calm, seeds)
        ends = [_traced(seeds, way * _at(flow, seeds), flow, goal, width) for way in (1, -1)]
        jitter = rng.normal(0, 0.04, (len(seeds), 1)) + rng.normal(0, 0.018, paint.shape)
        jitter += swirl * rng.normal(0, 0.085, (len(seeds), 1)) * np.array([1.3, 1, -0.1])
        paint = np.c_[paint + loose * jitter, rng.random(len(seeds))].clip(0, 1) * 255
        paths = np.rint(8 * np.stack([*ends[0][::-1], seeds, *ends[1]], 1)).astype(np.int32)
        for path, colour in zip(paths, paint.tolist(), strict=True):
            cv2.polylines(canvas, [path], False, colour, width, cv2.LINE_AA, 3)
    painted, height = np.split(canvas / np.float32(255), [3], 2)
    height = blurred(height + 0.45 * _along(_noise(shape, 1.8, rng), flow, 9), 0.8)
    relief = 0.22 * (1 - 0.7 * calm) * np.sum(np.gradient(height, axis=(0, 1)), 0)
    painted += 0.5 * calm * (colours - painted) + relief * (0.4 + painted)
    return painted * (1 - 0.5 * _lines(_grey(colours), calm, 0.012, rng)) if swirl else painted


def pencil(colours: np.ndarray, calm: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Outlines over hatched tone (after Lu et al., 2012)."""
    shape, grey = shape_of(colours), _levelled(colours)
    hatching = [
        _along(_noise(shape, 1.7, rng), np.full((*shape, 2), way, np.float32), 14) for way in ((0.8, -0.6), (0.6, 0.8))
    ]
    dark = np.abs(1 - blurred(grey, 1.2)) ** 1.5
    shade = dark * (0.85 + (1 - 0.6 * calm) * 0.5 * (hatching[0] + dark * hatching[1]))
    lines = np.tanh(32 * _ridges(grey, 1, rng)).clip(0) * (0.8 + 0.12 * _noise(shape, 1.5, rng))
    return PAPER * (0.12 + 0.88 * (1 - shade.clip(0, 1)) * (1 - lines.clip(0, 1)))


@dataclass(frozen=True)
class Medium:
    name: str
    words: str  # a regular expression
    draw: Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]
    sides: tuple[float, float] = (900, 1100)  # it is drawn between these sizes, which its lengths in pixels suit


# The most particular words come first.
MEDIA = (
    Medium("a watercolour painting", r"water ?colou?rs?|aquarelle|gouache", watercolour),
    Medium("a swirling oil painting", r"van gogh|swirl\w*|expressionis\w+", partial(oil_paint, swirl=1), (750, 900)),
    Medium("an oil painting", r"oils?|acrylics?|impasto|impressionis\w+|monet|brush ?strokes", oil_paint),
    Medium("a pencil drawing", r"pencil|graphite|charcoal|sketch\w*|drawing|drawn", pencil),
    Medium("an oil painting", r"paint(ing|ed|erly)", oil_paint),
)


def _grey(colours: np.ndarray) -> np.ndarray:
    return (colours @ LUMA)[..., None]


def _levelled(colours: np.ndarray) -> np.ndarray:
    """Grey whose median is light, since a drawing is mostly paper."""
    grey = _grey(colours)
    grey = (grey / max(float(np.quantile(grey, 0.97)), 0.05)).clip(0, 1)
    return grey ** np.float32(min(1, np.log(0.62) / np.log(np.median(grey).clip(0.05, 0.9))))


def _washes(colours: np.ndarray, calm: np.ndarray, reach: float, edge: float) -> np.ndarray:
    """Without fine texture, but with a face's features."""
    plain = cv2.medianBlur((255 * colours).astype(np.uint8), 5).reshape(colours.shape) / np.float32(255)
    plain += np.sqrt(calm) * (colours - plain)
    flat = smoothed(plain, lab_of(plain), reach, edge)
    return flat + 0.5 * calm * (plain - flat)


def _stepped(grey: np.ndarray, steps: int, sharpness: float) -> np.ndarray:
    whole, part = np.divmod(grey * steps, 1)
    return (whole + 0.5 + np.tanh(sharpness * (part - 0.5)) / 2) / steps


def _lines(grey: np.ndarray, calm: np.ndarray, least: float, rng: np.random.Generator) -> np.ndarray:
    """Outlines from 0 to 1, where a ridge passes `least`. They are finer on things, whose features would clot."""
    bold, fine = _ridges(grey, 1.15, rng), 1.4 * (blurred(grey, 1.15) - blurred(grey, 0.7))
    crowd = 0.6 * (1 - calm) * blurred(np.abs(bold), 12)  # surround inhibition (Grigorescu et al., 2003)
    return (80 * (bold + calm**1.5 * 0.8 * (fine - bold) - crowd - 0.8 * least)).clip(0, 1) * (1 - 0.2 * calm**2)


def _ridges(grey: np.ndarray, sigma: float, rng: np.random.Generator) -> np.ndarray:
    """Positive on the dark side of edges, and smooth along them."""
    return _along(blurred(grey, 1.6 * sigma) - blurred(grey, sigma), _tangents(grey, 2.5, rng), 4)


def _noise(shape: Shape, size: float, rng: np.random.Generator) -> np.ndarray:
    return resized(rng.standard_normal((*np.add(scaled(shape, 1 / size), 1), 1)), shape, cv2.INTER_CUBIC)


def _tangents(image: np.ndarray, sigma: float, rng: np.random.Generator) -> np.ndarray:
    """Unit (x, y) along the edges, from the structure tensor. Where there are none, they wander about the level."""
    down, across = np.gradient(blurred(image, sigma / 4), axis=(0, 1))
    tensor = np.dstack([(across**2 - down**2).sum(2), 2 * (across * down).sum(2)])
    wander = np.dstack([np.full(shape_of(image), -1, np.float32), _noise(shape_of(image), 90, rng)])
    cosine, sine = np.moveaxis(blurred(tensor, sigma) + 0.02 * blurred(tensor, 6 * sigma) + 4e-6 * wander, 2, 0)
    angle = np.arctan2(sine, cosine) / 2
    return np.dstack([-np.sin(angle), np.cos(angle)])


def _along(image: np.ndarray, flow: np.ndarray, reach: int) -> np.ndarray:
    """The mean along each pixel's tangent."""
    grid = _grid(shape_of(image))
    return np.mean([_sampled(image, grid + step * flow) for step in range(-reach, reach + 1)], 0)


def _traced(points: np.ndarray, way: np.ndarray, flow: np.ndarray, goal: np.ndarray, width: int) -> list[np.ndarray]:
    """The next points of strokes that follow the flow, and stop where the picture's colour changes."""
    path, paint = [points], _at(goal, points)
    for _ in range(3):
        turned = _at(flow, path[-1])
        way = turned * np.sign((turned * way).sum(1, keepdims=True))
        way *= np.linalg.norm(_at(goal, path[-1] + 1.5 * width * way) - paint, axis=1, keepdims=True) < 0.16
        path.append(path[-1] + width * way)
    return path[1:]


def _grid(shape: Shape) -> np.ndarray:
    return np.dstack([*np.indices(shape, np.float32)[::-1]])


def _sampled(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    return cv2.remap(image, points, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT).reshape(image.shape)


def _at(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    return image[*points[:, ::-1].astype(int).clip(0, np.subtract(shape_of(image), 1)).T]
