"""What the functions on a photo share: their options, and where results go."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from keepform.errors import InputError
from keepform.files.atomic import check_writable
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource, pictures_in, read_picture
from keepform.files.writing import format_for
from keepform.operations.core.declaration import Fitting, Recipe, operation_named
from keepform.operations.core.running import run
from keepform.operations.core.scene import ModelSource, Scene
from keepform.perception.analysis.models import chosen_models
from keepform.progress import Progress, silent
from keepform.results import Result

Output = str | os.PathLike[str]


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
        check_pictures_writable([path], Picture(scene.photo.pixels[:1, :1, :1]), None, options.get("force", False))
    return scene


def _edit_path(scene: Scene, operation: str, options: Options, named: Picture | None = None) -> Path | None:
    output = options.get("output")
    return None if output is None else destination(output, f"{stem_of(named or scene.photo)}-{operation}.png")


def is_folder(source: PictureSource) -> bool:
    return isinstance(source, str | os.PathLike) and os.path.isdir(source)


def photos_of(source: PictureSource, output: Output | None, single: Mapping[str, object]) -> dict[str, PictureSource]:
    """The photo under the name "", or a folder's photos under names of their own. `single` are flags for one photo."""
    if not isinstance(source, str | os.PathLike) or not is_folder(source):
        return {"": source}
    if flags := [flag for flag, value in single.items() if value is not None]:
        raise InputError(f"{flags[0]} belongs to one photo, and {source} is a folder. Give a photo.")
    if output is not None and names_a_file(output):
        raise InputError(f"-o {output} is a file, and {source} is a folder of photos. Give a folder.")
    paths = pictures_in(Path(source))
    stems = [path.stem.casefold() for path in paths]
    return {path.stem if stems.count(path.stem.casefold()) == 1 else path.name: path for path in paths}


def names_a_file(output: Output) -> bool:
    return bool(Path(output).suffix) and not os.fspath(output).endswith(("/", os.sep)) and not os.path.isdir(output)


def destination(output: Output, name: str) -> Path:
    return Path(output) if names_a_file(output) else Path(output) / name


def stem_of(picture: Picture) -> str:
    return Path(picture.name).stem


def check_pictures_writable(paths: list[Path], like: Picture, size: tuple[int, int] | None, force: bool) -> None:
    for path in paths:
        format_for(path, size or like.size, like.has_alpha)
    check_writable(paths, force)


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
    force = options.get("force", False)
    check_pictures_writable([path], like or scene.photo, getattr(recipe, "size", None), force)
    return run(scene, recipe, inputs).save(path, force)
