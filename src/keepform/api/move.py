"""`move`."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from keepform.api.call import Call, Selecting, flattened, selection_of
from keepform.api.folders import over_folders
from keepform.api.selection import Point
from keepform.declarations.operation import numbered
from keepform.errors import UsageError
from keepform.files.reading import PictureSource
from keepform.operations.move import OPERATION, Moved
from keepform.placement import Placement
from keepform.results import Result


@over_folders("photo")
def move(
    photo: PictureSource,
    mask: PictureSource | Sequence[PictureSource] | None = None,
    *,
    find: str | Sequence[str] | None = None,
    by: Point | Sequence[Point] = (0, 0),
    scale: float | Sequence[float] = 1.0,
    rotate: float | Sequence[float] = 0.0,
    flip: bool | Sequence[bool] = False,
    anchor: str = "base",
    copy: bool = False,
    shadow: PictureSource | bool = True,
    exact_mask: bool = False,
    avoid_things: bool = False,
    seed: int = 0,
    **options: Unpack[Selecting],
) -> Result:
    """Shifts, scales, turns (degrees, clockwise) or flips an object. With `copy`, the original stays too.

    Lists for `by`, `scale`, `rotate` or `flip` put one object in several places, or each of a list of masks in its
    own. Scaling keeps its "base" in place, or with `anchor`, its "centre". `shadow` is True to find the shadow and
    take it along, False to leave it, or a mask of it. A thing that is selected by `points`, `box` or `find` comes
    with what it wears, holds and stands on, unless `exact_mask`, and its place is filled from no other figure.
    `avoid_things` asks for that with a `mask` too.
    """
    arguments = flattened(locals())
    masks = [selection_of(arguments | {"mask": one}) for one in (mask if isinstance(mask, list | tuple) else [mask])]
    call = Call(OPERATION, arguments | {"mask": None})
    if np.shape(by)[-1:] != (2,):
        raise UsageError(f"--by {by} is not DX,DY. Give two numbers, or a list of such pairs.")
    columns: dict[str, list[Any]] = {
        "--by": np.reshape(by, (-1, 2)).tolist(),
        **{flag: np.ravel(v).tolist() for flag, v in (("--scale", scale), ("--rotate", rotate), ("--flip", flip))},
        "--mask": masks,
    }
    count = max(map(len, columns.values()))
    for flag, values in columns.items():
        if len(values) not in (1, count):
            raise UsageError(f"{flag} is given {len(values)} times for {count} moves. Give it once, or once for each.")
    rows = zip(*(values * (count // len(values)) for values in list(columns.values())[:4]), strict=True)
    places = [Placement((float(x), float(y)), *rest) for (x, y), *rest in rows]
    if all(place == Placement() for place in places):
        raise UsageError("Nothing would move. Give --by, --scale, --rotate or --flip.")
    groups = [places] if len(masks) == 1 else [[place] for place in places]
    objects = [Moved.checked(to=group, stay=copy) for group in groups]
    avoid_things = avoid_things or all(one.mask is None for one in masks)
    recipe = call.recipe(objects=objects, shadow=shadow is not False, avoid_things=avoid_things)
    inputs = call.mask_from("shadow", shadow)
    for index, (selection, group) in enumerate(zip(masks, groups, strict=True)):
        selected = inputs[numbered("mask", index)] = call.selected(selection, required=True)["mask"]
        objects[index] = Moved(to=tuple(to.anchored(anchor, selected.pixels[..., 0]) for to in group), stay=copy)
    return call.one(recipe.model_copy(update={"objects": tuple(objects)}), inputs)
