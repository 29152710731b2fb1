"""`replay`: making a result again from the recipe in its PNG."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from keepform.api.folders import each_photo
from keepform.api.outputs import Output, check_pictures_writable, destination, holds, is_finished
from keepform.declarations.settings import Fitting
from keepform.errors import InputError
from keepform.files.cache import ModelCache
from keepform.files.namesakes import Listing, list_folder
from keepform.files.paths import is_folder
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource, read_picture
from keepform.perception.analysis.models import DEFAULTS
from keepform.progress import Progress, Step, silent, warn
from keepform.results import Result
from keepform.results.inputs import Inputs
from keepform.results.reading import has_record, read_record
from keepform.results.record import UNCHANGED, Private, Record, sealed_chain
from keepform.results.result import Written
from keepform.results.search import Search
from keepform.runner import Runner, operation_named, operation_names
from keepform.scene.scene import ModelSource, Scene


def replay(
    image: Output,
    *,
    photo: PictureSource | None = None,
    inputs: Sequence[PictureSource] = (),
    model: "ModelSource | None" = None,
    text_model: str | None = None,
    backbone: str | None = None,
    adapters: Output | None = None,
    output: Output | None = None,
    force: bool = False,
    device: str | None = None,
    keep_text: bool = False,
    progress: Progress = silent,
    **models: str | None,
) -> Result | list[Result]:
    """Makes a PNG result again. A folder of results gives a list.

    The photo and other inputs are looked for beside the image, one and two folders up, and in the working folder, and
    are recognised by their pixels. `photo`, `inputs` and the arguments that name models, such as `detector`, say where
    else they are. `backbone` and `adapters` are for results of `keepform.subject`. A chain of edits from the studio
    starts again from its original photo.
    """
    if unknown := models.keys() - DEFAULTS.keys():
        raise TypeError(f"Unexpected keyword arguments: {', '.join(sorted(unknown))}")
    sources = Inputs(photo, inputs, progress)

    def run(image: Path, record: Record, private: Private, found: dict[str, Picture], progress: Progress) -> Result:
        settings = record.settings | private.settings
        if text_model and "text_model" in settings:
            settings["text_model"] = text_model
        if record.operation != "subject":
            private = private.model_copy(update={"analysis": private.analysis | {k: v for k, v in models.items() if v}})
            return _replay_edit(image, record, settings, found, private, model, device, keep_text, progress)
        from keepform import subject
        from keepform.subject.results import recorded

        made = subject.replay(settings, found, backbone=backbone, adapters=adapters, device=device, progress=progress)
        return recorded(made, settings, found)

    def replay_file(image: Path, output: Output | None, progress: Progress) -> Result:
        stored, before = read_record(image), read_picture(image)
        target = None if output is None else destination(output, image.name, "-replay.png")
        chain = sources.chain(stored)
        private, found = (chain[0][-1].private, {}) if chain else sources.of(stored)

        def is_same(path: Path) -> bool:
            """Whether it has the image's pixels, and the metadata that its inputs have now."""
            return holds(before.digest)(path) and (not found or bool(read_record(path).made_from(found, keep_text)))

        if target and is_finished(target, output, force, is_same):
            return Written(target)
        check_pictures_writable([target] if target else [], before, None, force)
        if chain:
            links, original = chain
            for link in links:  # any missing input is named before the first edit runs
                sources.link_inputs(image, link, original)
            picture = original
            for link in links:
                found = sources.link_inputs(image, link, picture)
                picture = (result := run(image, link.record, link.private, found, progress)).picture
            result = replace(result, record=result.record.model_copy(update={"chain": sealed_chain(links, original)}))
        elif stored.record.operation == UNCHANGED:
            result = Result(before.made_by(None, keep_text), stored.record)
        else:
            result = run(image, stored.record, private, found, progress)
        for line in result.report:
            progress(Step(line))
        if result.picture.digest != (private.result or before.digest):
            why = "as it can on a GPU, or on another machine or release"
            warn(progress, f"The replay of {image} differs from it, {why}.")
        return result.save(target, force) if target else result

    if not is_folder(image):
        return replay_file(Path(image), output, progress)
    arguments = {"image": image, "output": output, "progress": progress}
    return each_photo("replay", replay_file, arguments, ["image"], _list_results)


def _list_results(folder: Path, operation: str, output: Path | None, holds_masks: bool) -> Listing:
    """Lists the pictures with recipes in a folder and in its subfolders, where `generate` puts each photo's."""
    results, left_out = dict[str, Path](), dict[Path, str]()
    inner = (
        path for path in sorted(folder.iterdir()) if path.is_dir() and any(map(_may_be_result, path.glob("*.png")))
    )
    for place in (folder, *(path for path in inner if not (output and path.resolve() == output.resolve()))):
        try:
            listing = list_folder(place, operation, output and output / place.relative_to(folder))
        except InputError:  # it holds no pictures
            listing = Listing({}, dict.fromkeys(place.glob("[!.]*"), "holding no result"))
        left_out |= listing.left_out
        left_out.pop(place, None)
        for name, path in listing.photos.items():
            if _may_be_result(path):
                results[str(place.relative_to(folder) / name)] = path
            else:
                left_out[path] = "carrying no recipe"
    if not results:
        raise InputError(f"No picture in {folder} carries a keepform recipe. Only PNG results do.")
    return Listing(results, left_out)


def _may_be_result(path: Path) -> bool:
    try:
        return has_record(path)
    except InputError:
        return path.suffix.lower() == ".png"  # a damaged one fails by name


def _replay_edit(
    path: Path,
    record: Record,
    settings: dict[str, Any],
    found: dict[str, Picture],
    private: Private,
    model: "ModelSource | None",
    device: str | None,
    keep_text: bool,
    progress: Progress,
) -> Result:
    made_with = private.model
    if record.operation not in operation_names():
        raise InputError(f"{path} was made by {record.operation!r}, which this keepform lacks. Upgrade to replay it.")
    try:
        operation = operation_named(record.operation)
        recipe, fitting = operation.recipe.checked(**settings), Fitting.checked(**record.fitting)
        photo, pictures = found["photo"], {role: one for role, one in found.items() if role != "photo"}
        operation.check_roles(pictures)
        sized = (role for role in pictures if getattr(operation.input(role), "of", None) != "canvas")
        if any(found[role].size != operation.size_of(role, recipe, found) for role in sized):
            raise InputError("a mask has the wrong size.")
    except (InputError, KeyError, TypeError) as error:
        raise InputError(f"The recipe in {path} is damaged: {error}") from error
    if made_with and model is None:
        model = next(iter(Search([ModelCache().folder], progress).named(made_with.name, path)), None)
        if model is None:
            raise InputError(f"{path} was made with the model file {made_with.name}. Give it with --model.")
    ran = record.analysis  # None in a recipe from before photos were analysed, which gets the defaults
    models = ran and {role: str(private.analysis.get(role, name)) for role, name in ran.items() if role in DEFAULTS}
    scene = Scene(photo, Fitting() if model else fitting, model, device, progress, models)
    if made_with and scene.given and scene.given.digest != made_with.sha256:
        raise InputError(f"{scene.given.path} is not the model that made {path}. Give that one with --model.")
    return Runner(operation, scene, pictures, keep_text).run(recipe)
