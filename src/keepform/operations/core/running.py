"""Running any recipe: the one path that the command line, the Python functions, the studio and `replay` share."""

import os
from collections.abc import Mapping
from dataclasses import replace

from keepform.files.picture import Picture
from keepform.operations.core.declaration import Fitting, Recipe, operation_named
from keepform.operations.core.scene import Scene
from keepform.perception.hub import public_name
from keepform.results import Result
from keepform.results.record import Record, Reference


def made(scene: Scene, recipe: Recipe, inputs: Mapping[str, Picture]) -> Picture:
    """`inputs` are the pictures besides the photo, by role. Masks come from `files.masks.mask_picture`."""
    operation = operation_named(recipe.operation)
    masks = {role: inputs[role].pixels[..., 0] > 0 for role in operation.masks_among(inputs)}
    picture = operation.function(scene, recipe, **{**inputs, **masks})
    # Every result draws on the photo, even one that takes its other metadata from another input.
    return replace(picture, metadata=picture.metadata.crediting(scene.photo.metadata))


def run(scene: Scene, recipe: Recipe, inputs: Mapping[str, Picture]) -> Result:
    """As `made`, with the record from which it can be made again."""
    picture, given, settings = made(scene, recipe, inputs), scene.given, recipe.model_dump(mode="json")
    folders = {"text_model": public_name(model)} if os.path.isdir(model := settings.get("text_model", "")) else {}
    record = Record.of(
        picture,
        recipe.operation,
        settings | folders,
        {"photo": scene.photo, **inputs},
        masks=operation_named(recipe.operation).masks_among(inputs),
        private_settings=folders,
        fitting=(Fitting.checked(preset=given.preset.name) if given else scene.fitting).model_dump(),
        model=Reference(name=given.path.name if given.path else "model", sha256=given.digest) if given else None,
        analysis=scene.analyst.ran if "analyst" in vars(scene) else None,  # without importing it for every edit
    )
    return Result(picture, record)
