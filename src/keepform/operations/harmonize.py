"""Making a pasted object belong: by light, focus and grain in a photograph, and by repainting in a painting."""

from dataclasses import replace
from typing import Annotated, Literal

import cv2
import numpy as np

from keepform import limits
from keepform.declarations.flags import Flag
from keepform.declarations.operation import Input, Needs, Operation, Outcome, Selected
from keepform.declarations.settings import Recipe, Strength
from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.files.source_type import SourceType
from keepform.imaging.histograms import transported
from keepform.imaging.resampling import Shape, blurred, dilated, distance_to, push_pull, resized, shape_of
from keepform.imaging.windows import bounds
from keepform.objects.lighting import USUAL_STRENGTH, object_light, relighting, scene_light, shown_in
from keepform.objects.optics import in_focus_and_grain
from keepform.perception.analysis.analyst import Analyst
from keepform.perception.medium import is_painting, may_be_painting
from keepform.scene.direct import from_sketch
from keepform.scene.scene import Scene
from keepform.synthesis.repainting import Repainter
from keepform.synthesis.source import Source, shrunk_to, side_of
from keepform.synthesis.styling import solid

EDGE = 1 / 100  # of the side: how far beyond the mask a repainting fades out
MOST_GAIN = 3
FITS = "The object's light already fits. A higher --strength draws it towards its surroundings anyway."
PLAIN = "A plain backdrop tells of no light, so the object keeps its own."


class Harmonize(Recipe):
    strength: Annotated[Strength, Flag("How much of its own look the object gives up, from 0 to 1.")] = 0.6
    medium: Annotated[
        Literal["auto", "photo", "painting"], Flag("photo matches light, focus and grain; painting repaints.")
    ] = "auto"


def harmonize(scene: Scene, recipe: Harmonize, mask: np.ndarray, composite: Picture | None = None) -> Outcome:
    """Without `composite`, the photo is the composite, and what surrounds the object is the scene."""
    composite, rng = composite or scene.photo, np.random.default_rng(recipe.seed)
    limits.check_canvas(composite, shape_of(mask), composite.name, copies=3)
    around = shown_in(scene.photo) & ~mask if composite.digest == scene.photo.digest else shown_in(scene.photo)
    if around.mean() < 0.01:
        raise InputError(f"Too little of {scene.photo.name} is left around the object to match. Is the mask inverted?")
    # Colours are compared in the composite's own format, without transparency.
    opaque, photo = (replace(one, pixels=one.pixels[..., : one.colours]) for one in (composite, scene.photo))
    pixels, source = opaque.floats(), Source(photo.like(opaque).floats(), opaque.colours)
    if not recipe.strength or not (mask := mask & shown_in(composite)).any():
        return Outcome(composite)
    painted, report = recipe.medium == "painting", list[str]()
    if recipe.medium == "auto" and scene.preset.detail:
        painted, report = _judge_medium(scene, source, around)
    weight = np.clip(1 - distance_to(mask) / _edge(shape_of(mask)), 0, 1)
    if not scene.preset.detail:  # the paper's way: the scene's network redraws the object (Eq. 3)
        sketch = composite.like(scene.photo).floats()
        drawn = from_sketch(scene, sketch, 1 - recipe.strength / 3, rng, firm=True).picture
        matched = resized(drawn.like(opaque).floats(), shape_of(mask), cv2.INTER_CUBIC)
    elif painted:
        canvas = source if around.all() else Source(solid(np.dstack([source.pixels, around])), source.colours)
        matched = _repainted(pixels, mask, canvas, recipe.strength, rng)
    else:
        same = composite.digest == scene.photo.digest
        analyst = scene.analyst if same else Analyst(composite, scene.models, scene.device, scene.progress)
        light = scene_light(source.pixels, around, mask, scene.analyst)
        change = relighting(
            object_light(pixels, mask, analyst if light and light.skin is not None else None), light, recipe.strength
        )
        window, matched, weight = bounds(mask, 8), pixels.copy(), np.zeros_like(weight)
        amount = min(1.0, recipe.strength / USUAL_STRENGTH)
        matched[window] = in_focus_and_grain(change(pixels[window]), mask[window], source.pixels, around, amount, rng)
        weight[window] = _object_share(pixels[window], mask[window])
        report += change.report() or [FITS if light else PLAIN]

    changed = opaque.with_floats(pixels + weight[..., None] * (matched - pixels)).pixels
    if composite.has_alpha:
        changed = np.dstack([changed, composite.pixels[..., -1]]) * (composite.pixels[..., -1:] > 0)
    return Outcome(replace(composite, pixels=changed), report)


def _edge(shape: Shape) -> float:
    return max(2.0, EDGE * side_of(shape))


def _judge_medium(scene: Scene, source: Source, around: np.ndarray) -> tuple[bool, list[str]]:
    """Returns whether it is a painting, and a report. In doubt it is a photograph, since that changes less."""
    if not may_be_painting(source, around):
        return False, []
    if (name := scene.analyst.model("namer")) and is_painting(scene.analyst.image, name, scene.device):
        return True, [f"{scene.photo.name} looks like a painting. If it is not, give --medium photo."]
    return False, [f"{scene.photo.name} is taken for a photograph. If it is not, give --medium painting."]


def _object_share(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Returns the mask as weights, less the background that a loose one takes in, which would turn into a halo."""
    unlike = np.linalg.norm(pixels - push_pull(pixels, ~dilated(mask, 1)), axis=2)
    depth = distance_to(~mask) / (0.03 * np.sqrt(mask.sum()) + 1)
    return blurred(mask, 0.6) * blurred(np.maximum(5 * unlike - 0.2, depth - 1).clip(0, 1), 0.7)


def _repainted(
    pixels: np.ndarray, mask: np.ndarray, source: Source, strength: float, rng: np.random.Generator
) -> np.ndarray:
    shape = shape_of(mask)
    zoom = side_of(shape) / side_of(source.shape)

    # 1. Palette: part of the optimal transport to the photo's colours.
    toned, own = pixels.copy(), pixels[mask]
    toned[mask] = own + 0.7 * strength * (transported(own, source.at(shrunk_to(source.shape, 160)), rounds=5) - own)

    # 2. Texture: the high frequencies of the photo's nearest patches, in place of most of the object's own.
    window = bounds(mask, round(_edge(shape)) + 16)
    content = toned[window]
    repainter, sigma = Repainter(source, shape_of(content), rng, zoom), 1.2 * max(1.0, side_of(shape) / 400)
    for _ in range(2):
        painted = repainter.project(content, 1.0, mask[window], soft=True)
    strokes, photo = (one - blurred(one, sigma) for one in (painted, repainter.photo(1.0)))
    # Voting averages several patches, which weakens their strokes.
    gain = min(MOST_GAIN, np.abs(photo).mean() / (np.abs(strokes[mask[window]]).mean() + 1e-6))
    detail = gain * strokes + cv2.bilateralFilter(content, -1, 0.35, sigma).reshape(content.shape) - content
    toned[window] += min(1, 1.5 * strength) * detail + 0.35 * strength * blurred(painted - content, sigma)
    return toned


OPERATION = Operation(
    Harmonize,
    (Input("composite", required=False), Selected("mask", "the pasted object", of="composite")),
    harmonize,
    source_type=SourceType.COMPOSITE,
    direct=harmonize,
    needs=lambda recipe, roles: Needs(analysis=recipe.medium != "painting"),
)
