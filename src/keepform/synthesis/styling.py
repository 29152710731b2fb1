"""Painting one picture's shapes with another's colours and strokes."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from keepform.imaging.grain import GRAINED_PIXELS, Grain
from keepform.imaging.histograms import transported
from keepform.imaging.resampling import blurred, resized, scaled, shape_of
from keepform.progress import Progress, Step
from keepform.synthesis.repainting import Repainter
from keepform.synthesis.source import shrunk_to, side_of

PALETTE_SIDE = 500
TRANSPORT = 0.4  # all of the way would cut a plain sky into patches, to use every colour as often as the style does
MOTTLE = 0.15
RELIEF = 1.5  # the content's local contrast, which a change of palette flattens
LARGEST_ZOOM = 1.2  # beyond this the style has no more detail to give
FINEST = 1 / 270  # of the side: smaller detail is the style's
JITTER = 0.05  # a flat area would match one flat patch


def solid(pixels: np.ndarray) -> np.ndarray:
    """A cut-out's colours without its alpha, repeated over what is clear, which would count as a colour of its own."""
    colours, known = pixels[..., :-1].copy(), pixels[..., -1] >= pixels[..., -1].max() / 2
    rng = np.random.default_rng(0)
    while not known.all():
        shift = rng.integers(known.shape)
        new = np.roll(known, shift, (0, 1)) & ~known
        colours[new] = np.roll(colours, shift, (0, 1))[new]
        known |= new
    return colours


def recoloured(pixels: np.ndarray, palette: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In the palette's colours, with its own light and shade."""
    small = resized(pixels, shrunk_to(shape_of(pixels), PALETTE_SIDE))
    grey, tones = small.mean(2, keepdims=True), palette.mean(2, keepdims=True)
    # Without some mottle, the steps of a JPEG's plain backdrop would be stretched into bands.
    mottled = small + MOTTLE * blurred(rng.standard_normal(small.shape), 2)
    cast = (palette - tones).mean((0, 1)) - (small - grey).mean((0, 1))
    toned = small - grey + 0.8 * cast + transported(mottled.mean(2, keepdims=True), tones, rounds=1)
    toned += TRANSPORT * blurred(transported(mottled, palette, rounds=6) - toned, 2)
    colours = palette.reshape(-1, palette.shape[2])
    colours = colours[:: 1 + len(colours) // 4000]
    toned += 0.8 * blurred(colours[KDTree(colours).query(toned, 6, eps=0.5)[1]].mean(2) - toned, 1.5)
    gain = RELIEF * min(tones.std() / max(grey.std(), 1e-6), 1.5)
    relief = gain * grey - toned.mean(2, keepdims=True)
    toned += relief - blurred(relief, side_of(shape_of(small)) / 40)
    return gain * pixels.mean(2, keepdims=True) + resized(toned - gain * grey, shape_of(pixels))


def styled(
    repainter: Repainter, content: np.ndarray, start: np.ndarray, first: float, hold: float, progress: Progress
) -> np.ndarray:
    """From `start` at the scale `first` up to the content's size. `hold` is how much of that is kept, from 0 to 1."""
    picture, rng, last = start, repainter.rng, min(1, LARGEST_ZOOM / repainter.zoom)
    scales, touches = repainter.scales(first, last), np.zeros_like(start)
    for index, scale in enumerate(scales):
        progress(Step("Repainting", index, len(scales)))
        shape = scaled(repainter.shape, scale)
        level, picture = resized(content, shape), resized(picture, shape, cv2.INTER_CUBIC)
        if index and shape[0] * shape[1] > GRAINED_PIXELS:
            picture = repainter.project(picture + hold * blurred(level - picture, 1.2), scale, soft=True)
            continue
        grain, fine = Grain(repainter.photo(scale)), max(0.7, FINEST * side_of(shape))
        for jitter in (JITTER, 0):
            picture = (
                picture + hold * blurred(level - picture, fine) + jitter * rng.standard_normal((*shape, 1), np.float32)
            )
            picture = repainter.project(grain.imposed(picture, 2, rng), scale)
        if index + 1 == len(scales) or np.prod(scaled(repainter.shape, scales[index + 1])) > GRAINED_PIXELS:
            # Patches alone lose the content's finer shapes, and their mean dulls the strokes.
            shade = hold * blurred(level - picture, fine).mean(2, keepdims=True)
            touches = grain.imposed(picture + shade, 2, rng) - picture
    progress(Step("Repainting", len(scales), len(scales)))
    picture += resized(touches, shape_of(picture), cv2.INTER_CUBIC)
    return resized(picture - hold / 2 * level, shape_of(content), cv2.INTER_CUBIC) + hold / 2 * content
