"""EXIF, which is also a TIFF's own tags. Cameras and editors write any type into any tag, so none is trusted."""

import contextlib
import re
import struct
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from keepform.files.metadata import SEPARATOR, Metadata, decoded

Tags = Mapping[int, Any]

TEXT_TAGS = {"author": Base.Artist, "copyright": Base.Copyright, "caption": Base.ImageDescription}
MALFORMED = (SyntaxError, ValueError, TypeError, LookupError, OSError, OverflowError, struct.error)
INCH, CENTIMETRE = 2, 3
TRANSPOSED = (5, 6, 7, 8)
INTEROP_INDEX = 1


def tags_of(exif: Image.Exif) -> dict[int, Any]:
    """Merges the main directory's tags with the camera's, as far as they can be read."""
    tags: dict[int, Any] = {}
    with contextlib.suppress(*MALFORMED):
        tags |= exif.get_ifd(IFD.Exif)
        tags[IFD.Interop] = exif.get_ifd(IFD.Interop)[INTEROP_INDEX]
    for tag in exif:
        with contextlib.suppress(*MALFORMED):
            tags[tag] = exif[tag]
    return tags


def image_tags(image: Image.Image) -> dict[int, Any]:
    """The tags of a loaded image. Unreadable EXIF counts as none, as it does in viewers."""
    try:
        return tags_of(image.getexif())
    except MALFORMED:
        return {}


def block_tags(block: bytes) -> dict[int, Any]:
    exif = Image.Exif()
    with contextlib.suppress(*MALFORMED):
        exif.load(block)
    return tags_of(exif)


def says_adobe_rgb(tags: Tags) -> bool:
    """Whether a camera marked the file as Adobe RGB: as DCF's option file, "R03", or as colour space 2."""
    space = tags.get(Base.ColorSpace)
    return space == 2 or (space != 1 and decoded(tags.get(IFD.Interop)).startswith("R03"))


def upright(pixels: np.ndarray, orientation: object) -> np.ndarray:
    """Undoes one of EXIF's eight orientations. The last four are transposed before they are flipped."""
    pixels = pixels.swapaxes(0, 1) if orientation in TRANSPOSED else pixels
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def exif_fields(tags: Tags) -> dict[str, str]:
    # A null separates the photographer's copyright from the editor's.
    parts = {field: decoded(tags.get(tag)).split("\0") for field, tag in TEXT_TAGS.items()}
    fields = {field: SEPARATOR.join(filter(None, map(str.strip, texts))) for field, texts in parts.items()}
    if not fields["author"] and isinstance(windows := tags.get(Base.XPAuthor), bytes):
        fields["author"] = windows.decode("utf-16-le", "ignore")
    time, zone = (decoded(tags.get(tag)).strip("\0 ") for tag in (Base.DateTimeOriginal, Base.OffsetTimeOriginal))
    return fields | {"captured": time + zone}


def exif_dpi(tags: Tags) -> tuple[float, float] | None:
    across, down = tags.get(Base.XResolution), tags.get(Base.YResolution, tags.get(Base.XResolution))
    unit = tags.get(Base.ResolutionUnit, INCH)
    if not (isinstance(across, Real) and isinstance(down, Real)) or unit not in (INCH, CENTIMETRE):
        return None
    scale = 1 if unit == INCH else 2.54
    return float(across) * scale, float(down) * scale


def text_tags(metadata: Metadata) -> dict[int, bytes]:
    """The text tags, in UTF-8 as the Metadata Working Group advises. Pillow would write "?" for all but ASCII."""
    return {int(tag): value.encode() for field, tag in TEXT_TAGS.items() if (value := getattr(metadata, field))}


def exif_bytes(metadata: Metadata) -> bytes:
    """A new EXIF block, so that nothing else of the source's comes along. Empty if there is nothing to say."""
    exif = Image.Exif()
    exif.update(text_tags(metadata))
    if moment := re.fullmatch(r"(.{10})T(\d\d:\d\d)(:\d\d)?[.\d]*(.*)", metadata.captured):
        date, time, seconds, zone = moment.groups()
        camera = {
            Base.ExifVersion: b"0232",
            Base.DateTimeOriginal: f"{date.replace('-', ':')} {time}{seconds or ':00'}",
        }
        exif[IFD.Exif] = camera | ({Base.OffsetTimeOriginal: zone.replace("Z", "+00:00")} if zone else {})
    if metadata.dpi:
        exif[Base.XResolution], exif[Base.YResolution] = metadata.dpi
        exif[Base.ResolutionUnit] = INCH
    return exif.tobytes() if exif else b""
