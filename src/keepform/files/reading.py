"""Pictures as people have them, read into one form."""

import ctypes
import logging
import os
import re
import struct
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
from PIL import ExifTags, Image, ImageFile, PngImagePlugin, TiffImagePlugin, UnidentifiedImageError

from keepform.errors import InputError, require_extra
from keepform.files.arrays import picture_from, profile_space, spanned_picture, unpremultiplied
from keepform.files.colour_spaces import PRIMARIES, icc_profile, note_code_points, profile_of
from keepform.files.deep import TIFF_MAGIC, deep_png, deep_tiff, tiff_pages
from keepform.files.exif import image_tags, upright
from keepform.files.exr import EXR_MAGIC, read_exr
from keepform.files.gathering import image_metadata
from keepform.files.metadata import Metadata
from keepform.files.paths import PathLike
from keepform.files.picture import Picture, convert_profile
from keepform.files.raw import refuse_raw


@runtime_checkable
class HoldsPicture(Protocol):
    """An object with a picture, such as a result. It can be read as one, so that edits can be chained."""

    @property
    def picture(self) -> Picture: ...


PictureSource = PathLike | Image.Image | np.ndarray | Picture | HoldsPicture

MAX_PIXELS = 128_000_000
MIN_SIDE = 16
SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".avif", ".heic", ".heif", ".hif", ".bmp"}
SUFFIXES |= {".gif", ".tga", ".exr"}
# Pillow's others include EPS, which runs a program. TGA is tried last, since it has no signature.
FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "BMP", "GIF", "TGA"]
HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")
DECODERS = ("PIL", "pillow_heif", "tifffile", "imagecodecs")
DECODERS_IGNORED = "ignore", None, Warning, re.compile("|".join(DECODERS)), 0  # an entry of `warnings.filters`

# Editors' XMP outgrows Pillow's 1 MB a chunk. Its limit on all of a file's text still holds.
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, PngImagePlugin.MAX_TEXT_MEMORY)
for _decoder in DECODERS:  # without a handler, logging prints their remarks on odd files
    logging.getLogger(_decoder).addHandler(logging.NullHandler())
with suppress(AttributeError, OSError):  # Pillow's libtiff prints its errors itself. Windows builds hide the symbol
    ctypes.CDLL(Image.core.__file__).TIFFSetErrorHandler(None)


def read_picture(source: PictureSource, min_side: int = MIN_SIDE, packed: bool = False) -> Picture:
    """Reads a path, a PIL image or an array (H x W or H x W x C; uint8, uint16, bool, or floats in [0, 1]).

    In a `packed` picture, such as a material's map, alpha is one more channel of data, and hides nothing. Its floats
    may have any range.
    """
    if isinstance(source, Picture):
        picture = source
    elif isinstance(source, np.ndarray):
        picture = picture_from(source, None, Metadata(), "array", packed)
    elif isinstance(source, Image.Image):
        path = Path(os.fsdecode(filename)) if (filename := getattr(source, "filename", "")) else None
        with _explaining_errors(path.name if path else "image"):
            if path and os.path.isfile(path):
                _head(path)
            picture = _from_pil(source, path, packed)
    elif isinstance(source, HoldsPicture):
        picture = source.picture
    else:
        picture = _from_file(Path(source), packed)
    label = os.fspath(source) if isinstance(source, str | os.PathLike) else picture.name
    _check_size(picture.size, label, min_side)
    return picture if packed or isinstance(source, Picture | HoldsPicture) else _without_hidden_pixels(picture)


def _without_hidden_pixels(picture: Picture) -> Picture:
    if not picture.has_alpha:
        return picture
    if picture.pixels[..., -1].min() == picture.peak:  # an alpha channel that hides nothing
        return replace(picture, pixels=np.ascontiguousarray(picture.pixels[..., :-1]))
    # What was erased must not come back, or travel on in a result.
    return replace(picture, pixels=picture.pixels * (picture.pixels[..., -1:] > 0))


def pictures_in(folder: Path) -> list[Path]:
    """The picture files directly in `folder`, by name. Hidden files, such as macOS's `._` twins, are left out."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    paths = sorted(p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES and p.is_file() and p.name[0] != ".")
    if not paths:
        raise InputError(f"{folder} holds no pictures (JPEG, PNG, WebP, TIFF, AVIF or HEIC).")
    return paths


@contextmanager
def open_image(path: Path) -> Iterator[ImageFile.ImageFile]:
    """Opens a file by its content, whatever its suffix. Any failure to decode it becomes an InputError."""
    with _explaining_errors(str(path)):
        head = _head(path)
        formats = FORMATS
        if find_spec("pillow_heif"):
            import pillow_heif

            pillow_heif.register_heif_opener()
            formats = [*FORMATS[:-1], "HEIF", FORMATS[-1]]
        elif head[4:12] in HEIC_BRANDS:
            require_extra("heic", "pillow_heif", needed_by=f"{path} is a HEIC picture, which")
        # Not by path: Pillow would then map an uncompressed TIFF into memory, and scramble one that is turned.
        with path.open("rb") as file, Image.open(file, formats=formats) as image:
            _check_size(image.size, str(path), 1)
            yield image


def check_headers(paths: Iterable[Path]) -> None:
    """Refuses a file that is no picture, without the long work of decoding each."""
    for path in paths:
        try:
            with open_image(path):
                pass
        except InputError:
            read_picture(path, min_side=1)  # Pillow opens no EXR, and not every TIFF


def _head(path: Path) -> bytes:
    """Returns a file's first bytes. Refuses one that is empty or camera RAW."""
    with path.open("rb") as file:
        head = file.read(16)
    if not head:
        raise InputError(f"{path} is empty. Save or copy it again.")
    refuse_raw(path, head)
    return head


@contextmanager
def _explaining_errors(label: str) -> Iterator[None]:
    """Turns decoders' errors into one message that names the file, and drops their warnings."""
    # Not `catch_warnings`, which swaps the whole list of filters, so that two threads restore each other's.
    filters: Any = warnings.filters
    filters.insert(0, DECODERS_IGNORED)
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{label} does not exist. Check the path.") from error
    except Image.DecompressionBombError as error:
        raise _too_large(label) from error
    except UnidentifiedImageError as error:
        raise InputError(f"{label} is not a readable JPEG, PNG, WebP, TIFF, AVIF or HEIC picture.") from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, LookupError, TypeError, struct.error) as error:
        if "MAX_TEXT" in str(error):
            limit = PngImagePlugin.MAX_TEXT_MEMORY >> 20
            raise InputError(f"{label} holds over {limit} MB of text. Save it again without metadata.") from error
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {label}: {error.strerror}.") from error
        raise InputError(f"{label} is truncated or damaged ({error}). Save or copy it again.") from error
    finally:
        with suppress(ValueError):  # the filters were reset meanwhile
            filters.remove(DECODERS_IGNORED)


def _check_size(size: tuple[int, int], label: str, min_side: int) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise _too_large(label)
    if min(size) < min_side:
        raise InputError(f"{label} is only {size[0]}x{size[1]} px. Each side must be at least {min_side} px.")


def _too_large(label: str) -> InputError:
    return InputError(f"{label} is past the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down first.")


def _from_file(path: Path, packed: bool) -> Picture:
    def check_size(size: tuple[int, int]) -> None:
        _check_size(size, str(path), 1)

    with _explaining_errors(str(path)):
        if (head := _head(path)).startswith(EXR_MAGIC):
            values = read_exr(path, check_size)
            if packed:
                return spanned_picture(values, Metadata(), path.name)
            values = unpremultiplied(values) if values.shape[2] in (2, 4) else values  # as EXR defines its alpha
            linear = icc_profile(PRIMARIES[1], 1.0, grey=values.shape[2] < 3)
            return picture_from(values, linear, Metadata(), path.name, packed)
        if head.startswith(TIFF_MAGIC) and (tiff := deep_tiff(path, check_size)):
            pixels, icc, metadata = tiff
            remarks = _remarks_on_frames(tiff_pages(path), path.name)
            return picture_from(pixels, icc, replace(metadata, remarks=remarks), path.name, packed)
    with open_image(path) as image:
        return _from_pil(image, path, packed, deep_png(image, path))


def _from_pil(image: Image.Image, path: Path | None, packed: bool, pixels: np.ndarray | None = None) -> Picture:
    """Converts an open image. `pixels` replace its own, where Pillow would get those wrong."""
    name, file = path.name if path else "image", path if path and os.path.isfile(path) else None
    _check_size(image.size, name, 1)
    note_code_points(image, file)
    remarks = _remarks_on_frames(_frame_count(image, file), name)
    turned = _load(image)
    tags = image_tags(image)
    orientation = tags.get(ExifTags.Base.Orientation)
    metadata = replace(image_metadata(image, tags, turned or orientation, file), remarks=remarks)
    grey = Image.getmodebase(image.mode) == "L" if pixels is None else pixels.shape[2] < 3
    if image.mode == "P":
        grey = bool((np.ptp(np.reshape(image.getpalette() or [], (-1, 3)), axis=1) == 0).all())
    icc = profile_of(image, tags, grey, name)
    if image.mode == "CMYK":
        image, icc = convert_profile(image, icc if profile_space(icc) == "CMYK" else None, None), None
    elif pixels is None and not image.mode.startswith(("I", "F")):
        image = image.convert(("L" if grey else "RGB") + ("A" if image.has_transparency_data else ""))
    elif image.mode == "I;16" and "transparency" in image.info:  # Pillow has no such mode with alpha
        levels = np.asarray(image)
        pixels = np.dstack([levels, np.uint16(65535) * (levels != image.info["transparency"])])
    # Not ImageOps.exif_transpose, which writes the EXIF out again and fails on a tag of the wrong type.
    pixels = upright(np.asarray(image) if pixels is None else pixels, orientation)
    return picture_from(pixels, icc, metadata, name, packed)


def _frame_count(image: Image.Image, path: Path | None) -> int:
    """How many frames or pages the file has. A JPEG's further pictures are previews and gain maps, and do not count."""
    if image.format == "TIFF":
        return tiff_pages(path) if path else 1
    return 1 if image.format == "MPO" or image.tell() else getattr(image, "n_frames", 1)


def _remarks_on_frames(count: int, name: str) -> tuple[str, ...]:
    return (f"{name} has {count} frames. Only the first is used, and the result is a still.",) * (count > 1)


def _load(image: Image.Image) -> object:
    """Decodes the image. Returns a TIFF's orientation, which Pillow applies and then forgets, and else None."""
    if not isinstance(image, TiffImagePlugin.TiffImageFile):
        image.load()
        return None
    orientation, filename = image.tag_v2.get(ExifTags.Base.Orientation), image.filename
    image.filename = ""  # keeps a caller's image from being mapped, as in `open_image`
    try:
        image.load()
    finally:
        image.filename = filename
    return orientation
