"""Pictures of a depth that Pillow would reduce or misread. Each reader returns None for any other."""

import contextlib
from collections.abc import Callable
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from PIL import ExifTags, Image, ImageFile

from keepform.files.arrays import unpremultiplied
from keepform.files.exif import MALFORMED, tags_of, upright
from keepform.files.gathering import gathered
from keepform.files.iptc import TIFF_TAGS
from keepform.files.metadata import Metadata

TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def deep_png(image: ImageFile.ImageFile, path: Path) -> np.ndarray | None:
    """The pixels as they are stored, not yet upright."""
    raw_mode = str(image.tile[0].args) if image.format == "PNG" and image.tile else ""
    misread = raw_mode in ("L;2", "L;4") and "transparency" in image.info  # Pillow scales all but the clear level
    if not (misread or raw_mode.startswith(("RGB;16", "RGBA;16", "LA;16"))):
        return None
    return imagecodecs.png_decode(path.read_bytes())  # OpenCV would let libpng print its warnings


def tiff_pages(path: Path) -> int:
    """How many pictures a TIFF holds, without its thumbnails and masks."""
    with contextlib.suppress(*MALFORMED), tifffile.TiffFile(path) as tiff:
        return sum(not (page.aspage().is_reduced or page.aspage().is_mask) for page in tiff.pages)
    return 1


def deep_tiff(
    path: Path, check_size: Callable[[tuple[int, int]], None]
) -> tuple[np.ndarray, bytes | None, Metadata] | None:
    """Reads a TIFF's upright pixels, its ICC profile and its metadata."""
    kinds = tifffile.PHOTOMETRIC
    with path.open("rb") as file, tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        if np.max(page.bitspersample) <= 8 or page.photometric not in (kinds.MINISWHITE, kinds.MINISBLACK, kinds.RGB):
            return None
        check_size((page.imagewidth, page.imagelength))
        pixels = np.atleast_3d(page.asarray())
        pixels = np.moveaxis(pixels, 0, 2) if page.axes[0] == "S" else pixels
        colours = 3 if page.photometric == kinds.RGB else 1
        alpha = page.extrasamples[0] if page.extrasamples else tifffile.EXTRASAMPLE.UNSPECIFIED
        pixels = pixels[..., : colours + bool(alpha)]
        if pixels.dtype == np.uint16:
            pixels = pixels / np.float32(2**page.bitspersample - 1)
        if pixels.dtype.kind == "f" and page.photometric == kinds.MINISWHITE:
            pixels[..., 0] = 1 - pixels[..., 0]
        if pixels.dtype.kind == "f" and alpha == tifffile.EXTRASAMPLE.ASSOCALPHA:
            pixels = unpremultiplied(pixels)
        orientation, exif = page.tags.valueof("Orientation", 1), Image.Exif()
        exif.bigtiff, exif.endian = tiff.is_bigtiff, tiff.byteorder
        with contextlib.suppress(*MALFORMED):
            exif.load_from_fp(file, page.offset)
        xmp, iptc = page.tags.valueof(ExifTags.Base.XMLPacket), [page.tags.valueof(tag) for tag in TIFF_TAGS]
        return upright(pixels, orientation), page.iccprofile, gathered(tags_of(exif), xmp, iptc, orientation)
