"""Running any recipe: the one path that the command line, the Python functions and `replay` share."""

import importlib
from collections.abc import Callable, Mapping

from keepform.files.picture import Picture
from keepform.perception.features import public_name
from keepform.recipes import Fitting, Recipe, is_mask
from keepform.results import Record, Reference, Result
from keepform.scene.scene import Scene


def edit_named(operation: str) -> Callable[..., Picture]:
    """Imported on use: some edits need pretrained models, whose libraries take seconds to load."""
    return getattr(importlib.import_module(f"keepform.scene.edits.{operation}"), operation)


def run(scene: Scene, recipe: Recipe, inputs: Mapping[str, Picture]) -> Result:
    """`inputs` are the pictures besides the photo, by role. Masks come from `files.masks.mask_picture`."""
    arguments = {role: picture.pixels[..., 0] > 0 if is_mask(role) else picture for role, picture in inputs.items()}
    with scene.threads():
        picture = edit_named(recipe.operation)(scene, recipe, **arguments)
    given = scene.given
    record = Record(
        operation=recipe.operation,
        settings=_shareable(recipe),
        inputs={role: Reference.to(role, source) for role, source in {"photo": scene.photo, **inputs}.items()},
        fitting=(Fitting.checked(preset=given.preset.name) if given else scene.fitting).model_dump(),
        model=Reference(name=given.path.name if given.path else "model", sha256=given.digest) if given else None,
        result=picture.digest,
    )
    return Result(picture, record)


def _shareable(recipe: Recipe) -> dict[str, object]:
    """A model's folder is named without the folders above it."""
    settings = recipe.model_dump(mode="json")
    if "text_model" in settings:
        settings["text_model"] = public_name(settings["text_model"])
    return settings
