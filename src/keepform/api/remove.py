"""`remove`."""

from collections.abc import Sequence
from typing import Unpack

from keepform.api.call import Call, Selecting
from keepform.api.folders import over_folders
from keepform.api.selection import Selection
from keepform.errors import InputError, UsageError
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource
from keepform.operations.remove import OPERATION
from keepform.results import Result


@over_folders("photo")
def remove(
    photo: PictureSource,
    mask: PictureSource | None = None,
    *,
    find: str | Sequence[str] | None = None,
    clear: bool = False,
    shadow: PictureSource | bool = True,
    exact_mask: bool = False,
    avoid_things: bool = False,
    tile: bool = False,
    seed: int = 0,
    **options: Unpack[Selecting],
) -> Result:
    """Replaces an object with background. `shadow`, `exact_mask` and `avoid_things` are as in `move`.

    `find` removes everything of these names, such as "person". Each seed has its own fill, which wraps with `tile`.
    With `clear`, fills the photo's transparent parts instead, and the result is opaque.
    """
    call = Call(OPERATION, locals())
    if clear:
        _check_clear(call.scene.photo, call.selection, shadow)
        return call.one(call.recipe(shadow=None, complete=None), {}, like=Picture(call.scene.photo.pixels[..., :-1]))
    recipe = call.recipe(shadow=shadow is not False, avoid_things=avoid_things or call.selection.mask is None)
    return call.one(recipe, call.mask_from("shadow", shadow) | call.selected(required=True))


def _check_clear(photo: Picture, selection: Selection, shadow: PictureSource | bool) -> None:
    if other := selection.flag if selection else selection.modifier if isinstance(shadow, bool) else "--shadow":
        raise UsageError(f"--clear already selects the transparent parts. Leave out {other}, or --clear.")
    if not photo.has_alpha or photo.pixels[..., -1].min() == photo.peak:
        raise InputError(
            f"--clear fills transparent parts, and {photo.name} has none. Save it with its transparency, as a PNG, "
            "or select with --mask, --point or --box."
        )
    if photo.pixels[..., -1].max() <= photo.peak / 2:
        raise InputError(f"{photo.name} is transparent all over, so --clear has nothing to fill from. Give a photo.")
