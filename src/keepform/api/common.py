"""What the functions on a photo share: their options, and running a recipe into a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from keepform.api.outputs import Output, check_pictures_writable, destination, is_finished, resumes
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource, read_picture
from keepform.operations.core.declaration import Fitting, Recipe, operation_named
from keepform.operations.core.running import is_result_of, run
from keepform.operations.core.scene import ModelSource, Scene
from keepform.perception.analysis.models import chosen_models
from keepform.progress import Progress, silent
from keepform.results import Result
from keepform.results.result import Written


class Options(TypedDict, total=False):
    output: Output | None  # a file if it has a suffix, else a folder. Without it nothing is written
    force: bool
    preset: str | None
    fit_steps: int | None
    model: "ModelSource | None"
    analysis: bool | None  # False runs no pretrained model to see what is in the photo
    detector: str | None
    encoder: str | None
    device: str | None
    progress: Progress


def open_scene(photo: PictureSource, options: Options, segmenter: str | None = None) -> Scene:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"Unexpected keyword arguments: {', '.join(sorted(unknown))}")
    fitting = Fitting.checked(preset=options.get("preset"), fit_steps=options.get("fit_steps"))
    progress = options.get("progress") or silent
    models = chosen_models(options.get("analysis"), options.get("detector"), options.get("encoder"), segmenter)
    return Scene(read_picture(photo), fitting, options.get("model"), options.get("device"), progress, models)


def open_edit(photo: PictureSource, operation: str, options: Options, segmenter: str | None = None) -> Scene:
    """As `open_scene`, but refuses a taken output before a selection fetches and runs the segmenter."""
    scene = open_scene(photo, options, segmenter)
    if (path := _edit_path(scene, operation, options)) is not None:
        force = options.get("force", False)
        may_exist = force or resumes(options.get("output"), force)
        check_pictures_writable([path], Picture(scene.photo.pixels[:1, :1, :1]), None, may_exist)
    return scene


def _edit_path(scene: Scene, operation: str, options: Options, named: Picture | None = None) -> Path | None:
    output = options.get("output")
    return None if output is None else destination(output, (named or scene.photo).name, f"-{operation}.png")


def finished(path: Path, scene: Scene, recipe: Recipe, inputs: Mapping[str, Picture], options: Options) -> bool:
    """Whether an earlier run on the photo's folder has made this result."""
    output, force = options.get("output"), options.get("force", False)
    return is_finished(path, output, force, lambda path: is_result_of(path, scene, recipe, inputs))


def recipe_for(operation: str, **settings: Any) -> Recipe:
    """None stands for a setting's default."""
    return operation_named(operation).recipe.checked(**settings)


def run_edit(
    scene: Scene,
    recipe: Recipe,
    inputs: Mapping[str, Picture],
    options: Options,
    like: Picture | None = None,
    named: Picture | None = None,
) -> Result:
    """Runs a recipe that makes one picture, of the kind and size of `like` (the photo), and writes it if asked to.

    In a folder, the file is called after `named` (the photo).
    """
    if (path := _edit_path(scene, recipe.operation, options, named)) is None:
        return run(scene, recipe, inputs)
    if finished(path, scene, recipe, inputs, options):
        return Written(path)
    force = options.get("force", False)
    check_pictures_writable([path], like or scene.photo, getattr(recipe, "size", None), force)
    return run(scene, recipe, inputs).save(path, force)
