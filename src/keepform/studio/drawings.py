"""The page's strokes as files of the workspace: masks, sketches and corrected edge maps."""

import io
from collections.abc import Iterable, Mapping
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageColor

from keepform.errors import InputError
from keepform.files.masks import grow_mask, marked, mask_picture, read_mask
from keepform.files.picture import Picture
from keepform.files.reading import open_image, read_picture
from keepform.files.writing import png_bytes
from keepform.studio.orders import Drawing, Stroke, Transform
from keepform.studio.workspace import Project, Stored

SHIFT = 4  # bits of a coordinate's fraction
THICKEST = 32767  # OpenCV's limit


def stored_drawing(project: Project, drawing: Drawing) -> Stored:
    on = project.picture(drawing.on)
    if drawing.kind == "mask":
        return stored_mask(project, _drawn_mask(project, drawing))
    if drawing.kind == "edges":
        if not drawing.strokes:
            return on
        pixels = _drawn(np.array(project.pixels(on).rgb().convert("L")), drawing.strokes)
    else:
        pixels = _drawn(np.zeros((on.height, on.width, 4), np.uint8), drawing.strokes)
        if on.alpha:  # for such a photo, a clear layer would mean "make this transparent"
            under = project.pixels(on).like(Picture(pixels[:1, :1])).pixels
            pixels = np.where(pixels[..., 3:] > 0, pixels, under)
    picture = read_picture(pixels)
    return project.add(f"{drawing.kind}.png", png_bytes(picture), picture)


def transformed_mask(project: Project, photo: Stored, change: Transform, inputs: Mapping[str, Stored]) -> Stored:
    if "file" in inputs:
        mask = _loaded(project.path(inputs["file"]), project.pixels(photo))
    elif "mask" in inputs:
        mask = mask_in(project.path(inputs["mask"]), (photo.width, photo.height))
    else:
        raise InputError("Nothing is selected.")
    if change.to and mask.any():
        mask = cv2.warpAffine(mask * np.uint8(255), change.to.matrix(mask), mask.shape[::-1]) > 127
    return stored_mask(project, grow_mask(~mask if change.invert else mask, change.grow))


def stored_mask(project: Project, mask: np.ndarray) -> Stored:
    """Keeps a mask, marked where it needs to be, so that a copied command reads it as the studio does."""
    if not mask.any():
        raise InputError("That leaves nothing selected in the picture.")
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    box = x, y, x + width, y + height
    if (certain := marked(plain := mask_picture(mask))) is not plain:
        return project.add("mask.png", png_bytes(certain), certain, box=box)
    Image.fromarray(mask).save(buffer := io.BytesIO(), "PNG")  # one bit a pixel is several times faster
    return project.add("mask.png", buffer.getvalue(), plain, box=box)


def mask_in(path: Path, size: tuple[int, int]) -> np.ndarray:
    """Reads a mask of the workspace, in which white selects."""
    with open_image(path) as image:
        if (image.mode, image.size) == ("1", size):  # as `stored_mask` wrote it, so there is nothing to interpret
            return np.asarray(image.convert("L")) > 0
    return read_mask(path, size, invert=False)


def _loaded(path: Path, photo: Picture) -> np.ndarray:
    try:
        return read_mask(path, photo.size, photo)
    except InputError:  # either part could be meant. The page shows which was taken, and can invert it
        return read_mask(path, photo.size, photo, invert=False)


def _drawn_mask(project: Project, drawing: Drawing) -> np.ndarray:
    on = project.picture(drawing.on)
    if drawing.mask:
        start = mask_in(project.path(project.picture(drawing.mask)), (on.width, on.height)).astype(np.uint8)
    else:
        start = np.zeros((on.height, on.width), np.uint8)
    return _drawn(start, drawing.strokes) > 0


def _drawn(pixels: np.ndarray, strokes: Iterable[Stroke]) -> np.ndarray:
    """Draws the strokes in place: white on grey pixels, and else in their own colours. The eraser leaves zeros."""
    for stroke in strokes:
        colour = (255,) if pixels.ndim == 2 else (*ImageColor.getrgb(stroke.colour), 255)
        points = np.rint((np.array([stroke.points[0], *stroke.points]) - 0.5) * 2**SHIFT).astype(np.int32)
        thickness = min(THICKEST, max(1, round(stroke.size)))
        cv2.polylines(pixels, [points], False, (0, 0, 0, 0) if stroke.erase else colour, thickness, shift=SHIFT)
    return pixels
