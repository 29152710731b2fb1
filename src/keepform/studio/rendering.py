"""From a recipe and its files to a result, by the same path as the command line."""

import functools
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from keepform.files.masks import mask_picture
from keepform.files.picture import Picture
from keepform.operations.core import running
from keepform.operations.core.declaration import Recipe, operation_named
from keepform.operations.core.previews import preview
from keepform.operations.core.scene import Scene
from keepform.perception.analysis.models import chosen_models
from keepform.progress import Progress, Step
from keepform.results import Result
from keepform.studio.display import encoded
from keepform.studio.drawings import mask_in
from keepform.studio.jobs import Run
from keepform.studio.launch import Launch
from keepform.studio.orders import Background, Subject
from keepform.studio.workspace import decoded

if TYPE_CHECKING:
    from keepform.subject import SubjectPipeline

Files = Mapping[str, Path]  # by role, the photo among them


@dataclass(frozen=True)
class Rendered:
    picture: Picture
    png: bytes
    screen: bytes  # the copy that the page shows


class NeedsFit(Exception):
    """The edit asked for the photo's network or its analysis, as `paint` does for flat paint."""


class _Analysed(Scene):
    @property
    def drafter(self) -> NoReturn:
        raise NeedsFit


class _Unfitted(_Analysed):
    @property
    def analyst(self) -> NoReturn:
        raise NeedsFit


def render_unfitted(launch: Launch, recipe: Recipe, files: Files, run: Run) -> Rendered:
    """Raises `NeedsFit` instead of starting a fit, which other edits would have to wait for."""
    scene = _Unfitted(decoded(files["photo"]), launch.fitting, progress=run.progress)
    scene.device = launch.device  # given to the constructor, it would be checked by the drafter
    result = _result(scene, recipe, _inputs(scene.photo, recipe, files))
    run.show(scene.photo, result.picture)
    return _rendered(result)


def render_analysed(launch: Launch, recipe: Recipe, files: Files, progress: Progress) -> Rendered | None:
    """For a `Child`. None if the edit turns out to need a fit, as a tile of a scene does."""
    try:
        return _render_in(_scene(_Analysed, launch, files["photo"]), recipe, files, progress)
    except NeedsFit:
        return None


def render_with_network(launch: Launch, recipe: Recipe, files: Files, progress: Progress) -> Rendered:
    """For a `Child`, which keeps the last photo's model between calls."""
    if isinstance(recipe, Subject):
        return _subject(launch, recipe, files, progress)
    return _render_in(_scene(Scene, launch, files["photo"]), recipe, files, progress)


def background(recipe: Background, files: Files) -> Picture:
    photo, removal = decoded(files["photo"]), operation_named("remove").recipe.checked(**recipe.model_dump())
    return preview(Scene(photo), removal, _inputs(photo, removal, files))


@functools.cache
def load_kernels() -> None:
    """Erases a dot from noise, so that the user's first stroke does not wait for Numba."""
    noise = Picture(np.random.default_rng(0).integers(100, 140, (96, 96, 3), np.uint8))
    dot = mask_picture(np.hypot(*(np.indices((96, 96)) - 48)) < 12)
    running.made(Scene(noise), operation_named("remove").recipe.checked(), {"mask": dot})


def _render_in(scene: Scene, recipe: Recipe, files: Files, progress: Progress) -> Rendered:
    scene.progress = progress
    return _rendered(_result(scene, recipe, _inputs(scene.photo, recipe, files)))


def _result(scene: Scene, recipe: Recipe, inputs: Mapping[str, Picture]) -> Result:
    scene.progress(Step("Rendering", 0, 1))
    return running.run(scene, recipe, inputs)


def _rendered(result: Result) -> Rendered:
    with ThreadPoolExecutor(1) as aside:
        screen = aside.submit(encoded, result.picture)
        return Rendered(result.picture, result.png(), screen.result())


def _inputs(photo: Picture, recipe: Recipe, files: Files) -> dict[str, Picture]:
    operation, roles = operation_named(recipe.operation), [role for role in files if role != "photo"]
    masks = operation.masks_among(roles)
    inputs = {role: decoded(files[role], packed=role.startswith("map")) for role in roles if role not in masks}
    for role in masks:
        inputs[role] = mask_picture(mask_in(files[role], operation.size_of(role, recipe, {"photo": photo, **inputs})))
    return inputs


@functools.lru_cache(1)
def _scene(kind: type[Scene], launch: Launch, photo: Path) -> Scene:
    scene = kind(decoded(photo), launch.fitting, analysis=chosen_models(segmenter=launch.segmenter))
    scene.device = launch.device
    return scene


def _subject(launch: Launch, recipe: Subject, files: Files, progress: Progress) -> Rendered:
    result = _pipeline(launch).generate(
        files["photo"],
        recipe.prompt,
        edges=files.get("edges"),
        edges_only=recipe.edges_only,
        seed=recipe.seed,
        progress=progress,
    )
    progress(Step(" ".join([result.way, *result.report])))
    picture = result.picture or result.edges
    with tempfile.TemporaryDirectory() as folder:
        return Rendered(picture, result.save(Path(folder, "result.png"))[0].read_bytes(), encoded(picture))


@functools.lru_cache(1)
def _pipeline(launch: Launch) -> "SubjectPipeline":
    from keepform.subject import SubjectPipeline

    return SubjectPipeline(launch.backbone, launch.adapters, device=launch.device, quantize=launch.quantize)
