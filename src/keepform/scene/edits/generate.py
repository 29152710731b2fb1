"""Variations: the network drafts arrangements, and the detail pass builds the best of them from the photo."""

from functools import lru_cache

import numpy as np

from keepform.detail.canvas import Canvas
from keepform.detail.rendering import render
from keepform.detail.resampling import Shape, Wrap
from keepform.detail.source import side_of
from keepform.detail.variation import COPY, Variation
from keepform.files.masks import mask_picture
from keepform.files.picture import Picture
from keepform.objects.remnants import completed
from keepform.objects.shadows import with_surroundings
from keepform.perception.hub import SEGMENTER
from keepform.perception.text_image import TextScore
from keepform.progress import Step
from keepform.recipes import Generate
from keepform.scene import costs
from keepform.scene.model import Model
from keepform.scene.scene import Scene
from keepform.scene.text import worded
from keepform.scene.training import GOLDEN

MOST_CANDIDATES = 16  # are drawn while the best is still a copy of the photo


def canvas_shape(scene: Scene, recipe: Generate) -> Shape:
    if recipe.size:
        return recipe.size[1], recipe.size[0]
    return scene.shape if scene.preset.detail else scene.draft_shape()


def check(scene: Scene, recipe: Generate) -> None:
    shape = canvas_shape(scene, recipe)
    request = f"--size {shape[1]}x{shape[0]}" if recipe.size else scene.photo.name
    costs.check_canvas(scene.photo, shape, request)
    costs.check_network(scene.preset, scene.draft_shape(shape) if scene.preset.detail else shape, scene.device, False)


def found_inputs(scene: Scene, segmenter: str) -> dict[str, Picture]:
    """The subject as another segmenter than the default finds it. As an input, it lets a replay do without that one."""
    if not scene.preset.segments or segmenter == SEGMENTER:
        return {}
    return {"mask_found": mask_picture(scene.main_subject(segmenter))}


def generate(
    scene: Scene,
    recipe: Generate,
    mask: np.ndarray | None = None,
    region: np.ndarray | None = None,
    mask_found: np.ndarray | None = None,
) -> Picture:
    check(scene, recipe)
    score = text_score(scene, recipe)
    model, shape = scene.model(mask), canvas_shape(scene, recipe)
    rng = np.random.default_rng([recipe.seed, recipe.index])
    wrap = recipe.tile in ("both", "y"), recipe.tile in ("both", "x")
    if scene.preset.detail:
        if mask is None:
            subject = scene.subject if mask_found is None else scene.kept_whole(mask_found)
        else:
            subject = with_surroundings(scene.source, completed(scene.source, mask))
        canvas = Canvas(scene.source, shape, wrap, subject=subject)
        pixels = render(_best_variation(scene, model, canvas, recipe, rng).refined())
    else:
        pixels = _straight_from_network(scene, model, shape, wrap, recipe, rng)
    if score and recipe.strength:
        with scene.threads(all_cores=True):
            pixels = worded(
                scene, pixels, score, recipe.strength, recipe.text_area if region is None else region, wrap, rng
            )
    return scene.photo.with_floats(pixels)


def text_score(scene: Scene, recipe: Generate) -> TextScore | None:
    """Loaded before the fit, so that a wrong model name costs no time."""
    return _text_score(recipe.text, recipe.text_model, scene.device) if recipe.text else None


_text_score = lru_cache(1)(TextScore)


def _best_variation(
    scene: Scene, model: Model, canvas: Canvas, recipe: Generate, rng: np.random.Generator
) -> Variation:
    # Flaws average out over a large canvas, so there a choice costs more and gains less.
    growth = (side_of(canvas.shape) / side_of(scene.shape)) ** 2
    count, shape = max(1, round(scene.preset.candidates / max(1, growth / 2))), scene.draft_shape(canvas.shape)
    # Left to their flaws, all pictures would stand the subject in the one easiest place.
    aim = (np.random.default_rng(recipe.seed).random() + recipe.index * GOLDEN) % 1
    scored: list[tuple[float, Variation]] = []
    for _ in range(max(1, MOST_CANDIDATES // scene.preset.candidates)):
        for draft in model.draft(shape, rng, count, wrap=canvas.wrap, ancestral=recipe.sampler == "ancestral"):
            variation = Variation(canvas, draft, rng, scene.preset.collage_side, aim)
            scored.append((variation.flaws(), variation))
        if (best := min(scored, key=lambda pair: pair[0])[1]).unchanged <= COPY:
            break
    best.polish(scene.preset.spots)
    return best


def _straight_from_network(
    scene: Scene, model: Model, shape: Shape, wrap: Wrap, recipe: Generate, rng: np.random.Generator
) -> np.ndarray:
    def report(done: int, total: int) -> None:
        scene.progress(Step(f"Sampling picture {recipe.index + 1}", done, total))

    sample = model.draft(shape, rng, wrap=wrap, ancestral=recipe.sampler == "ancestral", on_step=report)[0, ..., :-1]
    colour = scene.source.pixels[..., : scene.photo.colours]
    if (colour == colour[..., :1]).all():  # grey that was saved as RGB
        sample[..., : scene.photo.colours] = sample[..., : scene.photo.colours].mean(2, keepdims=True)
    return sample
