"""Style transfer by colour transfer, then patch synthesis pulled towards the content (Elad and Milanfar, 2017)."""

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
TRANSPORT = 0.4  # share of the optimal transport: all of it would break a plain sky into the style's colours
DITHER = 0.15
CONTRAST = 1.5  # gain on the content's local contrast, which a change of palette flattens
LARGEST_ZOOM = 1.2  # beyond this the style has no more detail to give
FINEST = 1 / 270  # of the side: smaller detail is the style's
JITTER = 0.05  # noise added before matching, or a flat area would match one flat patch


def solid(pixels: np.ndarray) -> np.ndarray:
    """A cut-out without alpha. Shifted copies fill its clear pixels, which would otherwise count as a colour."""
    colours, known = pixels[..., :-1].copy(), pixels[..., -1] >= pixels[..., -1].max() / 2
    rng = np.random.default_rng(0)
    while not known.all():
        shift = rng.integers(known.shape)
        new = np.roll(known, shift, (0, 1)) & ~known
        colours[new] = np.roll(colours, shift, (0, 1))[new]
        known |= new
    return colours


def recoloured(pixels: np.ndarray, palette: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The picture in the palette's colours, with its own local contrast."""
    small = resized(pixels, shrunk_to(shape_of(pixels), PALETTE_SIDE))
    grey, tones = small.mean(2, keepdims=True), palette.mean(2, keepdims=True)
    # Without dither, the steps of a JPEG's plain backdrop would be stretched into bands.
    dithered = small + DITHER * blurred(rng.standard_normal(small.shape), 2)
    cast = (palette - tones).mean((0, 1)) - (small - grey).mean((0, 1))
    toned = small - grey + 0.8 * cast + transported(dithered.mean(2, keepdims=True), tones, rounds=1)
    toned += TRANSPORT * blurred(transported(dithered, palette, rounds=6) - toned, 2)
    colours = palette.reshape(-1, palette.shape[2])
    colours = colours[:: 1 + len(colours) // 4000]
    toned += 0.8 * blurred(colours[KDTree(colours).query(toned, 6, eps=0.5)[1]].mean(2) - toned, 1.5)
    gain = CONTRAST * min(tones.std() / max(grey.std(), 1e-6), 1.5)
    contrast = gain * grey - toned.mean(2, keepdims=True)
    toned += contrast - blurred(contrast, side_of(shape_of(small)) / 40)
    return gain * pixels.mean(2, keepdims=True) + resized(toned - gain * grey, shape_of(pixels))


def styled(repainter: Repainter, content: np.ndarray, first: float, fidelity: float, progress: Progress) -> np.ndarray:
    """Coarse to fine, from the scale `first` to the content's size. `fidelity` is the content's weight, 0 to 1."""
    picture = resized(content, scaled(repainter.shape, min(first, 1)))
    rng, last = repainter.rng, min(1, LARGEST_ZOOM / repainter.zoom)
    scales, residual = repainter.scales(first, last), np.zeros_like(picture)
    for index, scale in enumerate(scales):
        progress(Step("Repainting", index, len(scales)))
        shape = scaled(repainter.shape, scale)
        level, picture = resized(content, shape), resized(picture, shape, cv2.INTER_CUBIC)
        if index and shape[0] * shape[1] > GRAINED_PIXELS:
            picture = repainter.project(picture + fidelity * blurred(level - picture, 1.2), scale, soft=True)
            continue
        grain, fine = Grain(repainter.photo(scale)), max(0.7, FINEST * side_of(shape))
        for jitter in (JITTER, 0):
            picture = (
                picture
                + fidelity * blurred(level - picture, fine)
                + jitter * rng.standard_normal((*shape, 1), np.float32)
            )
            picture = repainter.project(grain.imposed(picture, 2, rng), scale)
        if index + 1 == len(scales) or np.prod(scaled(repainter.shape, scales[index + 1])) > GRAINED_PIXELS:
            # Patches alone lose the content's finer shapes, and voting blurs the strokes.
            shade = fidelity * blurred(level - picture, fine).mean(2, keepdims=True)
            residual = grain.imposed(picture + shade, 2, rng) - picture
    progress(Step("Repainting", len(scales), len(scales)))
    picture += resized(residual, shape_of(picture), cv2.INTER_CUBIC)
    return resized(picture - fidelity / 2 * level, shape_of(content), cv2.INTER_CUBIC) + fidelity / 2 * content
