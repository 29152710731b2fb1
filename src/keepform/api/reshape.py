"""`reshape`."""

from typing import Unpack

from keepform.api.call import Call, Selecting
from keepform.api.folders import over_folders
from keepform.files.reading import PictureSource
from keepform.operations.reshape import OPERATION
from keepform.results import Result


@over_folders("photo")
def reshape(
    photo: PictureSource,
    mask: PictureSource | None = None,
    *,
    to: PictureSource,
    seed: int = 0,
    **options: Unpack[Selecting],
) -> Result:
    """Gives an object the outline of the mask `to`."""
    call = Call(OPERATION, locals())
    return call.one(call.recipe(), call.mask_from("outline", to) | call.selected(required=True))
