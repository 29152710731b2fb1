"""`mask`, `move`, `remove` and `reshape`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import cv2
import numpy as np

from keepform.api.common import Options, open_edit, run_edit
from keepform.api.folders import over_folders
from keepform.api.outputs import Output, Slot, check_pictures_writable, destination, holds, is_finished, resumes
from keepform.api.selection import Box, Point, Selection
from keepform.errors import InputError, UsageError
from keepform.files.masks import marked, mask_picture, read_mask
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource, read_picture
from keepform.files.writing import write_picture
from keepform.operations.core.scene import Scene
from keepform.operations.move import Move, Moved, mask_role
from keepform.operations.remove import Remove
from keepform.operations.reshape import Reshape
from keepform.perception.analysis.models import chosen_models
from keepform.perception.hub import SEGMENTER
from keepform.placement import Placement
from keepform.progress import Progress, silent
from keepform.results import Result


@over_folders("photo")
def mask(
    photo: PictureSource,
    points: Sequence[Point] = (),
    *,
    mask: PictureSource | None = None,
    exclude: Sequence[Point] = (),
    box: Box | None = None,
    invert: bool | None = None,
    grow: float = 0,
    find: str | None = None,
    segmenter: str = SEGMENTER,
    analysis: bool | None = None,
    detector: str | None = None,
    encoder: str | None = None,
    progress: Progress = silent,
    output: Output | None = None,
    force: bool = False,
    device: str | None = None,
) -> Any:
    """Selects an object by points on it, points off it or a box; with none of them, the main subject.

    `find` selects everything of a label instead, such as "person". `mask` starts from a mask, to see how it is read,
    or to invert or grow it.
    Returns booleans, H x W. With `output`, also writes the mask and an overlay to check it by. For a folder, it then
    returns the paths of those instead.
    """
    picture = read_picture(photo)
    paths = [] if output is None else mask_paths(output, picture.name)
    check_pictures_writable(paths, Picture(picture.pixels[..., :1]), None, force or resumes(output, force))
    selection = Selection(mask, points, exclude, box, segmenter, invert, grow, find)
    selected = selection.of(picture, device, chosen_models(analysis, detector, encoder), progress)
    if paths:
        for path, shown in zip(paths, (marked(mask_picture(selected)), _overlay(picture, selected)), strict=True):
            if not is_finished(path, output, force, holds(shown.digest)):
                write_picture(shown, path, generated=False, force=force)
    return paths if isinstance(output, Slot) else selected


def mask_paths(output: Output, photo_name: str) -> list[Path]:
    path = destination(output, photo_name, "-mask.png")
    return [path, path.with_stem(f"{path.stem}-overlay")]


def _overlay(photo: Picture, selected: np.ndarray) -> Picture:
    """The photo with the selection outlined, and the rest dimmed."""
    rgb, inside = np.asarray(photo.rgb()), selected.astype(np.uint8)
    dimming = np.arange(256, dtype=np.uint8)[:, None, None] // 3 + np.array([10, 10, 50], np.uint8)
    pixels = cv2.copyTo(rgb, inside, cv2.LUT(rgb, dimming))
    outlines = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    return Picture(cv2.drawContours(pixels, outlines, -1, (255, 0, 200), max(1, max(photo.size) // 600)))


@over_folders("photo")
def move(
    photo: PictureSource,
    mask: PictureSource | Selection | Sequence[PictureSource | Selection] | None = None,
    *,
    points: Sequence[Point] = (),
    box: Box | None = None,
    invert: bool | None = None,
    grow: float = 0,
    find: str | None = None,
    by: Point | Sequence[Point] = (0, 0),
    scale: float | Sequence[float] = 1.0,
    rotate: float | Sequence[float] = 0.0,
    flip: bool | Sequence[bool] = False,
    anchor: str = "base",
    copy: bool = False,
    shadow: PictureSource | bool = True,
    exact_mask: bool = False,
    seed: int = 0,
    **options: Unpack[Options],
) -> Result:
    """Shifts, scales, turns (degrees, clockwise) or flips an object. With `copy`, the original stays too.

    Lists for `by`, `scale`, `rotate` or `flip` put one object in several places, or each of a list of masks in its
    own. Scaling keeps its "base" in place, or with `anchor`, its "centre". `shadow` is True to find the shadow and
    take it along, False to leave it, or a mask of it. Thin parts that the mask missed come along, unless `exact_mask`.
    """
    scene = open_edit(photo, "move", options)
    if np.shape(by)[-1:] != (2,):
        raise UsageError(f"--by {by} is not DX,DY. Give two numbers, or a list of such pairs.")
    masks: list[Any] = list(mask) if isinstance(mask, list | tuple) else [mask]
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
    recipe = Move.checked(objects=objects, shadow=shadow is not False, complete=not exact_mask, seed=seed)
    inputs = _shadow(scene, shadow)
    for index, (one, group) in enumerate(zip(masks, groups, strict=True)):
        selection = Selection.from_arguments(one, points, box, invert, grow, find)
        selected = inputs[mask_role(index)] = selection.inputs(scene, required=True)["mask"]
        objects[index] = Moved(to=tuple(to.anchored(anchor, selected.pixels[..., 0]) for to in group), stay=copy)
    return run_edit(scene, recipe.model_copy(update={"objects": tuple(objects)}), inputs, options)


@over_folders("photo")
def remove(
    photo: PictureSource,
    mask: PictureSource | Selection | None = None,
    *,
    points: Sequence[Point] = (),
    box: Box | None = None,
    invert: bool | None = None,
    grow: float = 0,
    find: str | None = None,
    clear: bool = False,
    shadow: PictureSource | bool = True,
    exact_mask: bool = False,
    seed: int = 0,
    **options: Unpack[Options],
) -> Result:
    """Replaces an object with background. `shadow` and `exact_mask` are as in `move`. Each seed has its own fill.

    `find` removes everything of a label, such as "person".
    With `clear`, fills the photo's transparent parts instead, and the result is opaque.
    """
    scene = open_edit(photo, "remove", options)
    selection = Selection.from_arguments(mask, points, box, invert, grow, find)
    if clear:
        _check_clear(scene.photo, selection, shadow)
        opaque = Picture(scene.photo.pixels[..., :-1])
        return run_edit(scene, Remove.checked(clear=True, seed=seed), {}, options, like=opaque)
    recipe = Remove.checked(shadow=shadow is not False, complete=not exact_mask, seed=seed)
    return run_edit(scene, recipe, _shadow(scene, shadow) | selection.inputs(scene, required=True), options)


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


@over_folders("photo")
def reshape(
    photo: PictureSource,
    mask: PictureSource | Selection | None = None,
    *,
    to: PictureSource,
    points: Sequence[Point] = (),
    box: Box | None = None,
    invert: bool | None = None,
    grow: float = 0,
    seed: int = 0,
    **options: Unpack[Options],
) -> Result:
    """Gives an object the outline of the mask `to`."""
    scene, recipe = open_edit(photo, "reshape", options), Reshape.checked(seed=seed)
    inputs = {"outline": mask_picture(read_mask(to, scene.photo.size, scene.photo, flag="--to"))}
    inputs |= Selection.from_arguments(mask, points, box, invert, grow).inputs(scene, required=True)
    return run_edit(scene, recipe, inputs, options)


def _shadow(scene: Scene, shadow: PictureSource | bool) -> dict[str, Picture]:
    if isinstance(shadow, bool):
        return {}
    return {"shadow": mask_picture(read_mask(shadow, scene.photo.size, scene.photo, flag="--shadow"))}
