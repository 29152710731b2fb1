"""Text guidance (StructDiff's Eq. 2, with the momentum of SinDDM, Kulikov et al., 2023).

A network that draws its own pictures is guided as in the paper. A draft is too small for a text model, so there
guidance runs at that model's size, with a denoiser that projects high frequencies onto the photo's patches.
"""

from collections.abc import Callable

import cv2
import numpy as np
import torch
from torch import Tensor

from keepform.diffusion import schedules
from keepform.diffusion.guides import ClimbScore
from keepform.diffusion.sampler import sample
from keepform.files.picture import LUMA
from keepform.imaging.resampling import Wrap, blurred, resized, resized_mask, scaled, shape_of
from keepform.operations.core.scene import Scene
from keepform.operations.text.grading import best_grading
from keepform.operations.text.looks import Look, looks_in
from keepform.operations.text.recolouring import Recolouring
from keepform.operations.text.scenery import scenery_of
from keepform.perception.text_image import TextScore
from keepform.progress import Step
from keepform.structdiff.model import as_tensor
from keepform.synthesis.repainting import Repainter
from keepform.synthesis.source import Source, shrunk_to

SIDE = 224
STEPS, VIEWS, UNGUIDED_STEPS = 22, 2, 2
STEP, PULL = 0.055, 0.1
NETWORK_STEP, NETWORK_PULL, NETWORK_UNTIL = 0.2, 0.4, 0.15
LOW_PASS = 2.0  # sigma in pixels: the patch prior constrains only finer detail
SCALES = ((0.7, 0.9), (2.0, 0.55), (6.0, 0.2))  # blur and weight
AUTO_SHARE = 0.35  # of the picture, in the region "auto"


def guided_by_text(
    scene: Scene,
    picture: np.ndarray,
    score: TextScore,
    strength: float,
    region: np.ndarray | str,
    wrap: Wrap,
    rng: np.random.Generator,
) -> np.ndarray:
    """`region` is a mask, "all" or "auto". The picture's floats are unchanged outside it.

    Words about light, weather or season need no gradient: they name `looks`.
    """
    full, shape = picture[..., : scene.photo.colours], shrunk_to(shape_of(picture), SIDE)
    small = resized(full, shape)
    if isinstance(region, str):
        region = np.ones(shape, bool) if region == "all" else _salient_region(score, _tensor(scene, small), rng)
    cover = resized(region, shape)
    weight = (cover * blurred(cover, 2) ** 2)[..., None]
    inside, opacity = (
        resized_mask(region, shape_of(full), "most")[..., None],
        picture[..., -1:] if scene.photo.has_alpha else 1,
    )
    result = picture.copy()
    if looks := looks_in(score.words):
        amount = np.interp(strength, (0, 0.6, 1), (0, 1, 1.25))
        change = _recoloured(scene, picture, score, looks, wrap, rng) * opacity - full
        result[..., : full.shape[2]] += np.float32(amount) * inside * resized(weight, shape_of(full)) * change
        return result

    def scores_of(options: list[np.ndarray]) -> np.ndarray:
        scene.progress(Step("Following the words", 0, STEPS))
        return score.of(torch.cat([_tensor(scene, small + weight * (x - small)) for x in options])).cpu().numpy()

    grading = best_grading(small, scores_of, min(1.0, 1.25 * strength))
    graded = small + weight * (grading(small) - small)
    guided = _guided(scene, graded, shape[0] / len(picture), score, STEP * strength, weight, rng)

    target = _upsampled(graded, guided, full + resized(weight, shape_of(full)) * (grading(full) - full))
    result[..., : full.shape[2]] += inside * opacity * _tileable(target - full, wrap)
    return result


def _recoloured(
    scene: Scene, pixels: np.ndarray, score: TextScore, looks: list[Look], wrap: Wrap, rng: np.random.Generator
) -> np.ndarray:
    """The colours under those looks, not multiplied by alpha."""
    scene.progress(Step("Following the words", 0, 2))
    picture = scene.photo.with_floats(pixels)
    scenery = scenery_of(picture, score.encoder, scene.models, scene.device)
    scene.progress(Step("Following the words", 1, 2))
    colours = picture.pixels[..., : picture.colours] / np.float32(picture.peak)
    colours = Recolouring(colours, scenery, lambda field: _tileable(field, wrap), rng).applied(looks)
    scene.progress(Step("Following the words", 2, 2))
    return colours if picture.colours == 3 else (colours @ LUMA)[..., None]


def _guided(
    scene: Scene,
    start: np.ndarray,
    scale: float,
    score: TextScore,
    step: float,
    weight: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    colours = start.shape[2]
    photo = scene.source.at(scaled(scene.shape, scale))[..., :colours]
    repainter = Repainter(Source(photo - blurred(photo, LOW_PASS), colours), shape_of(start), rng)

    def denoiser(noisy: Tensor, sigma: float) -> Tensor:
        low = blurred(image := _array(noisy), LOW_PASS)
        return as_tensor(low + repainter.project(image - low, 1.0), scene.drafter.device)[None]

    # Smooth areas show every artefact, so they take smaller steps.
    rough = np.clip(0.35 + 25 * blurred(np.abs(start - blurred(start, LOW_PASS)).mean(2, keepdims=True), 4), 0, 1)
    gradient = _ascent(score, start, rough)
    sigmas, clean = schedules.geometric(0.02, 0.002, STEPS), as_tensor(start, scene.drafter.device)[None]
    guide = ClimbScore(
        gradient, torch.from_numpy(weight[..., 0]).to(clean), step, PULL, float(sigmas[-UNGUIDED_STEPS - 1])
    )
    for done, estimate in enumerate(sample(denoiser, clean, sigmas, rng, [guide]), 1):
        clean = estimate
        scene.progress(Step("Following the words", done, STEPS))
    return start + np.minimum(2 * weight, 1) * (_array(clean) - start)


def _ascent(
    score: TextScore, like: np.ndarray, gain: np.ndarray | float = 1.0
) -> Callable[[Tensor, np.random.Generator], Tensor]:
    """The score's gradient along the principal axes of the colours of `like`. An unconstrained one gives rainbows."""
    colours = like.shape[2]
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(like.reshape(-1, colours).T)))
    palette = (axes * (variances.clip(0) + 1e-5) ** 0.4 @ axes.T).astype(np.float32)

    def gradient(clean: Tensor, rng: np.random.Generator) -> Tensor:
        raw = _channels_last(score.gradient(clean[:, :colours].expand(-1, 3, -1, -1), rng, VIEWS))
        ascent = gain * _normalised((raw if colours == 3 else raw.sum(2, keepdims=True)) @ palette)
        with_alpha = np.pad(ascent, [(0, 0), (0, 0), (0, clean.shape[1] - colours)])
        return torch.from_numpy(with_alpha).permute(2, 0, 1)[None].to(clean)

    return gradient


def network_guide(scene: Scene, score: TextScore, strength: float, region: np.ndarray) -> ClimbScore:
    """Eq. 2 on the network itself. `region` has the shape of its picture."""
    ascent = _ascent(score, scene.source.at(scene.draft_shape())[..., : scene.photo.colours])
    share = torch.from_numpy(region).to(scene.drafter.device)
    return ClimbScore(ascent, share, NETWORK_STEP * strength, NETWORK_PULL, NETWORK_UNTIL)


def _channels_last(image: Tensor) -> np.ndarray:
    return np.ascontiguousarray(image[0].permute(1, 2, 0).cpu().numpy())


def _tensor(scene: Scene, image: np.ndarray) -> Tensor:
    return as_tensor(image, scene.drafter.device)[None].expand(-1, 3, -1, -1)


def _array(image: Tensor) -> np.ndarray:
    return _channels_last((image + 1) / 2)


def _normalised(gradient: np.ndarray) -> np.ndarray:
    """Normalises the gradient by scale and locally, since a text model's is mostly fine noise in a few spots."""
    bands = [(blurred(gradient, sigma), weight) for sigma, weight in SCALES]
    total = np.sum([weight * band / max(float(band.std()), 1e-20) for band, weight in bands], 0)
    return total / np.sqrt(blurred(np.square(total).mean(2, keepdims=True), 6) + 0.3)


def _salient_region(score: TextScore, image: Tensor, rng: np.random.Generator) -> np.ndarray:
    """Where the smoothed magnitude of the score's gradient is largest."""
    magnitude = sum(score.gradient(image, rng, VIEWS).abs().sum((0, 1)) for _ in range(4))
    smooth = blurred(np.asarray(torch.as_tensor(magnitude).cpu()), 14)
    return smooth >= np.quantile(smooth, 1 - AUTO_SHARE)


def _tileable(change: np.ndarray, wrap: Wrap) -> np.ndarray:
    """On a tile, fades each end of the change into the other's mirror image, so that the ends meet."""
    for axis in np.flatnonzero(wrap).tolist():
        size = change.shape[axis]
        share = 0.5 * np.clip(1 - np.minimum(np.arange(size), np.arange(size)[::-1]) / (size / 16), 0, 1)
        change = change + np.expand_dims(share, (1 - axis, 2)).astype(np.float32) * (np.flip(change, axis) - change)
    return change


def _upsampled(before: np.ndarray, after: np.ndarray, full: np.ndarray) -> np.ndarray:
    """`after` at full resolution, plus the picture's finest detail, scaled by the local gain of guidance."""
    a, b = before - blurred(before, 3), after - blurred(after, 3)
    gain = (blurred((a * b).sum(2), 3) + 1e-3) / (blurred((a * a).sum(2), 3) + 1e-3)
    before, after = (resized(x, shape_of(full), cv2.INTER_CUBIC) for x in (before, after))
    return after + resized(gain.clip(0, 1.3), shape_of(full))[..., None] * (full - before)
