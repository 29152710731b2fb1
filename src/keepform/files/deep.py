"""Pictures of more than 8 bits a channel, which Pillow would cut short. Each reader returns None for any other."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import tifffile
from PIL import ImageFile

TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
ORIENTATION = 0x0112


def deep_png(image: ImageFile.ImageFile, path: Path) -> np.ndarray | None:
    raw_mode = str(image.tile[0].args) if image.format == "PNG" and image.tile else ""
    if not raw_mode.startswith(("RGB;16", "RGBA;16", "LA;16")):
        return None
    image.load()  # names a truncation, which OpenCV would not
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("its 16-bit pixels do not decode")
    order = [0, 3] if raw_mode.startswith("LA") else [2, 1, 0, 3][: pixels.shape[2]]
    return _upright(pixels[..., order], image.getexif().get(ORIENTATION, 1))


def deep_tiff(path: Path, check_size: Callable[[tuple[int, int]], None]) -> tuple[np.ndarray, bytes | None] | None:
    """The pixels and the ICC profile."""
    with path.open("rb") as file:
        if file.read(4) not in TIFF_MAGIC:
            return None
    kinds = tifffile.PHOTOMETRIC
    with tifffile.TiffFile(path) as tiff:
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
            pixels[..., :-1] = np.minimum(pixels[..., :-1] / np.maximum(pixels[..., -1:], 1e-6), 1)
        return _upright(pixels, page.tags.valueof(ORIENTATION, 1)), page.iccprofile


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """EXIF's eight orientations: the last four are transposed, and then all are flipped."""
    pixels = pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
