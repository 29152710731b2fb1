"""Pictures as people have them, read into one form."""

import io
import os
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol, runtime_checkable

import cv2
import numpy as np
from PIL import Image, ImageCms, ImageFile, ImageOps, UnidentifiedImageError

from keepform.errors import InputError, require_extra
from keepform.files.deep import deep_png, deep_tiff
from keepform.files.picture import Picture, convert_profile


@runtime_checkable
class HoldsPicture(Protocol):
    """Such as a result, so that edits can be chained."""

    @property
    def picture(self) -> Picture: ...


PictureSource = str | os.PathLike[str] | Image.Image | np.ndarray | Picture | HoldsPicture

MAX_PIXELS = 128_000_000
MIN_SIDE = 16
SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".avif", ".heic", ".heif", ".bmp", ".gif"}
FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "BMP", "GIF"]  # Pillow's others include EPS, which runs a program
HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")


def read_picture(source: PictureSource, min_side: int = MIN_SIDE) -> Picture:
    """Reads a path, a PIL image or an array (H x W or H x W x C; uint8, uint16, bool, or floats in [0, 1])."""
    if isinstance(source, Picture):
        picture = source
    elif isinstance(source, np.ndarray):
        picture = _picture(source, None, "array")
    elif isinstance(source, Image.Image):
        name = Path(os.fsdecode(getattr(source, "filename", "") or "image")).name
        with _naming(name):
            picture = _from_pil(source, name)
    elif isinstance(source, HoldsPicture):
        picture = source.picture
    else:
        picture = _from_file(Path(source))
    label = os.fspath(source) if isinstance(source, str | os.PathLike) else picture.name
    _check_size(picture.size, label, min_side)
    return picture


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
    with _naming(str(path)), warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        with path.open("rb") as file:
            head = file.read(12)
        if not head:
            raise InputError(f"{path} is empty. Save or copy it again.")
        formats = FORMATS
        if find_spec("pillow_heif"):
            import pillow_heif

            pillow_heif.register_heif_opener()
            formats = [*FORMATS, "HEIF"]
        elif head[4:] in HEIC_BRANDS:
            require_extra("heic", "pillow_heif", needed_by=f"{path} is a HEIC picture, which")
        with Image.open(path, formats=formats) as image:
            _check_size(image.size, str(path), 1)
            yield image


@contextmanager
def _naming(label: str) -> Iterator[None]:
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
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, LookupError, struct.error, cv2.error) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {label}: {error.strerror}.") from error
        raise InputError(f"{label} is truncated or damaged ({error}). Save or copy it again.") from error


def _check_size(size: tuple[int, int], label: str, min_side: int) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise _too_large(label)
    if min(size) < min_side:
        raise InputError(f"{label} is only {size[0]}x{size[1]} px. Each side must be at least {min_side} px.")


def _too_large(label: str) -> InputError:
    return InputError(f"{label} is past the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down first.")


def _from_file(path: Path) -> Picture:
    with _naming(str(path)):
        if tiff := deep_tiff(path, lambda size: _check_size(size, str(path), 1)):
            return _picture(*tiff, path.name)
    with open_image(path) as image:
        if (pixels := deep_png(image, path)) is not None:
            return _picture(pixels, image.info.get("icc_profile"), path.name)
        return _from_pil(image, path.name)


def _from_pil(image: Image.Image, name: str) -> Picture:
    _check_size(image.size, name, 1)
    image = ImageOps.exif_transpose(image)
    icc = image.info.get("icc_profile")
    if image.mode == "CMYK":
        image, icc = convert_profile(image, icc if _profile_space(icc) == "CMYK" else None, None), None
    elif not image.mode.startswith(("I", "F")):
        grey = image.mode in ("1", "L", "LA", "La")
        if image.mode == "P":
            grey = bool((np.ptp(np.reshape(image.getpalette() or [], (-1, 3)), axis=1) == 0).all())
        image = image.convert(("L" if grey else "RGB") + ("A" if image.has_transparency_data else ""))
    return _picture(np.asarray(image), icc, name)


def _profile_space(icc: bytes | None) -> str | None:
    """A profile that cannot be used counts as none, as it does in viewers."""
    if not icc:
        return None
    try:
        space = ImageCms.ImageCmsProfile(io.BytesIO(icc)).profile.xcolor_space.strip()
        convert_profile(Image.new({"GRAY": "L", "CMYK": "CMYK"}.get(space, "RGB"), (1, 1)), icc, None)
    except (OSError, ImageCms.PyCMSError):
        return None
    return space


def _picture(array: np.ndarray, icc: bytes | None, name: str) -> Picture:
    pixels = array[..., None] if array.ndim == 2 else array
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4 or not pixels.size:
        raise InputError(f"{name} has shape {array.shape}. Pass height x width, or height x width x 1 to 4 channels.")
    if pixels.dtype == bool:
        pixels = pixels * np.uint8(255)
    elif pixels.dtype.kind == "f":
        if not (pixels.min() >= -1e-3 and pixels.max() <= 1.001):
            raise InputError(f"{name} holds floats outside 0 to 1. Convert it to 8 or 16 bits first.")
        pixels = np.rint(pixels.astype(np.float32).clip(0, 1) * 65535).astype(np.uint16)
    elif pixels.dtype.kind not in "iu" or pixels.min() < 0 or pixels.max() > 65535:
        raise InputError(f"{name} holds values outside 0 to 65535. Convert it to 8 or 16 bits first.")
    elif pixels.dtype != np.uint8:
        deep = pixels.dtype.itemsize == 2 and pixels.dtype.kind == "u"
        pixels = pixels.astype(np.uint16 if deep or pixels.max() > 255 else np.uint8)
    if pixels.shape[2] in (2, 4) and pixels[..., -1].min() == np.iinfo(pixels.dtype).max:
        pixels = pixels[..., :-1]  # an alpha channel that hides nothing
    elif pixels.shape[2] in (2, 4):
        pixels = pixels * (pixels[..., -1:] > 0)  # what was erased must not come back, or travel on in a result
    fits = _profile_space(icc) == ("RGB" if pixels.shape[2] > 2 else "GRAY")
    return Picture(np.ascontiguousarray(pixels), icc if fits else None, name)
