"""Applying a prompt's effects to a picture. Nothing in it moves."""

from dataclasses import replace

import cv2
import numpy as np

from keepform.files.picture import LUMA, Picture
from keepform.imaging.colour import as_rgb, lab_of
from keepform.imaging.resampling import NO_WRAP, Wrap, resized, resized_mask, scaled, shape_of, wrap_padded
from keepform.imaging.smoothing import smoothed
from keepform.operations.text.looks import SEASONS, Look, Palette
from keepform.operations.text.recolouring import Recolouring, in_palette
from keepform.operations.text.scenery import calm_in, fine_shares, ramp, scenery_of
from keepform.operations.text.words import Prompt
from keepform.synthesis import media
from keepform.synthesis.source import shrunk_to, side_of

FEATHER_SIDE = 400


def apply_prompt(
    picture: Picture,
    prompt: Prompt,
    strength: float,
    rng: np.random.Generator,
    device: str | None,
    region: np.ndarray | None = None,
    wrap: Wrap = NO_WRAP,
) -> tuple[Picture, list[str]]:
    """Returns the picture, identical outside `region`, and its report. A tile stays a tile along `wrap`."""
    if picture.colours == 1 and any(isinstance(one, Palette) and np.ptp(one.tones, 1).any() for one in prompt.effects):
        picture = replace(picture, pixels=np.dstack([picture.pixels[..., [0, 0]], picture.pixels]), icc=None)
    own, alpha = np.split(picture.pixels / np.float32(picture.peak), [picture.colours], 2)
    colours = as_rgb(np.where(alpha > 0, own, 1) if picture.has_alpha else own)
    margin = min(shape_of(own)) // 16 + 1
    if any(wrap):  # a vignette would repeat as a grid
        prompt = replace(
            prompt, effects=tuple(replace(x, film=0) if isinstance(x, Palette) else x for x in prompt.effects)
        )
    changed, remarks = _with_effects(wrap_padded(colours, margin, wrap), prompt, rng, device)
    changed = _overlapped(changed, margin, wrap)

    most = 1 if isinstance(prompt.effects[-1], media.Medium) else 1.25
    weight = np.float32(np.interp(strength, (0, 0.6, 1), (0, 1, most))) * _feathered(region, colours)
    own += weight * ((changed if picture.colours == 3 else (changed @ LUMA)[..., None]) - own)
    return picture.with_floats(np.dstack([own * alpha, alpha]) if picture.has_alpha else own), prompt.report() + remarks


def _with_effects(
    colours: np.ndarray, prompt: Prompt, rng: np.random.Generator, device: str | None
) -> tuple[np.ndarray, list[str]]:
    """Returns the new colours, and remarks on what a look needs and the picture lacks."""
    shape, remarks = shape_of(colours), []
    if not all(isinstance(effect, Palette) for effect in prompt.effects):
        patches = fine_shares(colours, device)
    if looks := [effect for effect in prompt.effects if isinstance(effect, Look)]:
        scenery = scenery_of(colours, patches)
        colours = Recolouring(colours, scenery, rng).applied(looks)
        if any(look not in SEASONS for look in looks) and not scenery.sky.any():
            remarks.append("No daylit sky was found, so only the light changed.")
    for effect in prompt.effects:
        if isinstance(effect, Palette):
            colours = in_palette(colours, effect, rng)
        elif isinstance(effect, media.Medium):
            canvas = scaled(shape, np.clip(side_of(shape), *effect.sides) / side_of(shape))
            fitted = resized(colours, canvas, cv2.INTER_CUBIC).clip(0, 1)
            drawn = effect.draw(fitted, calm_in(fitted, patches), rng)
            colours = resized(drawn, shape, cv2.INTER_CUBIC).clip(0, 1)
    return colours, remarks


def _overlapped(padded: np.ndarray, margin: int, wrap: Wrap) -> np.ndarray:
    """Removes a tile's margins. Its start fades in from the margin that continued its end, so that the two meet."""
    for axis in np.flatnonzero(wrap):
        padded = np.moveaxis(padded, axis, 0)
        share = np.linspace(1, 0, margin, dtype=np.float32)[:, None, None]
        padded[margin : 2 * margin] += share * (padded[-margin:] - padded[margin : 2 * margin])
        padded = np.moveaxis(padded[margin:-margin], 0, axis)
    return padded


def _feathered(region: np.ndarray | None, colours: np.ndarray) -> np.ndarray | int:
    """The region's weights, which fade inwards from its outline except where that follows an edge."""
    if region is None:
        return 1
    shape, small = shape_of(colours), resized(colours, shrunk_to(shape_of(colours), FEATHER_SIDE))
    spread = smoothed(resized(region, shape_of(small))[..., None], lab_of(small), side_of(shape_of(small)) / 40, 0.02)
    return (
        resized(ramp(spread, 0.5 * spread.max(), 0.9 * spread.max() + 1e-6), shape)
        * resized_mask(region, shape)[..., None]
    )
