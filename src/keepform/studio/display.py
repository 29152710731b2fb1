"""Pictures as browsers can show them: upright, 8-bit and in sRGB, whatever the file held."""

import io
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from pydantic import BaseModel

from keepform.files.atomic import write_file
from keepform.files.picture import Picture
from keepform.files.reading import read_picture
from keepform.files.writing import LONGEST_SIDE
from keepform.studio.workspace import Project, Stored

SIDES = {"small": 640, "screen": 2048, "full": LONGEST_SIDE["JPEG"]}


class Area(BaseModel):
    x: int
    y: int
    width: int
    height: int


def shown_copy(project: Project, stored: Stored, size: str) -> Path:
    if not (path := _path(project, stored, SIDES[size])).exists():
        if size == "full":  # for zooming in on the picture being edited, which is decoded already
            picture = project.pixels(stored)
        else:  # from the screen's copy where there is one, which decodes many times faster
            screen = _path(project, stored, SIDES["screen"])
            picture = read_picture(screen if screen.exists() else project.path(stored), min_side=1)
        write_file(path, encoded(picture, SIDES[size]), force=True)
    return path


def keep_screen_copy(project: Project, stored: Stored, content: bytes) -> None:
    """Stores the screen's copy of a picture that the caller has `encoded` already."""
    write_file(_path(project, stored, SIDES["screen"]), content, force=True)


def _path(project: Project, stored: Stored, side: int) -> Path:
    return project.folder / "shown" / f"{stored.id}-{min(side, max(stored.width, stored.height))}"


def encoded(picture: Picture, side: int = SIDES["screen"]) -> bytes:
    """Encodes for the page, in JPEG. Transparency and grey get PNG, since masks and edge maps must be exact."""
    if (scale := side / max(picture.size)) < 1:
        width, height = (max(1, round(scale * length)) for length in picture.size)
        if picture.has_alpha:  # weighted by opacity, or the black of clear pixels would darken the edges
            floats = cv2.resize(picture.floats(), (width, height), interpolation=cv2.INTER_AREA)
            picture = picture.with_floats(floats)
        else:
            pixels = cv2.resize(picture.pixels, (width, height), interpolation=cv2.INTER_AREA)
            picture = replace(picture, pixels=pixels.reshape(height, width, -1))
    image, buffer = replace(picture, pixels=picture.pixels[..., : picture.colours]).rgb(), io.BytesIO()
    if picture.has_alpha:
        image.putalpha(Image.fromarray(picture.eight_bit()[..., -1]))
    elif picture.colours == 1:
        image = image.convert("L")
    image.save(buffer, "JPEG" if image.mode == "RGB" else "PNG", quality=94, subsampling=0, compress_level=1)
    return buffer.getvalue()


def changed_part(before: Picture, after: Picture) -> tuple[Area, bytes] | None:
    """Where a local edit differs from its photo, and its pixels there. None unless that is a small part."""
    if before.pixels.shape != after.pixels.shape or before.peak != after.peak or after.has_alpha:
        return None
    channels = after.pixels.shape[2]
    x, y, values, height = cv2.boundingRect((before.pixels != after.pixels).view(np.uint8).reshape(after.size[1], -1))
    left, right = x // channels, -(-(x + values) // channels)
    if not 0 < (right - left) * height < after.size[0] * after.size[1] / 4:
        return None
    part = replace(after, pixels=np.ascontiguousarray(after.pixels[y : y + height, left:right]))
    return Area(x=left, y=y, width=right - left, height=height), encoded(part)


def media_type(content: bytes) -> str:
    return "image/png" if content.startswith(b"\x89PNG") else "image/jpeg"
