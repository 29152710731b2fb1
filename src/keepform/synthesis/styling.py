"""Enlarging a small stylised picture with the style's own strokes, by patch synthesis (Texler et al., 2020)."""

import cv2
import numpy as np

from keepform.imaging.colour import lab_of
from keepform.imaging.resampling import blurred, resized, scaled, shape_of
from keepform.imaging.smoothing import smoothed
from keepform.progress import Progress, Step
from keepform.synthesis.repainting import Repainter
from keepform.synthesis.source import Source, shrunk_to, side_of

LARGEST_ZOOM = 1.6  # beyond this the style has no more detail to give
STROKE, TONE_SIDE = 0.06, 800  # the most contrast of a stroke over a feature; the size at which tones are smoothed
DETAILED = 0.04  # the local contrast of a face's features or a small figure
OUTLINES = 1 / 1000, 1 / 170  # of the side: the band of the content's shapes that is too fine for the small picture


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


def recoloured(pixels: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """The picture with the palette's mean and covariance of colours."""
    ours, theirs = (x.reshape(-1, x.shape[2])[:: 1 + x.size // 300_000] for x in (pixels, palette))

    def power(colours: np.ndarray, exponent: float) -> np.ndarray:
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(colours.T)))
        return ((axes * (variances + 1e-3) ** exponent) @ axes.T).astype(np.float32)

    return ((pixels - ours.mean(0)) @ (power(ours, -0.5) @ power(theirs, 0.5)) + theirs.mean(0)).clip(0, 1)


def brushed(
    small: np.ndarray,
    content: np.ndarray,
    style: np.ndarray,
    zoom: float,
    strength: float,
    rng: np.random.Generator,
    progress: Progress,
) -> np.ndarray:
    """`small` at the content's size, in patches of the style enlarged by `zoom`."""
    shape, grey, fidelity = shape_of(content), content.mean(2, keepdims=True), 1 - strength / 2
    fine, coarse = (blurred(grey, max(0.5, share * side_of(shape))) for share in OUTLINES)
    outlines = (1 - strength) * (fine - coarse)
    goal, picture = resized(small, shape, cv2.INTER_CUBIC) + outlines, small
    repainter = Repainter(Source(_turned(style), style.shape[2]), shape, rng, zoom)
    scales = repainter.scales(len(small) / shape[0], min(1, LARGEST_ZOOM / zoom))
    for index, scale in enumerate(scales):
        progress(Step("Repainting", index, len(scales)))
        level, picture = resized(goal, size := scaled(shape, scale)), resized(picture, size, cv2.INTER_CUBIC)
        for soft in (True, False):  # an enlarged picture would match only the style's smoothest patches
            picture = repainter.project(picture + fidelity * blurred(level - picture, 1.2), scale, soft=soft)
    progress(Step("Repainting", len(scales), len(scales)))
    return resized(picture + fidelity * blurred(level - picture, 2), shape, cv2.INTER_CUBIC) + 0.6 * outlines


def calmed(painted: np.ndarray, content: np.ndarray, calm: np.ndarray, amount: float) -> np.ndarray:
    """Gives back the content's small features, in the painting's colours and under its finest strokes.

    `calm` is 0 on scenery, about a half on things, and 1 on skin, whose plain areas must stay smooth too.
    """
    shape, small = shape_of(painted), shrunk_to(shape_of(painted), TONE_SIDE)
    side = side_of(shape)
    tones = resized(
        smoothed(resized(painted - content, small), lab_of(resized(content, small)), side_of(small) / 60, 0.03), shape
    )
    strokes = (painted - content - tones).mean(2, keepdims=True)
    strokes = STROKE * np.tanh((strokes - blurred(strokes, max(0.8, side / 350))) / STROKE)
    plain = content + (0.88 - 0.35 * calm) * tones + (0.9 - 0.3 * calm) * strokes
    detail = blurred(np.abs(content - blurred(content, max(2, side / 120))).mean(2, keepdims=True), side / 150)
    weight = np.maximum((detail / DETAILED).clip(0, 1) * (0.6 + 0.3 * calm), 1.4 * calm - 0.65)
    return painted + amount * weight * (plain - painted)


def _turned(style: np.ndarray) -> np.ndarray:
    """Beside itself transposed and mirrored, so that its strokes run more ways."""
    copies, height = (style, style.transpose(1, 0, 2), style[:, ::-1]), max(shape_of(style))
    return np.hstack([np.pad(one, [(0, height - len(one)), (0, 0), (0, 0)], "symmetric") for one in copies])
