"""`fit`."""

from typing import Unpack

from keepform.api.call import Selecting, flattened, open_scene, selection_of
from keepform.api.folders import over_folders
from keepform.api.outputs import destination, is_finished, resumes
from keepform.errors import InputError
from keepform.files.atomic import check_writable
from keepform.files.reading import PictureSource
from keepform.structdiff.model import Model


@over_folders("photo")
def fit(
    photo: PictureSource,
    *,
    mask: PictureSource | None = None,
    **options: Unpack[Selecting],
) -> Model:
    """Fits a photo's model into the cache ahead of use. At `compact` and `paper`, it learns a selected subject.

    `output` also saves it as a file, to pass as `model` later. A folder of photos gives a list.
    """
    arguments = flattened(locals())
    selection, output, force = selection_of(arguments), arguments.get("output"), arguments.get("force", False)
    scene = open_scene(arguments)
    path = None if output is None else destination(output, scene.photo.name, ".safetensors")
    if path and path.suffix != ".safetensors":
        raise InputError(f"-o {output}: a model's name ends in .safetensors, and a folder's in a slash.")
    check_writable([path] if path else [], force or resumes(output, force))
    subject, drafter = selection.pick(scene)[0] if selection.is_given() else None, scene.drafter
    if path and is_finished(path, output, force, lambda at: drafter.would_fit(Model.load(at, drafter.device), subject)):
        return Model.load(path, drafter.device)
    model = drafter.model(subject)
    return model.save(path, force) if path else model
