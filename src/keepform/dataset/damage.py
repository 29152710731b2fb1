"""Pictures whose header passed the first check and whose pixels do not decode. One must not end days of work."""

from pathlib import Path

from PIL import Image

from keepform.errors import InputError
from keepform.files.reading import read_picture


class DamagedPicture(Exception):
    """Its message names the file without its folders, because it goes into results that users share."""


def read_whole(path: Path) -> Image.Image:
    """Upright 8-bit sRGB, without metadata."""
    try:
        return read_picture(path).rgb()
    except InputError as error:
        raise DamagedPicture(str(error).replace(str(path), path.name)) from error
