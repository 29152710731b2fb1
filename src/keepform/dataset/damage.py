"""Pictures whose header passed the first check and whose pixels do not decode. One must not end days of work."""

from pathlib import Path

from PIL import Image

from keepform.errors import InputError
from keepform.files.reading import read_picture


class DamagedPicture(Exception):
    """A file does not decode. The message names it without its folders, as it goes into shared results."""


def read_whole(path: Path) -> Image.Image:
    """Decodes a file to upright 8-bit sRGB, without metadata."""
    try:
        return read_picture(path).rgb()
    except InputError as error:
        raise DamagedPicture(str(error).replace(str(path), path.name)) from error
