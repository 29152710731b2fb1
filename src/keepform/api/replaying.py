"""`replay`: making a result again from the recipe in its PNG."""

import inspect
import os
import warnings
from collections.abc import Sequence
from pathlib import Path

from keepform.api.common import Output, check_pictures_writable, destination, is_folder, photos_of
from keepform.errors import InputError
from keepform.files.cache import ModelCache
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource, read_picture
from keepform.progress import Progress, Step, silent
from keepform.recipes import RECIPES, Fitting, is_mask
from keepform.results import Record, Reference, Result, has_record, read_record
from keepform.scene.operations import edit_named, run
from keepform.scene.scene import ModelSource, Scene


def replay(
    image: Output,
    *,
    photo: PictureSource | None = None,
    inputs: Sequence[PictureSource] = (),
    model: ModelSource | None = None,
    text_model: str | None = None,
    backbone: str | None = None,
    adapters: Output | None = None,
    output: Output | None = None,
    force: bool = False,
    device: str | None = None,
    progress: Progress = silent,
) -> Result | list[Result]:
    """Makes a PNG result again. A folder of results gives a list.

    The photo and other inputs are looked for by name beside the image, one and two folders up, and in the working
    folder, and are checked by their pixels' hash. `photo`, `inputs`, `model` and `text_model` say where else they
    are. `backbone` and `adapters` are for results of `keepform.subject`.
    """
    images = {name: Path(str(path)) for name, path in photos_of(image, output, {}).items()}
    plans = []
    for path in images.values():
        if "" not in images and not has_record(path):
            progress(Step(f"Skipping {path}, which carries no recipe."))
            continue
        record = read_record(path)
        if text_model and "text_model" in record.settings:
            record.settings["text_model"] = text_model
        target = None if output is None else destination(output, f"{path.stem}-replay.png")
        check_pictures_writable([target] if target else [], read_picture(path), None, force)
        _find_inputs(record, path, photo, inputs)
        plans.append((path, record, target))
    if not plans:
        raise InputError(f"No picture in {image} carries a keepform recipe. Only PNG results do.")
    results = []
    for path, record, target in plans:
        found = _find_inputs(record, path, photo, inputs)
        if record.operation == "subject":
            from keepform import subject

            again = subject.replay(
                record.settings, found, backbone=backbone, adapters=adapters, device=device, progress=progress
            )
            result = Result(again, record)
        else:
            result = _replay_edit(record, path, found, model, device, progress)
        if record.result not in (None, result.picture.digest):
            remark = f"The replay of {path} differs from it, as it can on a GPU, or on another machine or release."
            if progress is silent:
                warnings.warn(remark, stacklevel=2)
            progress(Step(remark))
        results.append(result.save(target, force) if target else result)
    return results[0] if "" in images else results


def _replay_edit(
    record: Record,
    path: Path,
    found: dict[str, Picture],
    model: ModelSource | None,
    device: str | None,
    progress: Progress,
) -> Result:
    if record.operation not in RECIPES:
        raise InputError(f"{path} was made by {record.operation!r}, which this keepform lacks. Upgrade to replay it.")
    try:
        recipe, fitting = RECIPES[record.operation].checked(**record.settings), Fitting.checked(**record.fitting)
        photo = found.pop("photo")
        inspect.signature(edit_named(record.operation)).bind(None, recipe, **found)
        masked = found.get("subject") or found.get("composite") or photo
        sizes = {picture.size for role, picture in found.items() if is_mask(role) and role != "region"}
        if sizes - {masked.size}:
            raise InputError("a mask has the wrong size.")
    except (InputError, KeyError, TypeError) as error:
        raise InputError(f"The recipe in {path} is damaged: {error}") from error
    if record.model and model is None:
        model = next(iter(_nearby(record.model, path, [ModelCache().folder])), None)
        if model is None:
            raise InputError(f"{path} was made with the model file {record.model.name}. Give it with --model.")
    scene = Scene(photo, Fitting() if model else fitting, model, device, progress)
    if record.model and scene.given and scene.given.digest != record.model.sha256:
        raise InputError(f"{scene.given.path} is not the model that made {path}. Give that one with --model.")
    return run(scene, recipe, found)


def _find_inputs(
    record: Record, image: Path, photo: PictureSource | None, others: Sequence[PictureSource]
) -> dict[str, Picture]:
    given = [source for source in (photo, *others) if source is not None]
    folders = [Path(str(source)) for source in given if is_folder(source)]
    offered = [read_picture(s) for s in given if not is_folder(s)]
    found = {}
    for role, reference in record.inputs.items():
        flag = "--photo" if role == "photo" else "--input"
        named = role == "photo" and photo is not None and not folders
        nearby = [] if named else _nearby(reference, image, folders)
        picture = reference.embedded() or next((p for p in offered if p.digest == reference.sha256), None)
        picture = picture or next((p for p in map(_readable, nearby) if p and p.digest == reference.sha256), None)
        if picture is None:
            other = offered[0].name if named else nearby[0] if nearby else None
            problem = f"and {other} has other pixels" if other else "which is not beside it"
            raise InputError(f"{image} was made from the {role} {reference.name}, {problem}. Give it with {flag}.")
        found[role] = picture
    return found


def _nearby(reference: Reference, image: Path, folders: list[Path]) -> list[Path]:
    places = [*folders, *image.absolute().parents[:3], Path()]
    return [path for place in places if os.path.isfile(path := place / Path(reference.name).name)]


def _readable(path: Path) -> Picture | None:
    try:
        return read_picture(path)
    except InputError:
        return None
