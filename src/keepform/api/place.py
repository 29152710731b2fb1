"""`place`."""

from dataclasses import replace
from typing import Unpack

from keepform.api.call import Call, Selecting
from keepform.api.folders import over_folders
from keepform.api.selection import Point, own_cut_out
from keepform.files.reading import PictureSource, read_picture
from keepform.operations.place import OPERATION
from keepform.results import Result


@over_folders("subject", "photo")
def place(
    photo: PictureSource,
    subject: PictureSource,
    mask: PictureSource | None = None,
    *,
    at: Point | None = None,
    scale: float | None = None,
    height: int | None = None,
    strength: float = 0.6,
    shadow: bool = True,
    seed: int = 0,
    **options: Unpack[Selecting],
) -> Result:
    """Cuts the selected object out of `subject` and stands it in the photo, with the middle of its base `at`.

    With nothing selected, that is what a cut-out shows, or else the main subject. `height` is its height in pixels,
    or `scale` multiplies its own size.
    """
    call = Call(OPERATION, locals())
    recipe, picture, selection = call.recipe(), read_picture(subject), call.selection
    if not selection and (alpha := own_cut_out(picture)) is not None:
        selection = replace(selection, mask=alpha)
    return call.one(recipe, {"subject": picture} | call.selected_in(picture, selection))
