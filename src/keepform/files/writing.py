"""Pictures out: with their colour profile and their `Metadata`."""

import io
import struct
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import imagecodecs
import numpy as np
import tifffile
from PIL import PngImagePlugin

from keepform.errors import InputError
from keepform.files.atomic import write_file
from keepform.files.exif import exif_bytes, text_tags
from keepform.files.exr import exr_bytes
from keepform.files.metadata import CREDITS, Metadata
from keepform.files.picture import Picture
from keepform.files.png_text import KEYWORDS, XMP_KEYWORD
from keepform.files.xmp import xmp_bytes

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP", ".tif": "TIFF", ".tiff": "TIFF"}
LONGEST_SIDE = {"JPEG": 65500, "WEBP": 16383}
JPEG_SEGMENT_BYTES = 65_000  # what a segment holds, less its header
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


def map_suffix(picture: Picture, tile_suffix: str) -> str:
    """The suffix of a format that holds a material's map whole: the tile's own, if that does."""
    if picture.span:
        return ".exr" if picture.name.lower().endswith(".exr") else ".tif"
    return tile_suffix if FORMATS.get(tile_suffix.lower()) in ("PNG", "TIFF") else ".png"


def write_picture(picture: Picture, path: Path, *, text: Mapping[str, str] | None = None, force: bool = False) -> None:
    """Writes atomically, in the format of the suffix. Only PNG carries `text`."""
    is_exr = picture.span and path.suffix.lower() == ".exr"
    format = "EXR" if is_exr else format_for(path, picture.size, picture.has_alpha)
    if picture.span and format not in ("EXR", "TIFF"):
        raise InputError(f"Cannot write {path}: {format} cannot hold the map's floats. Use .tif or .exr.")
    # Encoded in memory: given a file, Pillow's JPEG encoder takes a short write to a full disk for success.
    write_file(path, picture_bytes(picture, format, text), force)


def picture_bytes(picture: Picture, format: str, text: Mapping[str, str] | None = None) -> bytes:
    """The file that `write_picture` writes, in a format that `format_for` gave."""
    if format == "PNG":
        return png_bytes(picture, text)
    metadata, buffer = picture.metadata.written(), io.BytesIO()
    if format == "TIFF":
        return _tiff_bytes(picture, metadata)
    if format == "EXR":
        return exr_bytes(picture.values())
    options: dict[str, Any]
    if format == "JPEG":
        metadata, coding = _within_segment(metadata), metadata.jpeg
        options = {"qtables": coding.tables, "subsampling": coding.subsampling} if coding else {"subsampling": 0}
        options |= {"quality": -1 if coding else 95, "dpi": metadata.dpi or (0, 0), "icc_profile": picture.icc}
    else:
        picture = _grey_as_srgb(picture)  # WebP has no grey
        options = {"lossless": True, "quality": 95, "icc_profile": picture.icc}
    image = Picture(picture.eight_bit()).pil()
    image.save(buffer, format, exif=exif_bytes(metadata), xmp=xmp_bytes(metadata), **options)
    return buffer.getvalue()


def _grey_as_srgb(picture: Picture) -> Picture:
    """Converts profiled grey to sRGB, for a format that stores grey as RGB, which a grey profile does not fit."""
    if picture.colours == 3 or not picture.icc:
        return picture
    return picture.like(Picture(np.zeros((1, 1, 3 + picture.has_alpha), picture.pixels.dtype)))


def _within_segment(metadata: Metadata) -> Metadata:
    """Shortens metadata to fit a JPEG segment. The longest PNG text goes first, then the longest field's end."""
    text, room = [], JPEG_SEGMENT_BYTES - len(xmp_bytes(replace(metadata, text=())))
    for entry in sorted(metadata.text, key=lambda entry: len(entry[1])):
        if (room := room - len(xmp_bytes(Metadata(text=(entry,))))) >= 0:
            text.append(entry)
    metadata = replace(metadata, text=tuple(entry for entry in metadata.text if entry in text))
    while len(xmp_bytes(metadata)) > JPEG_SEGMENT_BYTES:
        fields = {field: getattr(metadata, field) for field in (*CREDITS, "caption")}
        field, value = max(fields.items(), key=lambda item: len(item[1]))
        metadata = replace(metadata, **{field: value[: len(value) * 3 // 4]})
    return metadata


def _tiff_bytes(picture: Picture, metadata: Metadata) -> bytes:
    """Encodes with tifffile, as Pillow cannot write 16-bit colour. It has no EXIF directory, so XMP holds the date."""
    values, buffer = picture.values(), io.BytesIO()
    tags = [(tag, "s", 0, value, True) for tag, value in text_tags(metadata).items()]
    if xmp := xmp_bytes(metadata):
        tags.append((XMP_TAG, "B", len(xmp), xmp, True))
    tifffile.imwrite(
        buffer,
        values if values.shape[2] > 1 else values[..., 0],
        photometric="rgb" if picture.colours == 3 else "minisblack",
        extrasamples=["unassalpha"] * picture.has_alpha,
        compression="zlib",
        iccprofile=picture.icc,
        resolution=metadata.dpi,
        extratags=tags,
        metadata=None,
    )
    return buffer.getvalue()


def _png_chunks(metadata: Metadata, text: Mapping[str, str]) -> PngImagePlugin.PngInfo:
    info = PngImagePlugin.PngInfo()
    for key, value in text.items():
        info.add_itxt(key, value)
    fields = {keywords[0]: value for field, keywords in KEYWORDS.items() if (value := getattr(metadata, field))}
    for key, value in (dict(metadata.text) | fields).items():
        if key not in text:  # readers disagree on the encoding of plain text chunks
            (info.add_text if value.isascii() else info.add_itxt)(key, value)
    if metadata.source_type:
        info.add_text("Software", "keepform")
    if xmp := xmp_bytes(replace(metadata, text=())):
        info.add_itxt(XMP_KEYWORD, xmp)
    if exif := exif_bytes(metadata):
        info.add(b"eXIf", exif.removeprefix(b"Exif\0\0"))
    if metadata.dpi:
        info.add(b"pHYs", struct.pack(">IIB", *(round(dpi / 0.0254) for dpi in metadata.dpi), 1))  # pixels a metre
    return info


def png_bytes(picture: Picture, text: Mapping[str, str] | None = None) -> bytes:
    buffer, channels = io.BytesIO(), picture.pixels.shape[2]
    if channels == 2:  # OpenCV has no grey with alpha
        encoded = memoryview(imagecodecs.png_encode(np.ascontiguousarray(picture.pixels)))
    else:  # OpenCV writes 16-bit colour, which Pillow cannot, and is several times faster on large pictures
        order = {1: [0], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[channels]
        encoded = cv2.imencode(".png", np.take(picture.pixels, order, axis=2))[1].data
    buffer.write(encoded[:PNG_HEADER_BYTES])
    if picture.icc:
        PngImagePlugin.putchunk(buffer, b"iCCP", b"ICC Profile\0\0", zlib.compress(picture.icc))
    for kind, data, _ in _png_chunks(picture.metadata.written(), text or {}).chunks:
        PngImagePlugin.putchunk(buffer, kind, data)
    buffer.write(encoded[PNG_HEADER_BYTES:])
    return buffer.getvalue()
