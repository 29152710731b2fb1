"""From a recipe and its files to a result, by the same path as the command line."""

import functools
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from keepform.declarations.settings import Recipe
from keepform.files.masks import mask_picture
from keepform.files.picture import Picture
from keepform.operations.outpaint import canvas_for
from keepform.perception.analysis.models import chosen_models
from keepform.progress import Progress, Step
from keepform.results import Doubt, Result
from keepform.runner import Runner, operation_named
from keepform.scene.scene import Scene
from keepform.studio.display import encoded
from keepform.studio.drawings import mask_in
from keepform.studio.jobs import Relay, Run
from keepform.studio.launch import Launch
from keepform.studio.orders import Background, Subject
from keepform.studio.previews import preview
from keepform.studio.workspace import decoded

if TYPE_CHECKING:
    from keepform.subject import SubjectPipeline

Files = Mapping[str, Path]  # by role, the photo among them


@dataclass(frozen=True)
class Rendered:
    picture: Picture
    png: bytes
    screen: bytes  # the copy that the page shows
    report: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()


_relay = Relay()


def render_unfitted(launch: Launch, recipe: Recipe, files: Files, run: Run) -> Rendered:
    """Renders a quick edit in the studio's own process."""
    scene = _scene(launch, files["photo"], run.progress)
    result = _result(_runner(recipe, scene, files), recipe)
    run.show(scene.photo, result.picture)
    return _rendered(result)


def render_in_child(launch: Launch, recipe: Recipe, files: Files, progress: Progress) -> Rendered:
    """Renders in a `Child`, which keeps what the last job prepared for the next picture of the same edit."""
    if isinstance(recipe, Subject):
        return _subject(launch, recipe, files, progress)
    _relay.listener = progress
    return _rendered(_result(_kept_runner(launch, recipe.shared(), tuple(files.items())), recipe))


def corner_on(launch: Launch, size: tuple[int, int], photo: Path, progress: Progress) -> tuple[int, int]:
    """Returns where `outpaint --aspect` puts the photo on a canvas of this size."""
    return canvas_for(_scene(launch, photo, progress), size, None)[1]


def background(recipe: Background, files: Files) -> Picture:
    photo, removal = decoded(files["photo"]), operation_named("remove").recipe.checked(**recipe.model_dump())
    return preview(Scene(photo), removal, _inputs(photo, removal, files))


@functools.cache
def load_kernels() -> None:
    """Erases a dot from noise, so that the user's first stroke does not wait for Numba."""
    noise = Picture(np.random.default_rng(0).integers(100, 140, (96, 96, 3), np.uint8))
    dot = mask_picture(np.hypot(*(np.indices((96, 96)) - 48)) < 12)
    removal = operation_named("remove")
    Runner(removal, Scene(noise), {"mask": dot}).outcome(removal.recipe())


def _runner(recipe: Recipe, scene: Scene, files: Files) -> Runner:
    return Runner(operation_named(recipe.operation), scene, _inputs(scene.photo, recipe, files))


@functools.lru_cache(1)
def _kept_runner(launch: Launch, shared: Recipe, files: tuple[tuple[str, Path], ...]) -> Runner:
    return _runner(shared, _scene(launch, dict(files)["photo"], _relay), dict(files))


def _scene(launch: Launch, photo: Path, progress: Progress) -> Scene:
    models = chosen_models(segmenter=launch.segmenter)
    return Scene(decoded(photo), launch.fitting, None, launch.device, progress, models)


def _result(runner: Runner, recipe: Recipe) -> Result:
    runner.scene.progress(Step("Rendering", 0, 1))
    return runner.run(recipe)


def _rendered(result: Result) -> Rendered:
    with ThreadPoolExecutor(1) as aside:
        screen = aside.submit(encoded, result.picture)
        return Rendered(result.picture, result.png(), screen.result(), result.report, result.doubts)


def _inputs(photo: Picture, recipe: Recipe, files: Files) -> dict[str, Picture]:
    operation, roles = operation_named(recipe.operation), [role for role in files if role != "photo"]
    masks = operation.masks_among(roles)
    inputs = {role: decoded(files[role], packed=role.startswith("map")) for role in roles if role not in masks}
    for role in masks:
        inputs[role] = mask_picture(mask_in(files[role], operation.size_of(role, recipe, {"photo": photo, **inputs})))
    return inputs


def _subject(launch: Launch, recipe: Subject, files: Files, progress: Progress) -> Rendered:
    result = _pipeline(launch).generate(
        files["photo"],
        recipe.prompt,
        edges=files.get("edges"),
        edges_only=recipe.edges_only,
        seed=recipe.seed,
        progress=progress,
    )
    return _rendered(replace(result.result(), report=(" ".join([result.way, *result.report]),)))


@functools.lru_cache(1)
def _pipeline(launch: Launch) -> "SubjectPipeline":
    from keepform.subject import SubjectPipeline

    return SubjectPipeline(launch.backbone, launch.adapters, device=launch.device, quantize=launch.quantize)
