"""Steering a picture with words (Eq. 2).

A draft is too small for a text model to read, and the network knows no colour that the photo lacks. So guidance runs
at the text model's size, and the denoiser that pulls against it is the photo's patches, with their tone left free.
"""

import cv2
import numpy as np
import torch
from torch import Tensor

from keepform.detail.resampling import NO_WRAP, Wrap, blurred, resized, scaled, shape_of, wrap_cropped, wrap_padded
from keepform.detail.source import Source, shrunk_to
from keepform.detail.synthesis import Repainter
from keepform.diffusion import schedules
from keepform.diffusion.guides import ClimbScore
from keepform.diffusion.sampler import sample
from keepform.perception.text_image import TextScore
from keepform.progress import Step
from keepform.scene.model import as_tensor
from keepform.scene.scene import Scene

SIDE = 224
STEPS, VIEWS, SETTLING = 60, 2, 3
STEP, PULL = 0.06, 0.12
TONE = 2.0  # pixels: the prior holds detail finer than this
SCALES = ((0.7, 0.7, 0.3), (2.0, 0.7, 0.5), (6.0, 0.6, 0.8), (18.0, 0.7, 1.0))  # blur, weight, share of colour kept
PICKED = 0.35  # of the picture, where the gradient picks the area


def worded(
    scene: Scene,
    picture: np.ndarray,
    score: TextScore,
    strength: float,
    region: np.ndarray | str,
    wrap: Wrap,
    rng: np.random.Generator,
) -> np.ndarray:
    """`region` is a mask, "all" or "auto". The picture's floats are unchanged outside it."""
    colours, shape = scene.photo.colours, shrunk_to(shape_of(picture), SIDE)
    base = resized(picture[..., :colours], shape)
    start = as_tensor(base, scene.device)[None]
    photo = scene.source.at(scaled(scene.shape, shape[0] / len(picture)))[..., :colours]
    repainter = Repainter(Source(photo - blurred(photo, TONE), colours), shape, rng)

    def denoiser(noisy: Tensor, sigma: float) -> Tensor:
        tone = blurred(image := _array(noisy), TONE)
        return as_tensor(tone + repainter.project(image - tone, 1.0), scene.device)[None]

    def gradient(clean: Tensor, rng: np.random.Generator) -> Tensor:
        raw = score.gradient(clean.expand(-1, 3, -1, -1), rng, VIEWS)[0].permute(1, 2, 0).cpu().numpy()
        ascent = _balanced(raw if colours == 3 else raw.sum(2, keepdims=True))
        return torch.from_numpy(ascent).permute(2, 0, 1)[None].to(clean)

    if isinstance(region, str):
        region = np.ones(shape, bool) if region == "all" else _picked(score, start, rng)
    weight = (
        np.clip(2 * blurred(resized(region, shape), 2) - 1, 0, 1) if region.mean() > 0.02 else resized(region, shape)
    )
    sigmas = schedules.geometric(0.02, 0.002, STEPS)
    guide = ClimbScore(
        gradient, torch.from_numpy(weight).to(start), STEP * strength, PULL, float(sigmas[-SETTLING - 1])
    )
    for done, clean in enumerate(sample(denoiser, start, sigmas, rng, [guide]), 1):
        guided = _array(clean)
        scene.progress(Step("Following the words", done, STEPS))

    result, inside = picture.copy(), resized(weight, shape_of(picture)) * (resized(region, shape_of(picture)) > 0.5)
    change = (
        _carried(base, _repeating(guided - base, wrap) + base, picture[..., :colours], wrap) - picture[..., :colours]
    )
    result[..., :colours] += inside[..., None] * change * (picture[..., -1:] if scene.photo.has_alpha else 1)
    return result


def _array(image: Tensor) -> np.ndarray:
    return np.ascontiguousarray(((image[0] + 1) / 2).permute(1, 2, 0).cpu().numpy())


def _balanced(gradient: np.ndarray) -> np.ndarray:
    """A text model's gradient is nearly all fine, coloured noise. This gives every scale a say, and colour less."""
    total = np.zeros_like(gradient)
    for sigma, weight, colour in SCALES:
        band = blurred(gradient, sigma)
        band = colour * band + (1 - colour) * band.mean(2, keepdims=True)
        total += weight * band / max(float(np.sqrt(np.square(band).mean())), 1e-20)
    return total


def _picked(score: TextScore, image: Tensor, rng: np.random.Generator) -> np.ndarray:
    """Where the words pull hardest."""
    pull = sum(score.gradient(image.expand(-1, 3, -1, -1), rng, VIEWS).abs().sum((0, 1)) for _ in range(4))
    smooth = blurred(np.asarray(torch.as_tensor(pull).cpu()), 14)
    return smooth >= np.quantile(smooth, 1 - PICKED)


def _repeating(change: np.ndarray, wrap: Wrap) -> np.ndarray:
    """On a tile, fades each end of the change into the other's mirror image, so that the ends meet."""
    for axis in np.flatnonzero(wrap):
        size = change.shape[axis]
        share = 0.5 * np.clip(1 - np.minimum(np.arange(size), np.arange(size)[::-1]) / (size / 8), 0, 1)
        change = change + np.expand_dims(share, (1 - axis, 2)).astype(np.float32) * (np.flip(change, axis) - change)
    return change


def _carried(before: np.ndarray, after: np.ndarray, full: np.ndarray, wrap: Wrap = NO_WRAP) -> np.ndarray:
    """`after` at full resolution, with the picture's finest detail in the measure that its coarser detail survived."""
    margin = 12
    a, b = (wrap_padded(x, margin, wrap) for x in (before, after))
    a, b = a - blurred(a, 3), b - blurred(b, 3)
    gain = (blurred((a * b).sum(2), 3) + 1e-3) / (blurred((a * a).sum(2), 3) + 1e-3)
    gain = resized(wrap_cropped(gain, margin, wrap).clip(0, 1.3), shape_of(full))[..., None]
    return resized(after, shape_of(full), cv2.INTER_CUBIC) + gain * (
        full - resized(before, shape_of(full), cv2.INTER_CUBIC)
    )
