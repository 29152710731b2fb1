"""`cutout`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from keepform.api.call import Call, Selecting
from keepform.api.folders import over_folders
from keepform.api.selection import own_cut_out
from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource
from keepform.operations.cutout import OPERATION
from keepform.results import Result


@over_folders("photo")
def cutout(
    photo: PictureSource,
    mask: PictureSource | None = None,
    *,
    find: str | Sequence[str] | None = None,
    background: str | None = None,
    size: tuple[int, int] | None = None,
    margin: float | None = None,
    shadow: bool = False,
    exact_mask: bool = False,
    **options: Unpack[Selecting],
) -> Result:
    """Cuts out the selected object; with nothing selected, what a cut-out shows, or else everything in front.

    It stays in place, on transparency. A `background` colour, a `size` or a `margin` centre it instead, on a canvas
    of `size` (1600 x 1600) with `margin` (0.075) of the shorter side left free. `shadow` adds a soft one.
    `exact_mask` is as in `move`.
    """
    call = Call(OPERATION, locals())
    recipe, picture, selection = call.recipe(), call.scene.photo, call.selection
    like = Picture(np.zeros((1, 1, 3 if background else 4), np.uint8))
    call.check_output(call.paths(), like, recipe.frame or picture.size)
    if picture.has_alpha and picture.pixels[..., -1].max() <= picture.peak / 2:
        raise InputError(f"{picture.name} is transparent all over. Give a photo.")
    if not selection and (alpha := own_cut_out(picture)) is not None:
        if not selection.modifier:
            return call.one(recipe, {}, like)
        selection = replace(selection, mask=alpha)
    return call.one(recipe, call.selected_in(picture, selection), like)
