"""Pictures out: with their colour profile, marked as generated, and with nothing else from the source file."""

import io
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import tifffile
from PIL import Image, PngImagePlugin

from keepform.errors import InputError
from keepform.files.atomic import atomic_write
from keepform.files.picture import Picture

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP", ".tif": "TIFF", ".tiff": "TIFF"}
LONGEST_SIDE = {"JPEG": 65500, "WEBP": 16383}
# IPTC's digital source type, which photo tools and platforms read to label generated media.
GENERATED_XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" '
    'xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" xmp:CreatorTool="keepform" '
    'Iptc4xmpExt:DigitalSourceType="http://cv.iptc.org/newscodes/digitalsourcetype/trainedAlgorithmicMedia"/>'
    "</rdf:RDF></x:xmpmeta>"
)
XMP_TAG = 700
PNG_HEADER_BYTES = 33  # the signature and IHDR


def format_for(path: Path, size: tuple[int, int] = (1, 1), has_alpha: bool = False) -> str:
    """The format that `path` asks for, if it can hold such a picture."""
    if (format := FORMATS.get(path.suffix.lower())) is None:
        raise InputError(f"Cannot write {path}: use one of {', '.join(FORMATS)}, or end a folder's name with a slash.")
    if has_alpha and format == "JPEG":
        raise InputError(f"Cannot write {path}: JPEG cannot hold the picture's transparency. Use .png.")
    if max(size) > LONGEST_SIDE.get(format, max(size)):
        raise InputError(f"Cannot write {path}: {format} holds at most {LONGEST_SIDE[format]} px a side. Use .png.")
    return format


def write_picture(
    picture: Picture, path: Path, *, text: Mapping[str, str] | None = None, generated: bool = True, force: bool = False
) -> None:
    """Writes atomically, in the format of the suffix. Only PNG carries `text`."""
    format = format_for(path, picture.size, picture.has_alpha)
    with atomic_write(path, force) as partial:
        if format == "PNG":
            partial.write_bytes(png_bytes(picture, text, generated))
            return
        xmp = GENERATED_XMP.encode() if generated else b""
        if format == "TIFF":
            _write_tiff(picture, partial, xmp)
        else:
            icc = picture.icc if format == "JPEG" or picture.colours == 3 else None  # WebP has no grey
            image = replace(picture, pixels=picture.eight_bit()).pil()
            image.save(partial, format, quality=95, subsampling=0, lossless=True, icc_profile=icc, xmp=xmp)


def _write_tiff(picture: Picture, path: Path, xmp: bytes) -> None:
    """Through tifffile, because Pillow cannot write 16-bit colour."""
    tifffile.imwrite(
        path,
        picture.pixels if picture.pixels.shape[2] > 1 else picture.pixels[..., 0],
        photometric="rgb" if picture.colours == 3 else "minisblack",
        extrasamples=["unassalpha"] * picture.has_alpha,
        compression="zlib",
        iccprofile=picture.icc,
        extratags=[(XMP_TAG, "B", len(xmp), xmp, True)] if xmp else [],
        metadata=None,
    )


def png_bytes(picture: Picture, text: Mapping[str, str] | None = None, generated: bool = True) -> bytes:
    info = PngImagePlugin.PngInfo()
    for key, value in (text or {}).items():
        info.add_itxt(key, value)
    if generated:
        info.add_text("Software", "keepform")
        info.add_itxt("XML:com.adobe.xmp", GENERATED_XMP)
    buffer, channels = io.BytesIO(), picture.pixels.shape[2]
    if channels == 2 and picture.peak == 255:  # OpenCV has no grey with alpha
        Image.fromarray(picture.pixels).save(buffer, "PNG", pnginfo=info, icc_profile=picture.icc)
        return buffer.getvalue()
    # OpenCV writes 16-bit colour, which Pillow cannot, and is several times faster on large pictures.
    order = {1: [0], 2: [0, 0, 0, 1], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[channels]
    encoded = cv2.imencode(".png", np.take(picture.pixels, order, axis=2))[1].data
    buffer.write(encoded[:PNG_HEADER_BYTES])
    if picture.icc and channels != 2:
        PngImagePlugin.putchunk(buffer, b"iCCP", b"ICC Profile\0\0", zlib.compress(picture.icc))
    for kind, data, _ in info.chunks:
        PngImagePlugin.putchunk(buffer, kind, data)
    buffer.write(encoded[PNG_HEADER_BYTES:])
    return buffer.getvalue()
