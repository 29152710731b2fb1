"""`mask`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import cv2
import numpy as np

from keepform.api.call import Options, flattened, open_scene, selection_of
from keepform.api.folders import over_folders
from keepform.api.outputs import Output, Slot, check_pictures_writable, destination, holds, is_finished, resumes
from keepform.api.selection import Box, Point
from keepform.files.masks import marked, mask_picture
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource
from keepform.files.writing import write_picture
from keepform.progress import Step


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
    find: str | Sequence[str] | None = None,
    exact_mask: bool = False,
    **options: Unpack[Options],
) -> Any:
    """Selects an object by points on it, points off it or a box; with none of them, everything in front.

    `find` selects everything of these names instead, such as "person". `mask` starts from a mask, to see how it is
    read, or to invert or grow it. `exact_mask` is as in `move`.
    Returns booleans, H x W. With `output`, also writes the mask and an overlay to check it by. For a folder, it then
    returns the paths of those instead.
    """
    arguments = flattened(locals())
    selection, scene = selection_of(arguments), open_scene(arguments)
    output, force, picture = arguments.get("output"), arguments.get("force", False), scene.photo
    paths = [] if output is None else mask_paths(output, picture.name)
    check_pictures_writable(paths, Picture(picture.pixels[..., :1]), None, force or resumes(output, force))
    selected, remarks = selection.pick(scene)
    for remark in remarks:
        scene.progress(Step(remark if isinstance(remark, str) else remark.text))
    if paths:
        for path, shown in zip(paths, (marked(mask_picture(selected)), _overlay(picture, selected)), strict=True):
            if not is_finished(path, output, force, holds(shown.digest)):
                write_picture(shown, path, force=force)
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
    cv2.drawContours(pixels, outlines, -1, (255, 0, 200), max(1, max(photo.size) // 600))
    return Picture(pixels).made_by(photo.metadata.source_type)
