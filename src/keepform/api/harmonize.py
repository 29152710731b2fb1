"""`harmonize`."""

from typing import Unpack

from keepform.api.call import Call, Selecting
from keepform.api.folders import over_folders
from keepform.errors import UsageError
from keepform.files.reading import PictureSource, read_picture
from keepform.operations.harmonize import OPERATION
from keepform.results import Result


@over_folders("composite", "photo")
def harmonize(
    photo: PictureSource,
    composite: PictureSource | None = None,
    mask: PictureSource | None = None,
    *,
    strength: float = 0.6,
    medium: str = "auto",
    seed: int = 0,
    **options: Unpack[Selecting],
) -> Result:
    """Makes the selected object belong in its picture: `harmonize(composite, mask=mask)`.

    Given two pictures, the first is the scene without the object. With `medium` "photo", only the object's exposure,
    white balance, contrast, focus and grain change. With "painting" it is repainted, and "auto" tells which it is.
    """
    call = Call(OPERATION, locals())
    recipe, inputs = call.recipe(), {} if composite is None else {"composite": read_picture(composite)}
    pasted = inputs.get("composite", call.scene.photo)
    if not call.selection:
        raise UsageError("Say which object was pasted: give --mask, --point or --box.")
    return call.one(recipe, inputs | call.selected_in(pasted), like=pasted)
