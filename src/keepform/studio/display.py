"""Pictures as browsers can show them: upright, 8-bit and in sRGB, whatever the file held."""

import io
from dataclasses import replace
from pathlib import Path

from PIL import Image

from keepform.files.picture import Picture
from keepform.files.reading import read_picture
from keepform.files.writing import LONGEST_SIDE
from keepform.studio.workspace import Project, Stored, write_file

SIDES = {"small": 640, "screen": 2048, "full": LONGEST_SIDE["JPEG"]}


def shown_copy(project: Project, stored: Stored, size: str) -> Path:
    side = min(SIDES[size], max(stored.width, stored.height))
    if not (path := project.folder / "shown" / f"{stored.id}-{side}").exists():
        write_file(path, encoded(read_picture(project.path(stored)), side))
    return path


def encoded(picture: Picture, side: int = SIDES["screen"]) -> bytes:
    """JPEG, but PNG for transparency and for grey: the page edits masks and edge maps, so they must be exact."""
    image, buffer = replace(picture, pixels=picture.pixels[..., : picture.colours]).rgb(), io.BytesIO()
    if picture.has_alpha:
        image.putalpha(Image.fromarray(picture.eight_bit()[..., -1]))
    elif picture.colours == 1:
        image = image.convert("L")
    image.thumbnail((side, side))
    image.save(buffer, "JPEG" if image.mode == "RGB" else "PNG", quality=94, subsampling=0, compress_level=1)
    return buffer.getvalue()


def media_type(content: bytes) -> str:
    return "image/png" if content.startswith(b"\x89PNG") else "image/jpeg"
