"""Running any recipe: the one path that the command line, the Python functions, the studio and `replay` share."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from keepform.files.picture import Picture
from keepform.operations.core.declaration import Fitting, Recipe, operation_named
from keepform.operations.core.scene import Scene
from keepform.perception.hub import public_name
from keepform.results import Result
from keepform.results.reading import is_whole, read_record
from keepform.results.record import Record, Reference
from keepform.results.sealing import key_of


def made(scene: Scene, recipe: Recipe, inputs: Mapping[str, Picture]) -> Picture:
    """`inputs` are the pictures besides the photo, by role. Masks come from `files.masks.mask_picture`."""
    operation = operation_named(recipe.operation)
    masks = {role: inputs[role].pixels[..., 0] > 0 for role in operation.masks_among(inputs)}
    picture = operation.function(scene, recipe, **{**inputs, **masks})
    # Every result draws on the photo, even one that takes its other metadata from another input.
    return replace(picture, metadata=picture.metadata.crediting(scene.photo.metadata))


def run(scene: Scene, recipe: Recipe, inputs: Mapping[str, Picture]) -> Result:
    """As `made`, with the record from which it can be made again."""
    picture, given, (settings, folders) = made(scene, recipe, inputs), scene.given, _settings(recipe)
    record = Record.of(
        picture,
        recipe.operation,
        settings,
        {"photo": scene.photo, **inputs},
        masks=operation_named(recipe.operation).masks_among(inputs),
        private_settings=folders,
        fitting=_fitting(scene),
        model=Reference(name=given.path.name if given.path else "model", sha256=given.digest) if given else None,
        analysis=scene.analyst.ran if "analyst" in vars(scene) else None,  # without importing it for every edit
    )
    return Result(picture, record)


def is_result_of(path: Path, scene: Scene, recipe: Recipe, inputs: Mapping[str, Picture]) -> bool:
    """Whether the PNG's record says that `run` made it from these. Its pixels are not decoded."""
    record = (stored := read_record(path)).record
    if not (is_whole(path) and record.sealed and (private := stored.opened(key_of(scene.photo)))):
        return False
    digests = {role: one.sha256 for role, one in private.inputs.items()}
    digests |= {role: mask.digest for role, mask in stored.masks(private).items()}
    # Some of the models may have been out of reach, or none asked.
    ran = scene.models if record.analysis is None else record.analysis | private.analysis
    return (
        (record.operation, record.settings | private.settings) == (recipe.operation, _settings(recipe)[0])
        and Fitting.checked(**record.fitting).model_dump() == _fitting(scene)
        and digests == {role: picture.digest for role, picture in inputs.items()}
        and ran.items() <= scene.models.items()
        and bool(ran) == bool(scene.models)
    )


def _settings(recipe: Recipe) -> tuple[dict[str, Any], dict[str, str]]:
    """As they are recorded: all of them, and those that name a local folder."""
    settings = recipe.model_dump(mode="json")
    folders = {"text_model": public_name(model)} if os.path.isdir(model := settings.get("text_model", "")) else {}
    return settings | folders, folders


def _fitting(scene: Scene) -> dict[str, Any]:
    return (Fitting.checked(preset=scene.given.preset.name) if scene.given else scene.fitting).model_dump()
