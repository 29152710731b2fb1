"""A JPEG's quantisation tables and chroma subsampling. Coded with them again, untouched blocks barely change."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, JpegImagePlugin


@dataclass(frozen=True)
class JpegCoding:
    tables: tuple[tuple[int, ...], ...]  # 64 steps in row order for Y, Cb and Cr; the last serves any that are left
    subsampling: str


def jpeg_coding(image: Image.Image, orientation: object) -> JpegCoding | None:
    """The file's coding, turned upright. None where reusing it would add loss: CMYK, RGB, or shifted blocks."""
    if not isinstance(image, JpegImagePlugin.JpegImageFile) or image.mode == "CMYK":
        return None
    names, across, down, selectors = zip(*image.layer, strict=True)
    coded_as_rgb = image.mode == "RGB" and (image.info.get("adobe_transform") == 0 or bytes(names) == b"RGB")
    if coded_as_rgb or not set(selectors) <= image.quantization.keys():
        return None
    if len(set(selectors[1:])) == 1:
        selectors = selectors[:2]
    tables = [np.reshape(image.quantization[selector], (8, 8)) for selector in selectors]
    halved = [factors[0] >= 2 * max(factors[1:], default=factors[0]) for factors in (across, down)]
    # A mirrored side starts at the other end, so its blocks stay in step only if it is a whole number of them.
    mirrored = [image.width * (orientation in (2, 3, 7, 8)), image.height * (orientation in (3, 4, 6, 7))]
    if any(length % 8 for length in mirrored):
        return None
    if any(length % 16 for length, half in zip(mirrored, halved, strict=True) if half):
        halved = [False, False]
    if orientation in (5, 6, 7, 8):
        tables, halved = [table.T for table in tables], halved[::-1]
    # Pillow cannot write 4:4:0, which a turned 4:2:2 is, so that gets full chroma.
    subsampling = "4:2:0" if all(halved) else "4:2:2" if halved[0] else "4:4:4"
    return JpegCoding(tuple(tuple(table.clip(1, 255).ravel().tolist()) for table in tables), subsampling)
