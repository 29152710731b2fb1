"""Running any recipe: the one path that the command line, the Python functions and `replay` share."""

import importlib
import os
from collections.abc import Callable, Mapping

from keepform.files.picture import Picture
from keepform.perception.features import public_name
from keepform.recipes import Fitting, Recipe, is_mask
from keepform.results import Result
from keepform.results.record import Record, Reference
from keepform.scene.scene import Scene


def edit_named(operation: str) -> Callable[..., Picture]:
    """Imported on use: some edits need pretrained models, whose libraries take seconds to load."""
    return getattr(importlib.import_module(f"keepform.scene.edits.{operation}"), operation)


def run(scene: Scene, recipe: Recipe, inputs: Mapping[str, Picture]) -> Result:
    """`inputs` are the pictures besides the photo, by role. Masks come from `files.masks.mask_picture`."""
    arguments = {role: picture.pixels[..., 0] > 0 if is_mask(role) else picture for role, picture in inputs.items()}
    with scene.threads():
        picture = edit_named(recipe.operation)(scene, recipe, **arguments)
    given, settings = scene.given, recipe.model_dump(mode="json")
    folders = {"text_model": public_name(model)} if os.path.isdir(model := settings.get("text_model", "")) else {}
    record = Record.of(
        picture,
        recipe.operation,
        settings | folders,
        {"photo": scene.photo, **inputs},
        private_settings=folders,
        fitting=(Fitting.checked(preset=given.preset.name) if given else scene.fitting).model_dump(),
        model=Reference(name=given.path.name if given.path else "model", sha256=given.digest) if given else None,
    )
    return Result(picture, record)
